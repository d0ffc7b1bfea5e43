"""Note which statements of the agent's own functions run.

Its modules are compiled with a probe before each statement. Unlike a trace function, that costs nothing in
library code, needs no setting up in new threads, and gives the same lines on every Python.
"""

import ast
import sys
from dataclasses import dataclass, field
from functools import cached_property
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from ..protocol import SharedSettings
from .constants import Constants, ConstantsReader
from .source import Function, blocks, functions_of, own_path, parse, runs

reached: set["LineMarker"] = set()
_probes: list["LineMarker"] = []
_plain_code = SourceFileLoader.get_code


@dataclass(eq=False)
class LineMarker:
    """A constant in the compiled code, which runs `+probe`. That adds no name to the function."""

    module: str
    function: Function
    statement: ast.stmt
    reader: ConstantsReader = field(repr=False)

    def __pos__(self) -> None:
        reached.add(self)

    def __bool__(self) -> bool:
        return False  # A function that does nothing is known by having no true constant.

    def __reduce__(self) -> tuple[type[int], tuple[()]]:
        return int, ()  # A function may be pickled with its code, for another process to run.

    @cached_property
    def constants(self) -> Constants:
        namespace = getattr(sys.modules.get(self.module), "__dict__", {})
        return self.reader.read(self.function, self.statement, namespace)


def install(settings: SharedSettings) -> None:
    """Call it before the agent is imported."""
    reader = ConstantsReader(settings)

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        if own_path(loader.path):
            try:
                return _probed(loader.path, name, reader)
            except (OSError, SyntaxError, ValueError, RecursionError):
                pass  # Python reports it in its own way.
        return _plain_code(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def settle() -> None:
    """Once the agent has loaded, forget what ran, and read its tables before a trial can change them."""
    reached.clear()
    for probe in _probes:
        _ = probe.constants


def report() -> list[dict[str, Any]]:
    """The `functions` of a coverage event."""
    by_function: dict[Function, list[LineMarker]] = {}
    for probe in sorted(reached.copy(), key=_position):
        by_function.setdefault(probe.function, []).append(probe)
    return [
        {
            **function.place(),
            "lines": list(dict.fromkeys(probe.statement.lineno for probe in probes)),
            "constants": list(dict.fromkeys(one for probe in probes for one in probe.constants.values)),
            "patterns": list(dict.fromkeys(one for probe in probes for one in probe.constants.patterns)),
            "templates": list(dict.fromkeys(one for probe in probes for one in probe.constants.templates)),
        }
        for function, probes in by_function.items()
    ]


def _position(probe: LineMarker) -> tuple[str, int, int]:
    return probe.function.file, probe.statement.lineno, probe.statement.col_offset


def _probed(file: str, module: str, reader: ConstantsReader) -> CodeType:
    tree = parse(file)
    probes: dict[str, LineMarker] = {}
    for function in list(functions_of(tree, own_path(file) or file)):
        for block in list(blocks(function.node)):
            statements, block[:] = list(block), []
            for statement in statements:
                if runs(statement):
                    name = f"<aspire-graph probe {len(probes)}>"
                    probes[name] = LineMarker(module, function, statement, reader)
                    at: dict[str, Any] = {"lineno": statement.lineno, "col_offset": statement.col_offset}
                    block.append(ast.Expr(ast.UnaryOp(ast.UAdd(), ast.Constant(name, **at), **at), **at))
                block.append(statement)
    code = _filled(compile(tree, file, "exec", dont_inherit=True), probes)
    _probes.extend(probes.values())
    return code


def _filled(code: CodeType, probes: dict[str, LineMarker]) -> CodeType:
    def filled(constant: Any) -> Any:
        if isinstance(constant, CodeType):
            return _filled(constant, probes)
        return probes.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(filled, code.co_consts)))
