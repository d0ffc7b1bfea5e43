"""The trusted places that a value may come from: the user's input, or a field of an earlier result."""

from collections.abc import Iterator, Mapping
from typing import Any

from .dotted import flatten, select, texts
from .mentions import stands_in, words_of
from .problems import Problem, suggest
from .values import number, reference

_DISTINCTIVE = 4
"""A shorter value may be part of an argument by chance."""


def spelling(value: Any) -> str:
    """One text for all the ways to write a value: 90, 90.0 and "90" are alike, and "090" is not."""
    amount = None if isinstance(value, str) else number(value)
    return str(value) if amount is None else f"{amount:f}".removesuffix(".0")


def split_source(source: str, tools: Mapping[str, Any]) -> tuple[str, str]:
    """`TOOL.PATH` as the tool and the path, which is empty for the whole result. A name may have dots."""
    tool = max((name for name in tools if f"{source}.".startswith(f"{name}.")), key=len, default="")
    tool = tool or source.partition(".")[0]
    return tool, source[len(tool) + 1 :]


def values_at(source: str, tool: str, arguments: Any, result: Any) -> set[str]:
    """The spelling of each value for which this call is the source.

    A value that the call was given is left out. Else a model could make any value trusted, by passing it to
    a tool that repeats it.
    """
    if source == tool:
        leaves = list(_leaves(result))
        found = [*leaves, *(word for leaf in leaves if isinstance(leaf, str) for word in words_of(leaf))]
    elif source.startswith(f"{tool}."):
        found = list(_leaves(select(result, source[len(tool) + 1 :])))
    else:
        return set()
    given = "\n".join(texts(arguments)).casefold()

    def is_repeated(value: Any) -> bool:
        text = spelling(value).casefold()
        return (len(text) >= _DISTINCTIVE and text in given) or stands_in(value, arguments)

    return {spelling(value) for value in found if not is_repeated(value)}


def _leaves(value: Any) -> Iterator[Any]:
    for item in flatten([value]):
        if isinstance(item, dict):
            yield from _leaves(list(item.values()))
        elif item is not None and item != "" and not isinstance(item, bool):
            yield item


def is_in_inputs(value: Any, path: str, inputs: list[Any]) -> bool:
    return stands_in(value, [select(given, path) for given in inputs])


def source_problems(sources: list[str], untrusted: Mapping[str, bool | list[str]]) -> Iterator[Problem]:
    """`untrusted` has the marks of each declared tool. Each message follows the rule's name."""
    for i, source in enumerate(sources):
        if reference(source):
            continue
        tool, path = split_source(source, untrusted)
        marks = untrusted.get(tool)
        if marks is None:
            cure = suggest(tool, [*untrusted, "$input"], "Declare it there, or write $input for the request.")
            yield Problem(("comes_from", i), f'names tool "{tool}", which `tools` lacks. {cure}')
        elif marks is True or any(_overlap(path, mark) for mark in marks or ()):
            cure = f"Name a field that outsiders cannot write, and leave it out of the `untrusted` of {tool}."
            yield Problem(("comes_from", i), f'trusts "{source}", which holds untrusted text. {cure}')


def _overlap(one: str, other: str) -> bool:
    """Whether either path leads into the other. An index picks from a list what no index picks all of."""
    keys = ([key for key in path.split(".") if key and not key.isdigit()] for path in (one, other))
    return all(left == right for left, right in zip(*keys, strict=False))
