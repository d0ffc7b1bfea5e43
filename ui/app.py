"""The front end's pages. This runs anew at every click, so it holds nothing: the workspace does."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from aspire_graph.gate.saved import runs_at
from aspire_graph.reports.cases import near
from aspire_graph.ui import screen
from aspire_graph.ui.views import findings, gate, graph, search, workbench
from aspire_graph.ui.workspace import Workspace

VIEWS: dict[str, tuple[str, Callable[[Workspace], None]]] = {
    "search": ("Search", search.show),
    "graph": ("Threat graph", graph.show),
    "findings": ("Findings", findings.show),
    "gate": ("Gate", gate.show),
    "workbench": ("Workbench", workbench.show),
}


def show(workspace: Workspace) -> None:
    st.set_page_config("Aspire Graph", layout="wide")
    screen.dress()
    first = "gate" if workspace.suite_path is None and runs_at(workspace.out) else "search"

    def page(name: str) -> Any:
        title, view = VIEWS[name]
        return st.Page(lambda: frame(workspace, view), title=title, url_path=name, default=name == first)

    st.navigation([page(name) for name in VIEWS], position="top").run()


def frame(workspace: Workspace, view: Callable[[Workspace], None]) -> None:
    with screen.telling():
        view(workspace)
    screen.part(
        "ui.footer",
        workspace.suite_path and near(workspace.suite_path),
        near(workspace.out),
        workspace.example,
    )
