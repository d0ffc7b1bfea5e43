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
from aspire_graph.ui.views.review import ReviewPanel
from aspire_graph.ui.views.starting import caps_form, start_form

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
        _history(search)


def _steer(suite: ChosenSuite, chosen: ChosenSearch, driver: Driver) -> None:
    search = chosen.saved

    def phase() -> object:
        status = driver.status()
        # While it runs, only the loop and the figures follow each node.
        at = status.round if status.running else (status.mark, driver.task.error)
        return status.running, status.finished, at, status.waiting and driver.draft(status).revision

    def progress() -> None:
        status = driver.status()
        if not status.finished:
            screen.part("ui.cycle", status, _state(driver, status))
        screen.part("search.figures", SavedSearch(search.folder))

    follow(phase)
    status = driver.status()
    with st.container():
        if search.result and not status.running:
            screen.part("search.verdict", *chosen)
        elif chosen.standing.cautions:
            screen.part("parts.cautions", chosen.standing)
    live(progress, moving=status.running)
    with st.container():
        if (error := driver.error(status)) and not (search.result and search.result.stopped == error):
            screen.notice("The search could not continue.", error, "infrastructure_error")
    if status.waiting and not status.running:
        panel = ReviewPanel(suite, driver, status)
        stop = screen.action(lambda: driver.send(panel.draft, stop=True), "search", once="step")
        panel.show(lambda: st.button("End the search", on_click=stop))
    elif not status.finished:
        _controls(driver, search, status)
    _history(search)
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
    screen.refusal("search")
    if not status.running and (search.settings.planner or search.settings.model == "live"):
        caps_form(driver, search.settings, expanded=bool(search.result))
    if status.skeletons and not status.running:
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
