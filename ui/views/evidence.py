"""One fixture's evidence, and keeping it for the gate."""

import datetime
from collections.abc import Callable

import streamlit as st

from aspire_graph.planning.skeleton import digest
from aspire_graph.reports.cases import Case, near
from aspire_graph.suite import Fixture, dump_fixture
from aspire_graph.ui import screen
from aspire_graph.ui.notation import built
from aspire_graph.ui.workspace import Workspace


def evidence(case: Case, controls: Callable[[], None] = lambda: None) -> None:
    screen.part("evidence.summary", case)
    controls()
    if len(case.sides) == 1:
        screen.part("evidence.traces", case, case.sides[0])
    else:
        for tab, side in zip(st.tabs([side.name for side in case.sides]), case.sides, strict=True):
            with tab:
                screen.part("evidence.traces", case, side)
    if case.replay:
        screen.part("ui.command", "Replay", case.replay)


def keeper(workspace: Workspace, fixture: Fixture, *, signed: bool = False) -> None:
    """`signed`: a person wrote it, and may put a name to it."""
    if workspace.suite_path is None:
        st.download_button(
            "Download as a fixture", dump_fixture(fixture), f"{fixture.id}.yaml", on_click="ignore"
        )
        return
    key = digest(fixture.written())

    def keep() -> None:
        keys = {**fixture.written(), "id": st.session_state[f"id-{key}"].strip()}
        if signed:
            author = st.session_state[f"author-{key}"].strip()
            keys |= {"date": datetime.date.today().isoformat(), **({"author": author} if author else {})}
        workspace.keep(built(Fixture, keys))

    with screen.telling("The suite cannot be read, so this cannot be saved."):
        if kept := workspace.kept_as(fixture):
            name, file = kept
            screen.notice(
                f"Saved as the fixture {name}.", f"It is in {near(file)}, and the gate runs it.", "pass"
            )
            return
        with st.form(f"keep-{key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Fixture id", fixture.id, key=f"id-{key}")
            if signed:
                st.text_input("Author", placeholder="optional", key=f"author-{key}")
            st.form_submit_button(
                "Save as a fixture", type="primary", on_click=screen.action(keep, near="keeper")
            )
    screen.refusal(near="keeper")
