"""The heading of the pages that show a search, with the choice of which one."""

from collections.abc import Hashable
from pathlib import Path

import streamlit as st

from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search.folder import RESULT, STOPPED
from aspire_graph.ui import screen
from aspire_graph.ui.workspace import Workspace

NEW = "new"


def chosen_search(workspace: Workspace, title: str, text: str, *, or_new: bool = False) -> SavedSearch | None:
    folders = {folder.name: folder for folder in workspace.searches()}
    left, right = st.columns([5, 2], vertical_alignment="center")
    with left:
        screen.part("ui.heading", title, text)
    if not folders:
        return None
    options = {name: name for name in folders} | ({NEW: "Start a new search…"} if or_new else {})
    with right:
        name = screen.remembered("search", options, "Search", label_visibility="collapsed")
    return SavedSearch(folders[name]) if name in folders else None


def progress_of(folder: Path) -> Hashable:
    """Changes with each round that is finished, and at the end."""
    ended = sum((folder / name).exists() for name in (RESULT, STOPPED))
    return len(list(folder.glob("rounds/????.json"))), ended


def follow(workspace: Workspace, search: SavedSearch | None) -> None:
    """Show the page anew when the search has moved, or the first one has begun."""

    def state() -> Hashable:
        return progress_of(search.folder) if search else len(workspace.searches())

    screen.watch(state, state())
