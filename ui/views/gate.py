"""A run of the gate, made here or anywhere else. Reading one needs no agent and no key."""

import os
from dataclasses import replace
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from aspire_graph.gate import SavedRun, open_run
from aspire_graph.reports.cases import near, run_case
from aspire_graph.reports.html import by_outcome, run_report
from aspire_graph.reports.listing import Listed, list_results
from aspire_graph.reports.standing import Caution, Standing, run_standing
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.following import follow, live
from aspire_graph.ui.views.choosing import pick_listed
from aspire_graph.ui.views.evidence import evidence, opened, table

_NOT_RUN = "The gate could not be run."
_UNFINISHED = (
    "It is still running, it was interrupted, or its results.json is missing. Earlier runs are in the list."
)


def show(suite: ChosenSuite, slot: DeltaGenerator) -> None:
    task = suite.gate
    ended, busy = follow(lambda: (task.ended, task.busy))
    with st.container(horizontal=True):
        elsewhere = _elsewhere()
        if suite.path:
            _run_button(suite, ended, busy)
        buttons = st.container(width="content")
    runs = follow(lambda: list_results(elsewhere, "run") if elsewhere else suite.listed("run"))
    error = "" if elsewhere else suite.gate_error(runs)
    run = pick_listed(runs, slot) if runs else None
    if busy:
        live(lambda: screen.part("ui.working", "Running the gate.", *suite.gate_progress), moving=True)
    elif run and run.state != "unfinished":
        with screen.telling("These results cannot be opened."):
            _finished(suite, run, runs, error, buttons, is_own=not elsewhere)
    else:
        _no_verdict(run, error, elsewhere)
    if suite.path:
        screen.part("ui.command", "In a terminal", suite.command("run"))


def _elsewhere() -> Path | None:
    def change() -> None:
        screen.choose("results", st.session_state["results"].strip() or None)

    st.session_state["results"] = typed = screen.chosen("results") or ""
    hint = "Open other results: the path of a folder from CI, or of a --json file"
    st.text_input("Results", key="results", placeholder=hint, label_visibility="collapsed", on_change=change)
    return Path(os.path.expanduser(typed)) if typed else None


def _run_button(suite: ChosenSuite, ended: int, busy: bool) -> None:
    def run() -> None:
        screen.choose("results", None)
        screen.choose("run", None)
        suite.run_gate(after=ended)

    why, click = "Runs the suite's fixtures on the worst-case model.", screen.action(run, "gate", once="gate")
    st.button("Run the gate", f"gate-{ended}", why, click, type="primary", disabled=busy)


def _no_verdict(run: Listed | None, error: str, elsewhere: Path | None) -> None:
    if error:
        screen.notice(_NOT_RUN, error, "infrastructure_error")
    if run:
        screen.part("ui.no_result", run, near(run.path))
    if run and not error:
        screen.notice("This run has no result.", _UNFINISHED)
    elif elsewhere:
        cure = "Name a run's folder, an --out folder or a --json file."
        screen.notice("These results cannot be opened.", f"{elsewhere} holds no run. {cure}", "violation")
    elif not error:
        screen.part("ui.empty", "No run of this suite yet", "Run the gate, or open results from CI.")


def _finished(
    suite: ChosenSuite, run: Listed, runs: list[Listed], error: str, buttons: DeltaGenerator, *, is_own: bool
) -> None:
    saved, file = open_run(run.path), suite.path if is_own else run.local_suite
    standing = follow(lambda: run_standing(run, saved.result, runs, file))
    if error:
        others = [one for one in standing.cautions if one.text != error]
        standing = replace(standing, cautions=(Caution("out of date", _NOT_RUN, error), *others))
    buttons.download_button(
        "HTML report", lambda: run_report(saved, standing), "aspire-report.html", on_click="ignore"
    )
    _run(suite if is_own else None, saved, standing)


def _run(suite: ChosenSuite | None, saved: SavedRun, standing: Standing) -> None:
    result = saved.result
    screen.part("gate.verdict", result, standing)
    with table("fixture"):
        screen.part("gate.header", result)
        for fixture in by_outcome(result):
            if screen.row("fixture", fixture.id, "gate.row", fixture):
                case = run_case(saved, fixture)
                with opened("fixture"):
                    evidence(replace(case, replay=suite.replay(case.replay)) if suite else case, "fixture")
    screen.part("gate.footnote", result)
    screen.part("causes.table", result.causes, "Fixtures")
    screen.part("gate.rule_of_two", result)
    screen.part("gate.limits", result)
