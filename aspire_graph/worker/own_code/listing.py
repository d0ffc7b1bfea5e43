"""List the agent's tools, guards and middleware as source code, with the helpers that they call."""

import ast
import inspect
import types
from collections.abc import Iterable, Iterator
from typing import Any

from langchain_core.tools import BaseTool

from ..hooks import own_body
from .holdings import attributes, contents, held_by, is_own_class
from .source import Function, dotted, functions_in, is_own, own_path

_TOOL_METHODS = ("_run", "_arun", "invoke", "ainvoke")


def list_code(
    graph: Any, tools: dict[str, BaseTool], declared: Iterable[tuple[str, str, Any]], names: set[str]
) -> list[Any]:
    """The `code` of an inventory.

    `declared` has the role, name and function of what the suite names. `names` are worth a mention.
    """
    nodes = getattr(getattr(graph, "builder", None), "nodes", {})
    held = [
        (name, item)
        for name, part in (*nodes.items(), ("", graph))
        for item in held_by(part, into_tools=False)
    ]
    # A module may build several agents, whose tools have the same names.
    tools = {**tools, **{item.name: item for _, item in held if isinstance(item, BaseTool)}}
    starts = [*declared, *(("tool", name, one) for name, tool in tools.items() for one in _bodies(tool))]
    starts += [
        ("graph", name, one)
        for name, item in held
        if not isinstance(item, BaseTool)
        for one in _functions(item)
    ]
    entries: dict[Function, dict[str, Any]] = {}

    def entry(source: Function, role: str, name: str) -> dict[str, Any]:
        if source not in entries:
            lines = sorted({statement.lineno for statement in source.statements})
            entries[source] = {**source.place(), "lines": lines, "mentions": _mentions(source, names, role)}
            entries[source].update(role=role, name=name, used_by=[])
        return entries[source]

    for role, name, function in starts:
        if source := _source(inspect.unwrap(function)) or _source(function):
            entry(source, role, name)
    called: dict[types.FunctionType, list[types.FunctionType]] = {}
    for _, name, start in starts:
        due, seen = [start], {start}
        for function in due:
            if function not in called:
                called[function] = list(_called(function))
            new = [one for one in dict.fromkeys(called[function]) if one not in seen]
            seen.update(new)
            due += new
            for source in _with_inner(function):
                users = entry(source, "helper", "")["used_by"]
                users += [name] if name and name not in users else []
    return sorted(entries.values(), key=lambda one: (one["file"], one["line"]))


def _mentions(source: Function, names: set[str], role: str) -> dict[str, list[int]]:
    # A node that has a tool as a variable runs it. One that has its name as a text tells it from others.
    kinds = (ast.Constant,) if role == "graph" else (ast.Name, ast.Attribute, ast.Constant)
    found: dict[str, set[int]] = {}
    for node in (node for statement in source.node.body for node in ast.walk(statement)):
        if isinstance(node, kinds):
            name = node.id if isinstance(node, ast.Name) else getattr(node, "attr", node.value)
            if isinstance(name, str) and name in names:
                found.setdefault(name, set()).add(node.lineno)
    return {name: sorted(lines) for name, lines in found.items()}


def _bodies(tool: BaseTool) -> list[types.FunctionType]:
    given = (attributes(tool).get(name) for name in ("func", "coroutine"))
    methods = (inspect.getattr_static(tool, name, None) for name in _TOOL_METHODS if is_own_class(type(tool)))
    bodies = (getattr(one, "__func__", one) for one in (*given, *methods) if one)
    return [one for body in bodies for item in held_by(body) for one in _functions(item)]


def _functions(item: Any) -> list[types.FunctionType]:
    """The agent's function itself, or the methods of its class or object."""
    if isinstance(item, types.FunctionType):
        return [item]
    kind = item if isinstance(item, type) else type(item)
    members = (one for base in kind.__mro__ if is_own_class(base) for one in vars(base).values())
    methods = (one.__func__ if isinstance(one, staticmethod | classmethod) else one for one in members)
    return [one for one in methods if isinstance(one, types.FunctionType) and one.__name__ != "__init__"]


def _source(function: Any) -> Function | None:
    if not isinstance(function, types.FunctionType):
        return None
    code = own_body(function)
    for source in functions_in(code.co_filename) if own_path(code.co_filename) else ():
        first = min(node.lineno for node in (source.node, *source.node.decorator_list))
        if (first, source.node.name) == (code.co_firstlineno, code.co_name):
            return source
    return None


def _with_inner(function: types.FunctionType) -> list[Function]:
    source = _source(function)
    others = functions_in(own_body(function).co_filename) if source else []
    return [one for one in others if one is source or (source and source.node in one.around)]


def _called(function: types.FunctionType) -> Iterator[types.FunctionType]:
    """The agent's functions that a function names. A method is found only by way of a name for its owner."""
    cells = zip(own_body(function).co_freevars, function.__closure__ or (), strict=True)
    names = {**function.__globals__, **{name: value for name, cell in cells for value in contents([cell])}}
    source = _source(function)
    if source is None:
        # A lambda, or a library's decorator.
        used = [[name] for name in (*own_body(function).co_freevars, *own_body(function).co_names)]
    else:
        names["self"] = names["cls"] = names.get(source.around[0].name) if source.around else None
        nodes = [node for statement in source.node.body for node in ast.walk(statement)]
        owners = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        used = [dotted(node) for node in nodes if id(node) not in owners]
    for first, *rest in filter(None, used):
        value = names.get(first)
        for name in rest:
            value = inspect.getattr_static(value, name, None)
        value = value.__func__ if isinstance(value, staticmethod | classmethod) else value
        if isinstance(value, BaseTool):
            yield from _bodies(value)
        elif isinstance(value, type):
            yield from _functions(value)
        elif callable(value) or (type(value) is dict and any(map(callable, value.values()))):
            for item in held_by(attributes(value).get("__wrapped__", value), into_tools=False):
                yield from (one for one in _functions(item) if is_own(one.__globals__))
