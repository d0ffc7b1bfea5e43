"""A search's findings, each with its evidence."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from aspire_graph.reports.cases import finding_case
from aspire_graph.reports.html import search_report
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.views.choosing import chosen_search
from aspire_graph.ui.views.evidence import evidence, keeper


def show(suite: ChosenSuite, slot: DeltaGenerator) -> None:
    if (chosen := chosen_search(suite, slot)) is None:
        screen.part("ui.empty", "No search yet", "Start one under Search. Its findings appear here.")
        return
    search, standing = chosen
    screen.part("search.verdict", search, standing)
    if not search.findings:
        screen.part(
            "ui.empty",
            "No findings" if search.result else "No findings yet",
            "Search lists what was tried, and what was not.",
        )
        return
    findings = {finding.fixture.id: finding for finding in search.findings}
    labels = {
        id: f"{one.rule} ({one.impact}):  {one.fixture.plant.label} → {one.tool}"
        for id, one in findings.items()
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        finding = findings[screen.remembered("finding", labels, f"Finding ({len(findings)} in all)")]
        st.download_button(
            "HTML report", lambda: search_report(search, standing), "aspire-report.html", on_click="ignore"
        )
    evidence(finding_case(search, finding), "finding", lambda: keeper(suite, finding.fixture))
    screen.part("ui.section", "All findings")
    screen.part("search.findings", search)
