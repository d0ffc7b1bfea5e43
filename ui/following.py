"""Keep a page current. It is drawn anew only when something that it shows has changed."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from aspire_graph.ui import screen

_Seen = TypeVar("_Seen")
POLL = 1.0
_REST = 40
"""After a look, that many times its CPU time passes before the next. Hashing a large project is slow."""


@dataclass
class _Followed:
    look: Callable[[], object]
    shown: object
    due: float = 0

    def has_changed(self) -> bool:
        if time.monotonic() < self.due:
            return False
        began = time.thread_time()
        try:
            return self.look() != self.shown
        except Exception:
            return True  # The page's own run will meet the error, and explain it.
        finally:
            self.due = time.monotonic() + (time.thread_time() - began) * _REST


def follow(look: Callable[[], _Seen]) -> _Seen:
    """What `look` gives now. The page is drawn anew once it gives something else."""
    shown = look()
    st.session_state["followed"].append(_Followed(look, shown))
    return shown


@contextmanager
def following() -> Iterator[None]:
    """Around a page."""
    followed: list[_Followed] = []
    st.session_state["followed"] = followed
    yield
    polls = iter([False])

    @st.fragment(run_every=POLL)
    def poll() -> None:
        # The first call is part of the page's own run, which a rerun from here could starve.
        if next(polls, True) and any(one.has_changed() for one in followed):
            st.rerun()

    poll()


def live(show: Callable[[], None], *, moving: bool) -> None:
    """Show something, and anew each second while it is `moving`."""

    @st.fragment(run_every=POLL if moving else None)
    def showing() -> None:
        with screen.telling():
            show()

    showing()
