"""A search's causes, each with its fix and the evidence for it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from aspire_graph.reports.cases import finding_case
from aspire_graph.reports.cause_cases import CauseCase, cause_cases
from aspire_graph.reports.html import search_report
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.views.choosing import chosen_search
from aspire_graph.ui.views.evidence import finding_evidence, opened, table


def show(suite: ChosenSuite, slot: DeltaGenerator) -> None:
    slot = slot.container(horizontal=True, vertical_alignment="bottom")
    if (chosen := chosen_search(suite, slot)) is None:
        screen.part("ui.empty", "No search yet", "Start one under Search. Its findings appear here.")
        return
    search, standing = chosen
    slot.download_button(
        "HTML report", lambda: search_report(search, standing), "aspire-report.html", on_click="ignore"
    )
    screen.part("search.verdict", search, standing)
    if not search.findings:
        screen.part(
            "ui.empty",
            "No findings" if search.result else "No findings yet",
            "Search lists what was tried, and what was not.",
        )
        return
    for number, case in enumerate(cause_cases(search), start=1):
        with st.container(border=True, key=f"cause-{number}"), table(f"cause-{number}"):
            screen.part("causes.summary", case.cause, number)
            _rows(suite, search, case, number)
    screen.part("causes.add_the_guard", search.causes)


def _rows(suite: ChosenSuite, search: SavedSearch, case: CauseCase, number: int) -> None:
    first, *variants = case.findings
    if screen.row("finding", first.key, "causes.attack", first):
        with opened("finding"):
            finding_evidence(suite, finding_case(search, first))
    if variants and screen.row("finding", ("variants", first.key), "causes.variants", variants):
        labels = {n: f"{one.rule}: {one.fixture.plant.label} → {one.tool}" for n, one in enumerate(variants)}
        with opened("finding"):
            picked = screen.pick("Variant", labels, f"variant-{search.folder.name}-{number}")
            finding_evidence(suite, finding_case(search, variants[picked]))
    if (control := case.positive_control) is None:
        with st.container(key=f"row-no-control-{number}"):
            screen.part("causes.positive_control", case)
    elif screen.row("finding", ("control", first.key), "causes.positive_control", case):
        with opened("finding"):
            screen.part("evidence.traces", control, control.side)
