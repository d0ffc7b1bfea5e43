"""What `init` drafts a tool from: whether the graph has it, where it comes from, and its annotations."""

import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any

from langchain_core.tools import BaseTool

from ..hooks import own_body
from ..own_code.holdings import attributes, contents, held_by, is_own_class
from ..own_code.source import is_own

_HINTS = {"readonlyhint": "read_only", "destructivehint": "destructive", "openworldhint": "open_world"}


def tools_in(graph: Any) -> set[str]:
    """The tools that a graph holds, or that its code names. A module may build others, for other graphs."""
    found, seen = set(), {}
    due = [graph]
    while due:
        for item in held_by(due.pop()):
            if id(item) not in seen:
                seen[id(item)] = item
                due.append(list(_named_by(item)))
                if issubclass(type(item), BaseTool):
                    found.add(item.name)
    return found


def _named_by(item: Any) -> Iterator[Any]:
    if type(item) is not types.FunctionType:
        kind: type = type(item)
        if is_own_class(kind):
            yield attributes(item)
            yield _members(kind)
        return
    names = set(_names(own_body(item)))
    scopes = [item.__globals__, *(vars(sys.modules[name]) for name in names if sys.modules.get(name))]
    for scope in scopes:
        for value in (scope[name] for name in names if name in scope and is_own(scope)):
            if type(value) is types.ModuleType and not any(vars(value) is other for other in scopes):
                scopes.append(vars(value))
            yield _members(value) if isinstance(value, type) else attributes(value).get("__wrapped__", value)
    yield contents(item.__closure__ or ())
    yield item.__defaults__, item.__kwdefaults__


def _members(kind: type) -> list[Any]:
    members = (one for base in kind.__mro__ if is_own_class(base) for one in vars(base).values())
    return [one.__func__ if isinstance(one, staticmethod | classmethod) else one for one in members]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def origin(tool: BaseTool) -> str:
    """The module that defines the tool's function, or else its class."""
    body = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    return str(getattr(inspect.unwrap(body) if body else type(tool), "__module__", ""))


def hints(metadata: Any, depth: int = 0) -> dict[str, bool]:
    """An MCP server's annotations, which each adapter nests and spells in its own way."""
    found = {}
    for key, value in metadata.items() if isinstance(metadata, dict) and depth < 4 else ():
        name = _HINTS.get(str(key).replace("_", "").lower())
        found.update({name: value} if name and isinstance(value, bool) else hints(value, depth + 1))
    return found
