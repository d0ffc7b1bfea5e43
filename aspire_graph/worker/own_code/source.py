"""Which files are the agent's own, and the functions and statements in them."""

import ast
import functools
import os
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..containment.plan import PACKAGE_FOLDER, Plan, inside
from ..containment.view import is_library

Definition = ast.FunctionDef | ast.AsyncFunctionDef
# Each folder of the agent's code, and the one from which paths in it are given.
_folders: dict[str, str] = {}


@dataclass(eq=False)
class Function:
    file: str
    """From the agent's folder."""
    node: Definition
    around: tuple[Definition | ast.ClassDef, ...]
    """The functions and classes that it is defined in, the outermost first."""

    @property
    def name(self) -> str:
        return ".".join(node.name for node in (*self.around, self.node))

    @property
    def statements(self) -> list[ast.stmt]:
        """Those that run, without those of the functions inside it."""
        return [one for block in blocks(self.node) for one in block if runs(one)]

    def place(self) -> dict[str, Any]:
        return {"file": self.file, "function": self.name, "line": self.node.lineno}


def locate(plan: Plan) -> None:
    copy = plan.places["folder"]
    _folders.update({copy: copy, **{path: plan.folder for path in plan.paths if path != copy}})


@functools.cache
def own_path(file: str) -> str | None:
    """The path from the agent's folder of a file of its own. None for any other file."""
    if not file.endswith(".py") or is_library(file) or inside(file, PACKAGE_FOLDER):
        return None
    file = os.path.normpath(file)
    return next((os.path.relpath(file, base) for top, base in _folders.items() if inside(file, top)), None)


def is_in_checkout(path: str) -> bool:
    return any(inside(path, top) for top in _folders)


def is_own(namespace: Any) -> bool:
    """Whether these are the globals of one of the agent's modules."""
    file = namespace.get("__file__")
    return isinstance(file, str) and own_path(file) is not None


def parse(file: str) -> ast.Module:
    with tokenize.open(file) as opened, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(opened.read(), file)


@functools.cache
def functions_in(file: str) -> list[Function]:
    """The functions of one of the agent's files. One that cannot be read has none."""
    try:
        return list(functions_of(parse(file), own_path(file) or file))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []


def functions_of(node: ast.AST, file: str, around: tuple[Any, ...] = ()) -> Iterator[Function]:
    for block in blocks(node):
        for inner in block:
            if isinstance(inner, Definition):
                yield Function(file, inner, around)
            if isinstance(inner, Definition | ast.ClassDef):
                yield from functions_of(inner, file, (*around, inner))


def blocks(node: Any) -> Iterator[list[ast.stmt]]:
    """The lists of statements in a node, without those of the functions and classes inside it."""
    for part in (*getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        yield from blocks(part)
    for block in (getattr(node, name, None) for name in ("body", "orelse", "finalbody")):
        if block:
            yield block
            for statement in block:
                if not isinstance(statement, Definition | ast.ClassDef):
                    yield from blocks(statement)


def runs(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not (is_text or isinstance(statement, ast.Global | ast.Nonlocal))


def dotted(node: ast.AST) -> list[str]:
    """The parts of a name such as `records.TICKETS`, or none if the expression is anything else."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return [*owner, node.attr] if owner else []
    return [node.id] if isinstance(node, ast.Name) else []
