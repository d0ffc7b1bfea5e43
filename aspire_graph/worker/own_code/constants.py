"""The constants that a statement compares against or looks up, without canaries and credentials."""

import ast
import enum
import functools
import inspect
import itertools
import math
import os
import re
from collections.abc import Iterator
from types import MappingProxyType
from typing import Any, NamedTuple

from ..exposure import readings, shows, squeeze
from ..protocol import SharedSettings
from .source import Function, dotted, is_in_checkout, is_own
from .templates import templates_in

_MOST, _LONGEST, _DEEPEST = 64, 300, 3
# A shorter text could be part of a secret by chance.
_TELLING = 8
_LOOK_UPS = {
    *("startswith", "endswith", "removeprefix", "removesuffix", "find", "rfind", "index", "count", "replace"),
    *("split", "rsplit", "partition", "rpartition", "strip", "lstrip", "rstrip", "get", "pop", "setdefault"),
    *("issubset", "issuperset", "isdisjoint", "intersection", "difference", "is_relative_to", "relative_to"),
    *("fnmatch", "fnmatchcase", "getattr", "hasattr", "min", "max"),
}
_MATCHERS = {"match", "fullmatch", "search", "findall", "finditer", "sub", "subn", "split", "compile"}
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_COLLECTIONS = (ast.Set, ast.List, ast.Tuple, ast.Dict)


class Constants(NamedTuple):
    values: list[str | int | float]
    patterns: list[str]
    templates: list[tuple[str, ...]]


class _Pattern(NamedTuple):
    text: Any


class ConstantsReader:
    """Runs none of the agent's code."""

    def __init__(self, settings: SharedSettings) -> None:
        self._secrets = list(settings["secrets"].values())
        self._field, self._setting, self._value = (
            re.compile(settings["credentials"][kind]) for kind in ("field", "setting", "value")
        )

    def read(self, function: Function, statement: ast.stmt, namespace: dict[str, Any]) -> Constants:
        found = [
            one
            for part in _header(statement)
            for one in self._in(part, _Scope(function, namespace), isinstance(statement, ast.For), 0)
        ]
        values = [one for one in found if not isinstance(one, _Pattern)]
        patterns = [one.text for one in found if isinstance(one, _Pattern) and isinstance(one.text, str)]
        templates = (tuple(one) for part in _header(statement) for one in templates_in(part))
        return Constants(
            list(filter(self._may_leave, values)),
            list(filter(self._may_leave, patterns)),
            [one for one in templates if all(map(self._may_leave_as_part, one))],
        )

    def _in(self, node: ast.AST, scope: "_Scope", compared: bool, depth: int) -> Iterator[Any]:
        """A literal counts only where it is `compared`, since most others are messages."""
        if isinstance(node, ast.Constant):
            yield from [node.value] if compared else ()
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            inner = self._in(node.operand, scope, compared, depth)
            yield from (-one for one in inner if isinstance(one, int | float))
        elif names := dotted(node):
            yield from self._named(names, scope, compared, depth)
        elif isinstance(node, ast.Call) and _is_matcher(dotted(node.func)):
            given = [*node.args[:1], *(word.value for word in node.keywords if word.arg == "pattern")]
            for one in (one for part in given for one in self._in(part, scope, True, depth)):
                yield one if isinstance(one, _Pattern) else _Pattern(one)
        else:
            for part, counts in self._parts(node, compared):
                yield from self._in(part, scope, counts, depth)

    def _parts(self, node: ast.AST, compared: bool) -> Iterator[tuple[ast.AST, bool]]:
        if isinstance(node, ast.Compare):
            sides = [node.left, *node.comparators]
            if any(isinstance(op, ast.Eq | ast.NotEq) for op in node.ops) and any(map(self._is_key, sides)):
                sides = [side for side in sides if self._is_key(side)]
            yield from ((side, True) for side in sides)
        elif isinstance(node, ast.Subscript):
            yield from ((node.value, compared or isinstance(node.value, _COLLECTIONS)), (node.slice, True))
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "attr", None) or getattr(node.func, "id", None)
            # The second argument of `getenv("API_KEY", ...)` is a credential.
            given = node.args[:1] if self._is_key(node) else node.args
            yield node.func, compared or name in _LOOK_UPS
            yield from ((part, compared or name in _LOOK_UPS) for part in given)
            yield from ((word, False) for word in node.keywords)
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                yield from [(key, compared)] if key else ()
                yield from () if key and self._is_key(key) else [(value, compared)]
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.Sub):
            yield from ((side, compared or isinstance(side, ast.Set)) for side in (node.left, node.right))
        elif isinstance(node, ast.comprehension):
            yield from ((part, True) for part in (node.iter, *node.ifs))
        else:
            counts = compared or isinstance(node, ast.pattern)
            yield from ((part, counts) for part in ast.iter_child_nodes(node))

    def _is_key(self, node: ast.AST) -> bool:
        """Whether an expression is named like a credential, as `password` and `user["api_key"]` are."""
        if isinstance(node, ast.Subscript) or (isinstance(node, ast.Call) and node.args):
            node = node.slice if isinstance(node, ast.Subscript) else node.args[0]
        name = node.value if isinstance(node, ast.Constant) else "".join(dotted(node)[-1:])
        return isinstance(name, str) and bool(self._field.search(name))

    def _named(self, names: list[str], scope: "_Scope", compared: bool, depth: int) -> Iterator[Any]:
        if any(map(self._field.search, names)):
            return
        assigned = scope.assigned(names[0])
        if assigned is None:
            value = scope.value(names)
            if compared or not isinstance(value, str):
                yield from itertools.islice(self._members(value, 0), _MOST)
        elif compared and depth < _DEEPEST:
            for expression in assigned:
                yield from self._in(expression, scope, not isinstance(expression, ast.Call), depth + 1)

    def _members(self, value: Any, depth: int) -> Iterator[Any]:
        kind = type(value)
        if kind is re.Pattern:
            yield _Pattern(value.pattern)
        elif issubclass(kind, enum.Enum):
            yield value._value_
        elif kind in (str, int, float):
            yield value
        elif depth < _DEEPEST and (issubclass(kind, dict) or kind is MappingProxyType):
            items = list(itertools.islice((dict if issubclass(kind, dict) else kind).items(value), _MOST))
            yield from (one for key, _ in items for one in self._members(key, depth + 1))
            for key, item in items:
                if not (isinstance(key, str) and self._field.search(key)):
                    yield from self._members(item, depth + 1)
        elif depth < _DEEPEST and kind in (list, tuple, set, frozenset):
            members = (
                one for item in itertools.islice(value, _MOST) for one in self._members(item, depth + 1)
            )
            yield from members if kind in (list, tuple) else sorted(members, key=repr)

    def _may_leave_as_part(self, text: str) -> bool:
        """A fixed part that names a credential, as `?api_key=` does, may hold one too."""
        return not text or (
            self._may_leave(text) and not any(map(self._field.search, re.findall(r"\w+", text)))
        )

    def _may_leave(self, value: Any) -> bool:
        if type(value) is str:
            if is_in_checkout(value):
                return False  # A fixture that held this path would be refused in any other checkout.
            return 0 < len(value) <= _LONGEST and not _SURROGATE.search(value) and self._is_open(value)
        is_number = (type(value) is int and abs(value) < 1 << 63) or (
            type(value) is float and math.isfinite(value)
        )
        return is_number and self._is_open(str(value))

    @functools.cache  # noqa: B019 - a process has one reader
    def _is_open(self, text: str) -> bool:
        keys = [
            key for name, key in os.environ.items() if self._setting.search(name) and len(key) >= _TELLING
        ]
        squeezed, prompt = squeeze(text), readings(text)
        return not self._value.search(text) and not any(
            shows(prompt, secret) or (len(squeezed) >= _TELLING and squeezed in squeeze(secret))
            for secret in (*self._secrets, *keys)
        )


class _Scope:
    """What the names in a function stand for, as far as its source and its module tell."""

    def __init__(self, function: Function, namespace: dict[str, Any]) -> None:
        self._nodes, self._namespace = (*function.around, function.node), namespace

    def assigned(self, name: str) -> list[ast.expr] | None:
        """What a local name is set to. None if it is not local."""
        found = (
            _locals(node).get(name) for node in reversed(self._nodes) if not isinstance(node, ast.ClassDef)
        )
        return None if name in ("self", "cls") else next((one for one in found if one is not None), None)

    def value(self, names: list[str]) -> Any:
        first = self._nodes[0].name if names[0] in ("self", "cls") else names[0]
        value = self._namespace.get(first)
        for name in names[1:]:
            if type(value) in (str, dict, list, tuple, set, frozenset, re.Pattern, MappingProxyType):
                break
            if inspect.ismodule(value) and not is_own(vars(value)):
                return None
            value = (
                value
                if issubclass(type(value), dict | enum.Enum)
                else inspect.getattr_static(value, name, None)
            )
        return value


@functools.cache
def _locals(function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[str, list[ast.expr]]:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    found: dict[str, list[ast.expr]] = {one.arg: [] for one in (*positional, *given.kwonlyargs)}
    defaults = zip(positional[::-1], given.defaults[::-1], strict=False)
    for one, default in (*defaults, *zip(given.kwonlyargs, given.kw_defaults, strict=True)):
        found[one.arg] += [default] if default else []
    shared: set[str] = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    found.setdefault(target.id, []).append(node.value)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
    return {name: values for name, values in found.items() if name not in shared}


def _is_matcher(called: list[str]) -> bool:
    return len(called) == 2 and called[0] in ("re", "regex") and called[1] in _MATCHERS


def _header(statement: ast.AST) -> list[ast.AST]:
    """The parts of a statement that run with it, and not the statements inside it."""
    parts = [
        part for part in ast.iter_child_nodes(statement) if not isinstance(part, ast.stmt | ast.excepthandler)
    ]
    return [
        inner for part in parts for inner in (_header(part) if isinstance(part, ast.match_case) else [part])
    ]
