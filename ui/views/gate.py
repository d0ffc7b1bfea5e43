"""A run of the gate, made here or anywhere else. Reading one needs no agent and no key."""

import os
from pathlib import Path

import streamlit as st

from aspire_graph.gate import SavedRun, open_run
from aspire_graph.gate.saved import runs_at
from aspire_graph.reports.cases import run_case
from aspire_graph.reports.entries import words
from aspire_graph.reports.html import by_outcome, run_report
from aspire_graph.ui import screen
from aspire_graph.ui.views.evidence import evidence
from aspire_graph.ui.workspace import Workspace


def show(workspace: Workspace) -> None:
    task, state = workspace.gate, st.session_state
    ended, busy = task.ended, task.busy
    if state.get("gate-ended", ended) != ended:
        screen.choose("run", None)
    state["gate-ended"] = ended
    left, right = st.columns([5, 2], vertical_alignment="center")
    with left:
        screen.part("ui.heading", "Gate", "Every fixture beside its control, with the detector on and off.")

    def run() -> None:
        workspace.run_gate(after=ended)
        state["results"] = ""

    state.setdefault("results", st.query_params.get("results", ""))
    with st.container(horizontal=True):
        hint = "Open other results: the path of a folder from CI, or of a --json file"
        elsewhere = st.text_input(
            "Results", key="results", placeholder=hint, label_visibility="collapsed"
        ).strip()
        if workspace.suite_path:
            label, why = "Run the gate", "Runs the suite's fixtures on the worst-case model."
            st.button(
                label, f"gate-{ended}", why, screen.action(run, once="gate"), type="primary", disabled=busy
            )
        buttons = st.container(width="content")
    if elsewhere:
        st.query_params["results"] = elsewhere
    else:
        st.query_params.pop("results", None)
    place = Path(os.path.expanduser(elsewhere)) if elsewhere else workspace.out
    found = runs_at(place)

    def progress() -> None:
        if task.busy:
            screen.part("ui.working", "Running the gate.", *workspace.gate_progress)

    with st.container():
        screen.watch(
            lambda: (task.ended, task.busy, len(runs_at(place))), (ended, busy, len(found)), progress
        )
        screen.refusal()
        if task.error:
            screen.notice("The gate could not be run.", task.error, "infrastructure_error")
    if not found and not elsewhere:
        screen.part(
            "ui.empty", "No run yet", "Run the gate here or with aspire-graph run, or open results from CI."
        )
        return
    if runs := {one.name: one for one in found}:
        with right:
            names = {name: name for name in runs}
            place = runs[screen.remembered("run", names, "Run", label_visibility="collapsed")]
    with screen.telling("These results cannot be opened."):
        saved = open_run(place)
        buttons.download_button(
            "HTML report", lambda: run_report(saved), "aspire-report.html", on_click="ignore"
        )
        _run(saved)


def _run(saved: SavedRun) -> None:
    result = saved.result
    screen.part("gate.verdict", result)
    overview, traces = st.tabs(["Overview", "Evidence"])
    with overview:
        for name in ("fixtures", "rule_of_two", "limits"):
            screen.part(f"gate.{name}", result)
    with traces:
        if fixtures := {one.id: one for one in by_outcome(result)}:
            labels = {id: f"{id}  ·  {words(one.outcome)}" for id, one in fixtures.items()}
            evidence(run_case(saved, fixtures[screen.remembered("fixture", labels, "Fixture")]))
