"""End a search for good, after asking."""

from collections.abc import Callable

import streamlit as st

from aspire_graph.search import Status
from aspire_graph.ui import screen

_ASKED = "end-asked-at"
_MEANING = (
    "It cannot be continued afterwards, and it will not be a pass. What it has tried and found is kept, "
    "and so are your rejections."
)


def end_button(status: Status) -> None:
    def ask() -> None:
        st.session_state[_ASKED] = status.run_id, status.mark

    why = "Pause it first." if status.running else None
    st.button("End the search", help=why, disabled=status.running, on_click=ask)


def end_question(status: Status, end: Callable[[], object]) -> None:
    """It is asked about one state of the search, and goes away with that state."""
    with st.container():
        if not status.running and st.session_state.get(_ASKED) == (status.run_id, status.mark):
            screen.notice("End this search?", _MEANING, "indeterminate")
            with st.container(horizontal=True):
                st.button("Yes, end it", type="primary", on_click=screen.action(end, "search", once="step"))
                st.button("No, keep it", on_click=st.session_state.pop, args=(_ASKED, None))
