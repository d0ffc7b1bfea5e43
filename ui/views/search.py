"""Start, step, pause, resume and end a search, and watch it work."""

from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Status
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.driver import Driver, Pace
from aspire_graph.ui.following import follow, live
from aspire_graph.ui.views.choosing import ChosenSearch, chosen_search
from aspire_graph.ui.views.ending import end_button, end_question
from aspire_graph.ui.views.review import ReviewPanel
from aspire_graph.ui.views.starting import caps_form, start_form
from aspire_graph.ui.views.steps import steps

_PACES: dict[Pace, str] = {"end": "Continue", "round": "Step one round", "node": "Step one node"}


def show(suite: ChosenSuite, slot: DeltaGenerator) -> None:
    searches = [one.path for one in follow(lambda: suite.listed("search"))]
    # The form is asked for beside the searches of that moment. A search that begins takes its place.
    if suite.path and searches in ([], st.session_state.get("new-search-beside")):
        if searches:
            slot.button("Back to the searches", on_click=_ask_for_form, args=(None,))
        start_form(suite, searches)
        return
    if suite.path:
        slot = slot.container(horizontal=True, vertical_alignment="bottom")
    with screen.telling():
        _search(suite, slot)
    if suite.path:
        slot.button("New", "new-search", "Start a new search.", _ask_for_form, args=(searches,))


def _ask_for_form(searches: list[Path] | None) -> None:
    st.session_state["new-search-beside"] = searches


def _search(suite: ChosenSuite, slot: DeltaGenerator) -> None:
    if (chosen := chosen_search(suite, slot)) is None:
        screen.part("ui.empty", "These results hold no search", "Their runs are under Gate.")
    elif driver := suite.driver(chosen.saved.folder):
        _steer(suite, chosen, driver)
    else:
        search = chosen.saved
        screen.notice(
            "This search can only be read here.", f"To run it, open its suite: {search.settings.suite}"
        )
        screen.part("search.verdict", *chosen)
        screen.part("search.figures", search)
        _history(suite, search, None)


def _steer(suite: ChosenSuite, chosen: ChosenSearch, driver: Driver) -> None:
    def phase() -> object:
        status = driver.status()
        # While it runs, only the loop and the figures follow each node.
        at = status.round if status.running else (status.mark, driver.task.error)
        return status.running, status.finished, at, status.waiting and driver.draft(status).revision

    def progress() -> None:
        status = driver.status()
        if not status.finished:
            screen.part("ui.cycle", status, _state(driver, status))
        screen.part("search.figures", driver.saved())

    follow(phase)
    status, search = driver.status(), driver.saved()
    with st.container():
        if search.result and not status.running:
            screen.part("search.verdict", search, chosen.standing)
        elif chosen.standing.cautions:
            screen.part("parts.cautions", chosen.standing)
    live(progress, moving=status.running)
    with st.container():
        if (error := driver.error(status)) and not (search.result and search.result.stopped == error):
            screen.notice("The search could not continue.", error, "infrastructure_error")
    is_stepped = not (status.waiting or status.finished) and (driver.pace == "node" or not status.running)
    if status.waiting and not status.running:
        ReviewPanel(suite, driver, status).show()
    elif not status.finished:
        _controls(driver, search, status)
    _history(suite, search, driver if is_stepped else None)
    if not status.finished:
        screen.part(
            "ui.command", "In a terminal", suite.command("search", "--resume", "--run", status.run_id)
        )


def _state(driver: Driver, status: Status) -> str:
    if not status.running:
        return "Waiting for your review" if status.waiting else "Paused"
    return "Pausing" if driver.pausing else "Running" if driver.task.busy else "Running elsewhere"


def _controls(driver: Driver, search: SavedSearch, status: Status) -> None:
    with st.container(horizontal=True):
        # A button's key holds the state that it was drawn for, so a late click finds no button.
        mark = "running" if status.running else status.mark
        for pace, label in _PACES.items():
            st.button(
                label,
                key=f"{pace}-{status.run_id}-{mark}",
                type="primary" if pace == "end" else "secondary",
                disabled=status.running,
                on_click=screen.action(partial(driver.run, pace, status.mark), "search", once="step"),
            )
        st.button("Pause", disabled=not status.running, on_click=driver.pause)
        end_button(status)
    end_question(status, lambda: driver.end(status.mark))
    screen.refusal("search")
    if not status.running and (search.settings.planner or search.settings.model == "live"):
        caps_form(driver, search.settings, expanded=bool(search.result))


def _history(suite: ChosenSuite, search: SavedSearch, stepped: Driver | None) -> None:
    """`stepped` is its driver, if the search rests between two nodes or is going node by node."""
    has_result = bool(search.result and search.result.rules)
    with st.container():
        if has_result:
            screen.part("search.rules", search.result)
        if search.rounds and (has_result or not stepped):
            screen.part("ui.section", "What each round did")
    under_way = stepped.under_way() if stepped else None
    steps(suite, search, under_way, by_node=stepped is not None and stepped.pace == "node")
    if has_result:
        screen.part("search.limits", search.result)
