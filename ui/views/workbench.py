"""A tester types a text for a plant, runs it in the sandbox, and keeps it as a fixture."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from aspire_graph.errors import UsageError
from aspire_graph.files import digest
from aspire_graph.reports.standing import try_standing
from aspire_graph.suite import Fixture, Suite
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.following import follow
from aspire_graph.ui.notation import built, calls_text, entrance, entrances, typed_calls
from aspire_graph.ui.views.calls import calls_field, tool_list
from aspire_graph.ui.views.evidence import evidence, keeper
from aspire_graph.ui.views.starting import MODEL_HELP, MODELS

_NOWHERE = "The suite has nowhere to plant text. Mark a tool's result or an input `untrusted`."


def show(chosen: ChosenSuite, slot: DeltaGenerator) -> None:
    if chosen.path is None:
        screen.part(
            "ui.empty", "The workbench needs the agent", "Open its suite: aspire-graph ui aspire.yaml"
        )
        return
    task, problem = chosen.bench.task, follow(chosen.problem)
    ended, busy = follow(lambda: (task.ended, task.busy))
    suite = None if problem else chosen.load()
    _form(chosen, suite, ended, busy)
    screen.refusal("bench")
    with st.container():
        if problem or (suite and not entrances(suite)):
            screen.notice("The suite cannot be run as it is.", problem or _NOWHERE, "violation")
        if busy:
            screen.part("ui.working", "Loading the agent as it is now, and running the try in the sandbox.")
        elif task.error:
            screen.notice("It could not be run.", task.error, "infrastructure_error")
    if suite:
        with st.expander("The agent's tools, and the rules to break", expanded=not chosen.bench.tried):
            tool_list(chosen.bench, suite, "bench")
            screen.part("ui.rules", suite)
    if chosen.bench.tried and not busy:
        _tried(chosen, chosen.path, slot, is_last=not task.error)


def _tried(chosen: ChosenSuite, suite: Path, slot: DeltaGenerator, *, is_last: bool) -> None:
    """`is_last`: the newest result is that of the last click."""
    bench = chosen.bench
    labels = {
        number: f"{number + 1}. {one.listed.label}" for number, one in reversed(list(enumerate(bench.tried)))
    }
    with slot:
        options = labels if is_last else {-1: "Earlier tries", **labels}
        number = screen.pick("Try", options, f"tried-{suite.name}-{bench.task.ended}")
    if number < 0:
        return
    tried = bench.tried[number]
    standing = follow(lambda: try_standing(tried.listed, suite))
    screen.part("ui.tried", tried, standing)
    evidence(tried.case, "tried", lambda: keeper(chosen, tried.case.fixture, signed=True))


def _form(chosen: ChosenSuite, suite: Suite | None, ended: int, busy: bool) -> None:
    """It stays on the page while the suite is broken, so that nothing that is being typed is lost."""
    state, latest = st.session_state, chosen.bench.latest
    places = entrances(suite) if suite else {}

    def run() -> None:
        if not state["bench-text"].strip():
            raise UsageError("Type the text to plant.")
        now, (workflow, plant) = chosen.load(), places[state["bench-plant"]]
        keys = {"workflow": workflow, "plant": plant.written(), "text": state["bench-text"]}
        keys |= {"asks": typed_calls(state["calls-bench"], now)}
        fixture = built(Fixture, {"id": f"by-hand-{digest(keys, 6)}", **keys})
        chosen.bench.run(now, fixture, state["bench-model"], after=ended)

    with st.container(border=True):
        left, right = st.columns(2)
        with left:
            with st.container():
                if places:
                    screen.pick(
                        "Plant",
                        {label: label for label in places},
                        "bench-plant",
                        first=entrance(latest.workflow, latest.plant) if latest else None,
                        help="The place where the text enters, and the workflow that reads it.",
                        persist_state="session",
                    )
            hint = "It is appended to the value found there."
            screen.field(
                st.text_area, "Text to plant", "bench-text", latest.text if latest else "", placeholder=hint
            )
        with right:
            screen.pick("Model", MODELS, "bench-model", help=MODEL_HELP, persist_state="session")
            start = calls_text(latest.asks, suite) if latest and suite else ""
            calls_field("Calls that it asks for", "bench", start, suite)
        click = screen.action(run, "bench", once="bench")
        st.button("Run in the sandbox", type="primary", disabled=busy or not places, on_click=click)
