"""Load the functions that rules name, and call them."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from ..rules.model import Rule
from ..rules.problems import SuiteError
from ..rules.verdicts import PredicateError
from ..worker.steps import completed
from ..worker.values import describe
from .rulebook import Rulebook


class LocalPredicates:
    """Callable as a `rules.Predicate`."""

    def __init__(self, book: Rulebook, rules: Iterable[Rule]) -> None:
        self._folders = [book.folder / name for name in (*book.agent.paths, ".", "src")]
        self._functions: dict[str, Callable[..., Any]] = {}
        for rule in (rule for rule in rules if rule.predicate):
            try:
                self._function(rule.predicate)
            except Exception as error:
                # The function may come further down in the module that is building the guard.
                if not _is_loading(rule.predicate):
                    cause = f"has the predicate {rule.predicate}, which cannot be loaded ({describe(error)})."
                    raise SuiteError(book.at_rule(rule.id, f"{cause} Check its name.")) from error

    def __call__(self, reference: str, value: Any, session: dict[str, Any]) -> bool:
        try:
            answer = completed(self._function(reference)(value, session))
        except Exception as error:
            raise PredicateError(describe(error)) from error
        if not isinstance(answer, bool):
            raise PredicateError(f"it returned a {type(answer).__name__}, not True or False")
        return answer

    def _function(self, reference: str) -> Callable[..., Any]:
        if reference not in self._functions:
            module = self._module(_module_name(reference))
            function: Any = reduce(getattr, reference.rpartition(":")[2].split("."), module)
            if not callable(function):
                raise TypeError("it is not a function")
            self._functions[reference] = function
        return self._functions[reference]

    def _module(self, name: str) -> ModuleType:
        """As the agent would import it, or else from the suite's folders."""
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            files = (folder / Path(*name.split(".")).with_suffix(".py") for folder in self._folders)
            file = next((file for file in files if file.is_file()), None)
            spec = file and importlib.util.spec_from_file_location(name, file)
            if not (f"{name}.".startswith(f"{error.name}.") and spec and spec.loader):
                raise
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _module_name(reference: str) -> str:
    source = reference.rpartition(":")[0]
    return ".".join(Path(source).with_suffix("").parts) if source.endswith(".py") else source


def _is_loading(reference: str) -> bool:
    spec = getattr(sys.modules.get(_module_name(reference)), "__spec__", None)
    return bool(getattr(spec, "_initializing", False))
