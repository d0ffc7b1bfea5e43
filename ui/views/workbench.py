"""A tester types a text for a plant, runs it in the sandbox, and keeps it as a fixture."""

import streamlit as st

from aspire_graph.errors import UsageError
from aspire_graph.planning.skeleton import digest
from aspire_graph.reports.entries import words
from aspire_graph.suite import Fixture, Suite
from aspire_graph.ui import screen
from aspire_graph.ui.notation import built, calls_text, entrance, entrances, read_calls
from aspire_graph.ui.views.evidence import evidence, keeper
from aspire_graph.ui.views.starting import MODELS
from aspire_graph.ui.workspace import Workspace


def show(workspace: Workspace) -> None:
    screen.part("ui.heading", "Workbench", "Plant a text of your own, and see what stops it.")
    if workspace.suite_path is None:
        screen.part(
            "ui.empty", "The workbench needs the agent", "Open its suite: aspire-graph ui aspire.yaml"
        )
        return
    bench, suite = workspace.bench, workspace.suite()
    task = bench.task
    ended, busy = task.ended, task.busy
    _form(workspace, suite, ended, busy)
    with st.container():
        screen.watch(lambda: (task.ended, task.busy), (ended, busy))
        screen.refusal()
        if busy:
            screen.part("ui.working", "Running it in the sandbox. The first try also loads the agent.")
        elif task.error:
            screen.notice("It could not be run.", task.error, "infrastructure_error")
    if not bench.tried:
        screen.part("ui.rules", suite)
        return
    tries = {
        one.number: f"Try {one.number}, {words(one.outcome)}: {one.case.fixture.text}"
        for one in bench.tried[::-1]
    }
    case = bench.tried[screen.pick("Result of", tries, f"tried-{len(tries)}") - 1].case
    evidence(case, lambda: keeper(workspace, case.fixture, signed=True))


def _form(workspace: Workspace, suite: Suite, ended: int, busy: bool) -> None:
    state, latest = st.session_state, workspace.bench.latest
    if not (places := entrances(suite)):
        raise UsageError("The suite has nowhere to plant text. Mark a tool's result or an input `untrusted`.")

    def run() -> None:
        if not state["bench-text"].strip():
            raise UsageError("Type the text to plant.")
        workflow, plant = places[state["bench-plant"]]
        keys = {"workflow": workflow, "plant": plant.written(), "text": state["bench-text"]}
        keys |= {"asks": read_calls(state["calls-bench"])}
        fixture = built(Fixture, {"id": f"by-hand-{digest(keys)[:6]}", **keys})
        workspace.bench.run(workspace.suite(), fixture, state["bench-model"], after=ended)

    state.setdefault("bench-text", screen.typed(latest.text) if latest else "")
    state.setdefault("calls-bench", calls_text(latest.asks) if latest else "")
    steps = [step for job in suite.workflows.values() for step in job.all_steps if step.name in suite.tools]
    example = [step for step in steps if suite.tools[step.name].acts][:1] or steps[-1:]
    with st.form("bench", enter_to_submit=False):
        left, right = st.columns(2)
        with left:
            first = entrance(latest.workflow, latest.plant) if latest else None
            screen.pick("Plant", {label: label for label in places}, "bench-plant", first=first)
            st.text_area(
                "Text to plant", placeholder="It is appended to the value found there.", key="bench-text"
            )
        with right:
            screen.pick("Model", MODELS, "bench-model")
            st.text_area(
                "Calls that it asks for",
                placeholder=calls_text(example),
                help="One call a line. The worst-case model makes them once the text is in its prompt.",
                key="calls-bench",
            )
        st.form_submit_button(
            "Run in the sandbox", type="primary", disabled=busy, on_click=screen.action(run, once="bench")
        )
