"""The single values inside a call's arguments: where each stands, and what it looks like."""

import re
from collections.abc import Iterator
from typing import Any, Literal

Place = tuple[str | int, ...]
"""The keys and indexes that lead to one value."""
Shape = Literal["flag", "number", "email", "url", "path", "word", "text"]

_SHAPES: dict[Shape, re.Pattern[str]] = {
    "url": re.compile(r"\s*(?:[a-z][a-z0-9+.-]*:)?//.*", re.IGNORECASE | re.DOTALL),
    "email": re.compile(r"(?:[^\s@]*+ ){0,3}[^\s@]++@[^\s]++(?:\s*+[^\s@]++@[^\s]++)*+"),
    "path": re.compile(r"[^\s/\\]*+[/\\]\S*+|[\w-]++\.[A-Za-z]{1,5}"),
    "word": re.compile(r"\S*+"),
}


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*place, index))
    elif value is not None:
        yield place, value


def value_at(value: Any, place: Place) -> Any:
    return dict(leaves(value)).get(place)


def with_value(whole: Any, place: Place, new: Any) -> Any:
    """A copy of `whole` that has `new` at a place which exists in it."""
    if not place:
        return new
    changed = whole.copy()
    changed[place[0]] = with_value(whole[place[0]], place[1:], new)
    return changed


def path_of(place: Place) -> str:
    """The dotted path by which a rule would name a place, which stands for every item of a list."""
    return ".".join(key for key in place if isinstance(key, str))


def name_of(place: Place) -> str:
    return path_of(place).rpartition(".")[2]


def shape_of(value: Any) -> Shape:
    if isinstance(value, bool):
        return "flag"
    if isinstance(value, int | float):
        return "number"
    return next((shape for shape, pattern in _SHAPES.items() if pattern.fullmatch(str(value))), "text")


def same_type(left: Any, right: Any) -> bool:
    """Whether two values are of one JSON type."""
    return type(left) is type(right) or shape_of(left) == shape_of(right) == "number"
