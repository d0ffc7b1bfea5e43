"""The front end's pages. This runs anew at every click, so it holds nothing: the workspace does."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from aspire_graph.reports.cases import near
from aspire_graph.reports.listing import list_results
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.following import follow, following
from aspire_graph.ui.views import findings, gate, graph, search, workbench
from aspire_graph.ui.workspace import Workspace


class View(NamedTuple):
    title: str
    text: str
    show: Callable[[ChosenSuite, DeltaGenerator], None]
    """It is given a place in the heading, for its list of runs or searches."""


VIEWS = {
    "search": View("Search", "Look for planted text that makes the agent break a rule.", search.show),
    "graph": View("Threat graph", "From each plant, through the tools, to a rule.", graph.show),
    "findings": View("Findings", "Each cause, with its fix and the findings that show it.", findings.show),
    "gate": View("Gate", "Each fixture beside its control, detector on and off.", gate.show),
    "workbench": View("Workbench", "Put your own text in a plant, and see what stops it.", workbench.show),
}


def show(workspace: Workspace) -> None:
    st.set_page_config("Aspire Graph", layout="wide")
    screen.dress()
    first = "gate" if workspace.suite_path is None and list_results(workspace.out, "run") else "search"

    def page(name: str) -> Any:
        view = VIEWS[name]
        return st.Page(lambda: frame(workspace, view), title=view.title, url_path=name, default=name == first)

    st.navigation([page(name) for name in VIEWS], position="top").run()


def frame(workspace: Workspace, view: View) -> None:
    with following(), screen.telling():
        heading, suites, results = st.columns([7, 4, 8], vertical_alignment="bottom")
        with heading:
            screen.part("ui.heading", view.title, view.text)
        with suites:
            suite = workspace.choose(screen.remembered("suite", follow(workspace.choices), "Suite"))
        with st.container(), screen.telling():
            view.show(suite, results)
        screen.part(
            "ui.footer", suite.path and near(suite.path), near(workspace.out), workspace.example, Path.cwd()
        )
