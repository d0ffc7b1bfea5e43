"""The only ways in which text that is not ours reaches the page.

Streamlit reads Markdown in nearly every label, heading and alert. So those get constants alone, and the
rest goes through the report's escaping templates, a selectbox's options, or a field's value.
"""

import base64
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from markupsafe import Markup

from aspire_graph.files import digest
from aspire_graph.reports.console import one_line
from aspire_graph.reports.html import environment, stylesheet
from aspire_graph.ui.background_task import explained

_Key = TypeVar("_Key")
_TEMPLATES = Path(__file__).with_name("templates")
_THEMED = "svg { color-scheme: light dark; }"
DOUBLE_CLICK = 0.5
"""Seconds. A step can be over, and the next one's button in its place, between the two clicks."""


def dress() -> None:
    st.html(f"<style>{stylesheet('evidence')}{(_TEMPLATES / 'ui.css').read_text(encoding='utf-8')}</style>")
    st.logo((_TEMPLATES / "logo.svg").read_text(encoding="utf-8"))


def part(name: str, *values: Any, **more: Any) -> None:
    """Show a template's macro, named as `TEMPLATE.MACRO`."""
    template, macro = name.split(".")
    module = environment(_TEMPLATES).get_template(f"{template}.html").module
    st.html(f'<div class="ag">{getattr(module, macro)(*values, **more).strip()}</div>')


def notice(title: str, text: str = "", status: str = "quiet") -> None:
    part("parts.notice", title, text, status)


def figure(svg: Markup, description: str) -> None:
    # Streamlit strips inline SVG. As an image, it can neither load nor link to anything.
    styled = f"{str(svg).rstrip().removesuffix('</svg>')}<style>{stylesheet()}{_THEMED}</style></svg>"
    part("ui.figure", base64.b64encode(styled.encode()).decode(), description)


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
    """A choice that outlasts a reload and a change of page. The default follows the first option."""
    first, key = next(iter(options)), f"choice-{name}"
    st.session_state[key] = wanted if (wanted := chosen(name)) in options else first

    def change() -> None:
        choose(name, None if st.session_state[key] == first else st.session_state[key])

    return pick(label, options, key, on_change=change, **more)


def chosen(name: str) -> str | None:
    """The session keeps a choice from page to page, and the address keeps it over a reload."""
    value: str | None = st.session_state.setdefault("choices", {}).setdefault(name, st.query_params.get(name))
    if value != st.query_params.get(name):
        if value is None:
            del st.query_params[name]
        else:
            st.query_params[name] = value
    return value


def choose(name: str, value: str | None) -> None:
    st.session_state.setdefault("choices", {})[name] = value


def row(table: str, id: object, name: str, *values: Any, label: str = "Evidence") -> bool:
    """Show a template's macro as a row with a button, and say whether this is the table's open row."""
    mark = digest(id, 10)
    is_open = chosen(table) == mark
    with st.container(horizontal=True, vertical_alignment="center", key=f"row-{table}-{mark}"):
        part(name, *values)
        st.button(
            "Close" if is_open else label,
            f"open-{table}-{mark}",
            type="tertiary",
            on_click=choose,
            args=(table, None if is_open else mark),
            width=76,
        )
    return is_open


def field(widget: Callable[..., Any], label: str, key: str, start: Any = "", **more: Any) -> Any:
    """An input that keeps what was typed while it is not shown. A form would lose it, so none is used."""
    # Half a surrogate pair cannot be sent to the browser.
    sendable = start.encode(errors="backslashreplace").decode() if isinstance(start, str) else start
    st.session_state.setdefault(key, sendable)
    return widget(label, key=key, persist_state="session", **more)


@contextmanager
def telling(title: str = "This cannot be shown.") -> Iterator[None]:
    """An error's message may hold an agent's text, so Streamlit must never show or log it."""
    try:
        yield
    except Exception as error:
        notice(title, explained(error), "violation")


def action(work: Callable[[], object], near: str, *, once: str = "") -> Callable[[], None]:
    """A button's callback. What goes wrong stays in the `refusal` with the same `near`, until the next.

    Of the actions with the same `once`, one that follows another as quickly as a double click is dropped.
    """

    def callback() -> None:
        # Any use of the session's state may end this run, so it is not touched once the work has begun.
        acted, refusals = (st.session_state.setdefault(name, {}) for name in ("acted", "refusals"))
        if once and time.monotonic() - acted.get(once, float("-inf")) < DOUBLE_CLICK:
            return
        refusals.clear()
        try:
            work()
        except Exception as error:
            refusals[near] = explained(error)
        finally:
            acted[once] = time.monotonic()

    return callback


def refusal(near: str) -> None:
    with st.container():
        if text := st.session_state.get("refusals", {}).get(near):
            notice("That was not done.", text, "violation")
