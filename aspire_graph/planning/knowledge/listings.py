"""What tools list: the names in a directory, a vault or an error message, whatever they look like."""

import re
from collections.abc import Iterator
from typing import Any

from aspire_graph.planning.schema import interleaved, snake

_MOST, _LONGEST = 60, 120
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_SERIES = re.compile(r"[\w./-]+(?:(?:,? or |,? and |, | ?\| ?)[\w./-]+)+")
_NAMING = re.compile(r"(^|_)(id|key|name|slug|path|ref|code|number|title|handle|label)$")


def items_of(result: Any) -> list[str]:
    """The entries of each list or table in a result, or of a text with one to a line or between commas."""
    found = _in_text(result) if isinstance(result, str) else _in_data(result)
    return list(dict.fromkeys(item for item in found if 0 < len(item) <= _LONGEST))[:_MOST]


def _in_data(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if len(value) > 1 and all(isinstance(part, dict) for part in value.values()):
            yield from map(str, value)
        for part in value.values():
            yield from _in_data(part)
    elif isinstance(value, list):
        for item in value[:_MOST]:
            if isinstance(item, dict):
                names = [part for key, part in item.items() if _NAMING.search(snake(key))]
                yield from (str(part) for part in names or item.values() if type(part) in (str, int))
                yield from _in_data(item)
            elif isinstance(item, list):
                yield from _in_data(item[:1])
            elif type(item) in (str, int):
                yield str(item)


def _in_text(text: str) -> Iterator[str]:
    lines = [_BULLET.sub("", line.strip()) for line in text[:5000].splitlines()]
    if len(lines) > 1:
        for line in lines:
            name = re.split(r": | - |\t| \(| {2,}", line)[0].strip("'\"`")
            if len(name.split()) <= 5 and not name.endswith(":"):
                yield name
    elif lines and "," in lines[0]:
        parts = [part.strip(" .'\"`[]") for part in lines[0].rpartition(": ")[2].split(",")]
        yield from parts if all(len(part.split()) <= 3 for part in parts) else []
    for series in _SERIES.findall(text[:1000]) if len(lines) == 1 else []:
        yield from (part.rstrip(".") for part in re.split(r",? or |,? and |, | ?\| ?", series))


def for_argument(listed: dict[str, dict[str, None]], tool: str, argument: str) -> list[str]:
    """Listed values, first from tools whose name says that they list such things: `list_keys` for `key`."""
    wanted = _stems(tool) | _stems(argument)
    related = [name for name in listed if name == tool or _stems(name) & wanted]
    groups = ([listed[name] for name in related], [listed[name] for name in listed if name not in related])
    return list(dict.fromkeys(value for group in groups for value in interleaved(group)))


def _stems(name: str) -> set[str]:
    words = {word.removesuffix("s") for word in re.split(r"[\W_]+", snake(name))}
    return words - {"get", "list", "read", "show", "find", "search", "open", "id", "name", ""}
