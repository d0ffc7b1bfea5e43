"""The only ways in which text that is not ours reaches the page.

Streamlit reads Markdown in nearly every label, heading and alert. So those get constants alone, and the
rest goes through the report's escaping templates, a selectbox's options, or a field's value.
"""

import base64
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup

from aspire_graph.reports.console import one_line
from aspire_graph.reports.html import environment, stylesheet
from aspire_graph.ui.background_task import explained

_Key = TypeVar("_Key")
_TEMPLATES = Path(__file__).with_name("templates")
DOUBLE_CLICK = 0.5
"""Seconds. A step can be over, and the next one's button in its place, between the two clicks."""
POLL = 1.0


def dress() -> None:
    st.html(f"<style>{stylesheet()}{(_TEMPLATES / 'ui.css').read_text(encoding='utf-8')}</style>")
    st.logo((_TEMPLATES / "logo.svg").read_text(encoding="utf-8"))


def part(name: str, *values: Any, **more: Any) -> None:
    """Show a template's macro, named as `TEMPLATE.MACRO`."""
    template, macro = name.split(".")
    module = environment(_TEMPLATES).get_template(f"{template}.html").module
    st.html(f'<div class="ag">{getattr(module, macro)(*values, **more)}</div>')


def notice(title: str, text: str = "", status: str = "quiet") -> None:
    part("parts.notice", title, text, status)


def figure(svg: Markup, description: str) -> None:
    # Streamlit strips inline SVG. As an image, it can neither load nor link to anything.
    part("ui.figure", base64.b64encode(svg.encode()).decode(), description)


def pick(
    label: str, options: Mapping[_Key, str], key: str, *, first: _Key | None = None, **more: Any
) -> _Key:
    """A selectbox. It tells options apart by their texts, so those are made to differ."""
    texts: dict[_Key, str] = {}
    for number, (option, text) in enumerate(options.items(), start=1):
        line = one_line(text, 160)
        texts[option] = f"{line} ({number})" if line in texts.values() else line
    keys = list(options)
    index = next((number for number, option in enumerate(keys) if option == first), 0)
    chosen: _Key = st.selectbox(label, keys, index, format_func=texts.__getitem__, key=key, **more)
    return chosen


def remembered(name: str, options: Mapping[str, str], label: str, **more: Any) -> str:
    """A choice that is kept in the address too, so that it outlasts a reload and a change of page."""
    kept = st.session_state.setdefault("choices", {})
    wanted = kept.get(name, st.query_params.get(name))
    wanted = wanted if wanted in options else next(iter(options))
    key = f"choice-{name}"
    st.session_state[key] = kept[name] = st.query_params[name] = wanted
    return pick(label, options, key, on_change=lambda: choose(name, st.session_state[key]), **more)


def choose(name: str, value: str | None) -> None:
    st.session_state.setdefault("choices", {})[name] = value


def typed(text: str) -> str:
    """For a field's value. Half a surrogate pair cannot be sent to the browser."""
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def telling(title: str = "This cannot be shown.") -> Iterator[None]:
    """An error's message may hold an agent's text, so Streamlit must never show or log it."""
    try:
        yield
    except Exception as error:
        notice(title, explained(error), "violation")


def action(work: Callable[[], object], *, near: str = "", once: str = "") -> Callable[[], None]:
    """A button's callback. What goes wrong is shown once, by the `refusal` with the same `near`.

    Of the actions with the same `once`, one that follows another as quickly as a double click is dropped.
    """

    def callback() -> None:
        if once and time.monotonic() - st.session_state.get(f"acted-{once}", float("-inf")) < DOUBLE_CLICK:
            return
        try:
            work()
        except Exception as error:
            st.session_state[f"refusal-{near}"] = explained(error)
        st.session_state[f"acted-{once}"] = time.monotonic()

    return callback


def refusal(*, near: str = "") -> None:
    if text := st.session_state.pop(f"refusal-{near}", ""):
        notice("That was not done.", text, "violation")


def watch(state: Callable[[], Hashable], shown: Hashable, show: Callable[[], None] = lambda: None) -> None:
    """Show something anew each second, and the whole page once `state` is no longer what was `shown`."""
    polls = iter([False])

    @st.fragment(run_every=POLL)
    def watching() -> None:
        with telling():
            # The first call is part of the page's own run, which a rerun from here could starve.
            if next(polls, True) and state() != shown:
                st.rerun()
            show()

    watching()
