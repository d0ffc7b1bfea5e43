"""A search's findings, each with its evidence."""

import streamlit as st

from aspire_graph.reports.cases import finding_case
from aspire_graph.reports.html import search_report
from aspire_graph.ui import screen
from aspire_graph.ui.views.choosing import chosen_search, follow
from aspire_graph.ui.views.evidence import evidence, keeper
from aspire_graph.ui.workspace import Workspace


def show(workspace: Workspace) -> None:
    search = chosen_search(workspace, "Findings", "Each is a violation, shrunk to a small fixture.")
    follow(workspace, search)
    if search is None:
        screen.part("ui.empty", "No search yet", "Start one under Search. Its findings appear here.")
        return
    if not search.findings:
        screen.part("search.verdict", search)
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
            "HTML report", lambda: search_report(search), "aspire-report.html", on_click="ignore"
        )
    evidence(finding_case(search, finding), lambda: keeper(workspace, finding.fixture))
    screen.part("ui.section", "All findings")
    screen.part("search.findings", search)
