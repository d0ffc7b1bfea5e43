"""Start, step, pause and resume a search, and watch it work."""

from collections.abc import Hashable
from functools import partial

import streamlit as st

from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Status
from aspire_graph.ui import screen
from aspire_graph.ui.driver import Driver, Pace
from aspire_graph.ui.views.choosing import NEW, chosen_search, follow
from aspire_graph.ui.views.review import ReviewPanel
from aspire_graph.ui.views.starting import caps_form, start_form
from aspire_graph.ui.workspace import Workspace

_PACES: dict[Pace, str] = {"end": "Continue", "round": "Step one round", "node": "Step one node"}


def show(workspace: Workspace) -> None:
    text = "Look for ways in which planted text makes the agent break a rule."
    search = chosen_search(workspace, "Search", text, or_new=workspace.suite_path is not None)
    if search is None and workspace.suite_path:
        start_form(workspace, workspace.suite_path)
    elif search is None:
        screen.part("ui.empty", "These results hold no search", "Their runs are under Gate.")
    elif driver := workspace.driver(search.folder):
        _steer(search, driver)
    else:
        follow(workspace, search)
        screen.notice(
            "This search can only be read here.", f"To run it, open its suite: {search.settings.suite}"
        )
        screen.part("search.verdict", search)
        screen.part("search.figures", search)
        _history(search)


def _steer(search: SavedSearch, driver: Driver) -> None:
    def phase(status: Status) -> Hashable:
        # While it runs, only the loop and the figures follow each node.
        at = status.round if status.running else (status.mark, driver.task.error)
        return status.running, status.finished, at, status.waiting and driver.draft(status).revision

    def live() -> None:
        status = driver.status()
        if not status.finished:
            screen.part("ui.cycle", status, _state(driver, status))
        screen.part("search.figures", SavedSearch(search.folder))

    status = driver.status()
    with st.container():
        if search.result and not status.running:
            screen.part("search.verdict", search)
        screen.watch(lambda: phase(driver.status()), phase(status), live)
    with st.container():
        if (error := driver.error(status)) and not (search.result and search.result.stopped == error):
            screen.notice("The search could not continue.", error, "infrastructure_error")
        if status.waiting and not status.running:
            ReviewPanel(driver, search, status).show()
        else:
            _controls(driver, search, status)
    _history(search)


def _state(driver: Driver, status: Status) -> str:
    if not status.running:
        return "Waiting for your review" if status.waiting else "Paused"
    return "Pausing" if driver.pausing else "Running" if driver.task.busy else "Running elsewhere"


def _controls(driver: Driver, search: SavedSearch, status: Status) -> None:
    screen.refusal()
    if status.finished:
        st.button("Start a new search", on_click=screen.choose, args=("search", NEW))
        return
    with st.container(horizontal=True):
        # A button's key holds the state that it was drawn for, so a late click finds no button.
        mark = "running" if status.running else status.mark
        for pace, label in _PACES.items():
            st.button(
                label,
                key=f"{pace}-{status.run_id}-{mark}",
                type="primary" if pace == "end" else "secondary",
                disabled=status.running,
                on_click=screen.action(partial(driver.run, pace, status.mark), once="step"),
            )
        st.button("Pause", disabled=not status.running, on_click=driver.pause)
        st.space("stretch")
        st.button("Start a new search", type="tertiary", on_click=screen.choose, args=("search", NEW))
    if status.running:
        return
    if search.settings.planner or search.settings.model == "live":
        caps_form(driver, search.settings, expanded=bool(search.result))
    if status.skeletons:
        screen.part("ui.section", f"Skeletons of round {status.round + 1}")
        screen.part("ui.skeletons", status.skeletons)


def _history(search: SavedSearch) -> None:
    if search.result and search.result.rules:
        screen.part("search.rules", search.result)
    if len(search.rounds) < 2:
        return
    rounds = {
        done.number: f"Round {done.number}: {len(done.attempts)} tried, {len(done.findings)} found"
        for done in reversed(search.rounds[1:])
    }
    left, right = st.columns([5, 2], vertical_alignment="bottom")
    with left:
        screen.part("ui.section", "What each round tried")
    with right:
        key = f"round-{search.folder.name}-{len(rounds)}"
        number = screen.pick("Round", rounds, key, label_visibility="collapsed")
    done = next(done for done in search.rounds if done.number == number)
    screen.part("search.tries", done.attempts, done.rejections)
