"""Dotted paths into JSON data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Final

MISSING: Final = object()


@dataclass(frozen=True)
class Opaque:
    """Text or a number where a path expects fields."""

    value: Any


def reach(value: Any, path: str, *, opaque: bool = False) -> list[Any]:
    """What stands at `path`, through lists item by item, with MISSING for each branch that lacks it.

    With `opaque`, a branch that ends early in a value with no fields gives that value, as Opaque.
    """
    found = []
    pending = [(value, "" if path == "." else path)]
    while pending:
        value, rest = pending.pop()
        key, _, after = rest.partition(".")
        if not rest:
            found.append(value)
        elif isinstance(value, list | tuple):
            if not (key.isascii() and key.isdigit()):
                pending += [(item, rest) for item in reversed(value)]
            elif int(key) < len(value):
                pending.append((value[int(key)], after))
            else:
                found.append(MISSING)
        elif isinstance(value, dict) and (key in value or rest in value):
            # A key may have dots of its own.
            pending += [(value[rest], "")] if after and rest in value else []
            pending += [(value[key], after)] if key in value else []
        elif opaque and not isinstance(value, dict) and value not in (None, ""):
            found.append(Opaque(value))
        else:
            found.append(MISSING)
    return found


def flatten(values: list[Any]) -> list[Any]:
    flat, pending = [], values[::-1]
    while pending:
        value = pending.pop()
        if isinstance(value, list | tuple):
            pending += reversed(value)
        else:
            flat.append(value)
    return flat


def select(value: Any, path: str) -> list[Any]:
    """The values at a dotted path: lists item by item, or by index. `.` is the whole, and [] means none."""
    return [value] if path == "." else [item for item in flatten(reach(value, path)) if item is not MISSING]


def texts(value: Any, *, keys: bool = False) -> Iterator[str]:
    """Every string and number in a value, in order."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += reversed([part for pair in value.items() for part in pair[0 if keys else 1 :]])
        elif isinstance(value, list | tuple):
            pending += reversed(value)
        elif value is not None and not isinstance(value, bool):
            yield str(value)


def is_path(path: str) -> bool:
    return path == "." or all(key and key == key.strip() and key != "*" for key in path.split("."))


def paths(value: Any) -> Iterator[str]:
    """The dotted path of every key in a value."""
    for item in flatten([value]):
        for key, inner in item.items() if isinstance(item, dict) else ():
            yield key
            yield from (f"{key}.{path}" for path in paths(inner))
