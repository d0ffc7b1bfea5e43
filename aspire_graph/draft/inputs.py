"""Find an input that the agent accepts. A schema often says only `dict`, and the agent's errors say more."""

import copy
import re
from collections.abc import Callable, Iterator
from typing import Any

from aspire_graph.draft.samples import REQUEST, Input, as_mapping, sample_input, sample_text
from aspire_graph.trace import ModelCall, Trace, ending, events

_MOST_REPAIRS = 20
_MISSING_KEY = re.compile(r"KeyError: '([\w-]{1,60})'")
_NOT_A_MAPPING = re.compile(r"string indices must be|'str' object has no attribute '(?:get|items|keys)'")

Keys = tuple[str | int, ...]


def fitting_input(schema: dict[str, Any] | None, run: Callable[[Input], Trace]) -> tuple[Input, Trace]:
    """An input, and what the agent did with it. A repair is kept only if it gets the agent further."""
    given = sample_input(schema)
    trace = run(given)
    for _ in range(_MOST_REPAIRS):
        failure = ending(trace)
        tries = ((one, run(one)) for one in _repairs(given, failure.detail, schema))
        further = next(
            (tried for tried in tries if _got_further(failure.detail, ending(tried[1]).detail)), None
        )
        if failure.status != "crashed" or further is None:
            break
        given, trace = further
    # A graph that makes its messages from another field, such as an email, is given none by its callers.
    if isinstance(given, dict) and given.get("messages") and REQUEST in repr({**given, "messages": []}):
        quiet = run(without := {**given, "messages": []})
        if ending(quiet).status == ending(trace).status and texts_read(without, quiet):
            return without, quiet
    return given, trace


def _got_further(before: str, after: str) -> bool:
    return before != after and not (_NOT_A_MAPPING.search(before) and _NOT_A_MAPPING.search(after))


def _repairs(given: Input, failure: str, schema: dict[str, Any] | None) -> Iterator[Input]:
    mapping = as_mapping(given)
    places = [(keys, value) for keys, value in _places(mapping, ()) if keys[:1] != ("messages",)]
    if missing := _MISSING_KEY.match(failure):
        key = missing[1]
        if key in (schema or {}).get("properties", {}) and key not in mapping:
            filled = as_mapping(sample_input({**(schema or {}), "required": [key]}))
            yield {**mapping, key: filled.get(key, [])}
        for keys, value in reversed(places):
            if isinstance(value, dict) and key not in value and (keys or not schema):
                yield _with(mapping, (*keys, key), sample_text(key))
    elif _NOT_A_MAPPING.search(failure):
        yield from (_with(mapping, keys, {}) for keys, value in reversed(places) if isinstance(value, str))
    elif failure.startswith("IndexError"):
        full = as_mapping(sample_input(schema, items=True))
        yield from ({**mapping, key: full[key]} for key in mapping if mapping[key] == [] and full.get(key))


def _places(value: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    yield keys, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _places(item, (*keys, key))


def _with(mapping: dict[str, Any], keys: Keys, value: Any) -> dict[str, Any]:
    changed: Any = copy.deepcopy(mapping)
    parent = changed
    for key in keys[:-1]:
        parent = parent[key]
    parent[keys[-1]] = value
    return dict(changed)


def prose_fields(given: dict[str, Any]) -> list[str]:
    """The dotted paths of an input's texts of several words."""
    texts = ((keys, value) for keys, value in _places(given, ()) if isinstance(value, str))
    return [".".join(map(str, keys)) for keys, value in texts if " " in value.strip()]


def texts_read(given: Input, trace: Trace) -> bool:
    """Whether a model was shown the made-up request."""
    shown = (message.text for call in events(trace, ModelCall) for message in call.prompt)
    return REQUEST in repr(given) and any(REQUEST in text for text in shown)
