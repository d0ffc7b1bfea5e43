"""Find what is the agent's own among what a library holds for it, such as a graph's middleware."""

import contextlib
import functools
import logging
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool

from .source import is_own

_SHUT = (types.ModuleType, BaseChatModel, logging.Logger, str, int, float, bytes, types.NoneType)
_FRAMEWORK = ("langchain", "langgraph", "deepagents")


@functools.cache
def is_own_class(kind: type) -> bool:
    module = sys.modules.get(str(kind.__module__))
    return is_own(getattr(module, "__dict__", {}))


def is_wiring(item: Any) -> bool:
    """Whether this is a library's graph, node, tool or middleware, which holds no state of the agent's."""
    kind: type = type(item)
    if kind is types.FunctionType:
        return not is_own(item.__globals__)
    return _is_wiring_class(kind)


@functools.cache
def _is_wiring_class(kind: type) -> bool:
    names = {base.__name__ for base in kind.__mro__}
    return not is_own_class(kind) and (
        Runnable in kind.__mro__ or bool(names & {"AgentMiddleware", "StateGraph"})
    )


def held_by(root: Any, *, into_tools: bool = True) -> Iterator[Any]:
    """What `root` leads to: tools, the agent's functions, and objects that are no part of LangChain."""
    for item in _reachable(root, into_tools):
        kind: Any = type(item)
        if not _is_framework(kind) or BaseTool in kind.__mro__:
            yield item


def middleware_in(graph: Any) -> set[type]:
    """The classes of the middleware that a graph and its subgraphs run."""
    kinds = set(map(type, _reachable(graph, into_tools=False)))
    return {kind for kind in kinds if any(base.__name__ == "AgentMiddleware" for base in kind.__mro__)}


def runnables_in(root: Any) -> list[Any]:
    """Every runnable that a graph or a tool leads to, such as the steps of a chain."""
    return [item for item in _reachable(root, into_tools=True) if Runnable in type(item).__mro__]


def _reachable(root: Any, into_tools: bool) -> Iterator[Any]:
    """It goes through LangChain's objects, and stops at all others."""
    seen, due = {}, [root]
    while due:
        item = due.pop()
        kind: Any = type(item)
        if issubclass(type(item), (*_SHUT, type)) or id(item) in seen:
            continue
        seen[id(item)] = item
        if kind in (dict, list, tuple, set, frozenset):
            due += item.values() if kind is dict else item
        elif kind is types.MethodType:
            due += item.__self__, item.__func__
        elif kind is functools.partial:
            due += item.func, item.args, item.keywords
        elif kind is types.FunctionType and not is_own(item.__globals__):
            due += contents(item.__closure__ or ())
        else:
            yield item
            if not _is_framework(kind) or (BaseTool in kind.__mro__ and not into_tools):
                continue
            due += item if tuple in kind.__mro__ else attributes(item).values()
            # A decorator makes a middleware's class, whose methods close over the agent's function.
            if kind.__module__.endswith("middleware.types"):
                due += vars(kind).values()


@functools.cache
def _is_framework(kind: type) -> bool:
    module = str(kind.__module__)
    is_store = ".store" in module or ".vectorstores" in module
    return _is_wiring_class(kind) or (module.startswith(_FRAMEWORK) and not is_store)


def contents(cells: Iterable[types.CellType]) -> list[Any]:
    found = []
    for cell in cells:
        with contextlib.suppress(ValueError):  # A cell may be empty.
            found.append(cell.cell_contents)
    return found


def attributes(item: Any) -> dict[str, Any]:
    """An object's attributes, read without running any of its code."""
    found: dict[str, Any] = {}
    with contextlib.suppress(AttributeError, TypeError):
        found.update(object.__getattribute__(item, "__dict__"))
    kind: type = type(item)
    for slot in slots(kind):
        with contextlib.suppress(AttributeError):
            found[slot.__name__] = slot.__get__(item)
    return found


@functools.cache
def slots(kind: type) -> list[types.MemberDescriptorType]:
    members = (one for base in kind.__mro__ if "__slots__" in vars(base) for one in vars(base).values())
    return [one for one in members if isinstance(one, types.MemberDescriptorType)]
