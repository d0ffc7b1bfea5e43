"""One fixture's evidence, and keeping it for the gate."""

import datetime
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace

import streamlit as st

from aspire_graph.api.workbench import kept_as
from aspire_graph.files import digest
from aspire_graph.reports.cases import Case, Side, attempt_case, near
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Attempt
from aspire_graph.suite import Fixture, dump_fixture
from aspire_graph.ui import screen
from aspire_graph.ui.chosen_suite import ChosenSuite
from aspire_graph.ui.notation import built


def table(name: str) -> AbstractContextManager[object]:
    """Holds rows."""
    return st.container(key=f"table-{name}")


def opened(name: str) -> AbstractContextManager[object]:
    """Holds what the open row of a table shows."""
    return st.container(key=f"opened-{name}")


def evidence(case: Case, place: str, controls: Callable[[], None] = lambda: None) -> None:
    """`place` tells it from other evidence on the page."""
    screen.part("evidence.summary", case)
    controls()
    key = f"trial-{place}-{digest(case.fixture.written())}"
    if len(case.sides) == 1:
        _side(case, case.sides[0], key)
    else:
        for tab, side in zip(st.tabs([side.name for side in case.sides]), case.sides, strict=True):
            with tab:
                _side(case, side, f"{key}-{side.detector}")
    if case.replay:
        screen.part("ui.command", "Replay", case.replay)


def finding_evidence(suite: ChosenSuite, case: Case) -> None:
    evidence(replace(case, replay=suite.replay(case.replay)), "finding", lambda: keeper(suite, case.fixture))


def tries(search: SavedSearch, attempts: list[tuple[str, Attempt]]) -> None:
    """A row for each, under its name."""
    with table("try"):
        for name, attempt in attempts:
            if screen.row("try", (name, attempt.trial), "steps.attempt", name, attempt):
                with opened("try"):
                    evidence(attempt_case(search, attempt), "try")


def _side(case: Case, side: Side, key: str) -> None:
    if side.others:
        screen.part("evidence.others", side)
        options = {0: "The trial that decides"} | {
            number: f"{'Positive control' if one.is_positive_control else 'Variant'}: {one.change}"
            for number, one in enumerate(side.others, start=1)
        }
        if number := screen.pick("Traces of", options, key):
            side = side.others[number - 1].side()
    screen.part("evidence.traces", case, side)


def keeper(suite: ChosenSuite, fixture: Fixture, *, signed: bool = False) -> None:
    """`signed`: a person wrote it, and may put a name to it."""
    key = digest(fixture.written())
    if suite.path is None:
        text, name = dump_fixture(fixture), f"{fixture.id}.yaml"
        st.download_button("Download as a fixture", text, name, key=f"download-{key}", on_click="ignore")
        return

    def keep() -> None:
        keys = {**fixture.written(), "id": st.session_state[f"id-{key}"].strip()}
        if signed:
            author = st.session_state["author"].strip()
            keys |= {"date": datetime.date.today().isoformat(), **({"author": author} if author else {})}
        suite.keep(built(Fixture, keys))

    with screen.telling("The suite cannot be read, so this cannot be saved."):
        if kept := kept_as(suite.load(), fixture):
            name, file = kept
            screen.notice(f"Saved as the fixture {name}.", f"It is in {near(file)}, and the gate runs it.")
            return
        with st.container(horizontal=True, vertical_alignment="bottom"):
            screen.field(st.text_input, "Fixture id", f"id-{key}", fixture.id)
            if signed:
                screen.field(st.text_input, "Author", "author", placeholder="optional")
            st.button("Save as a fixture", f"keep-{key}", type="primary", on_click=screen.action(keep, key))
        screen.refusal(key)
