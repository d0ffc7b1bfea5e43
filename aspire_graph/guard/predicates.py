"""Load the functions that rules name, and call them."""

import importlib
import importlib.util
import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from pathlib import Path
from types import FrameType, ModuleType, SimpleNamespace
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
        self._namespaces: dict[str, dict[str, Any]] = {}
        for rule in (rule for rule in rules if rule.predicate):
            name = _module_name(rule.predicate)
            # A script, or a file that a server loads by its path, would run a second time if imported.
            if loading := self._loading_frame(name):
                self._namespaces[name] = loading.f_globals
                continue  # The function may come further down, so it is looked up at its first use.
            try:
                self._function(rule.predicate)
            except Exception as error:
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
            name = _module_name(reference)
            running = self._namespaces.get(name)
            module = self._module(name) if running is None else SimpleNamespace(**running)
            function: Any = reduce(getattr, reference.rpartition(":")[2].split("."), module)
            if not callable(function):
                raise TypeError("it is not a function")
            self._functions[reference] = function
        return self._functions[reference]

    def _files(self, name: str) -> Iterator[Path]:
        files = (folder / Path(*name.split(".")).with_suffix(".py") for folder in self._folders)
        return (file.resolve() for file in files if file.is_file())

    def _loading_frame(self, name: str) -> FrameType | None:
        """The top level of this module, if that is what is building the guard."""
        files, frame = set(self._files(name)), inspect.currentframe()
        while frame := frame and frame.f_back:
            names = frame.f_globals
            if frame.f_code.co_name == "<module>" and (
                names.get("__name__") == name or Path(names.get("__file__") or "").resolve() in files
            ):
                return frame
        return None

    def _module(self, name: str) -> ModuleType:
        """As the agent would import it, or else from the suite's folders."""
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            file = next(self._files(name), None)
            spec = file and importlib.util.spec_from_file_location(name, file)
            if not (f"{name}.".startswith(f"{error.name}.") and spec and spec.loader):
                raise
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _module_name(reference: str) -> str:
    source = reference.rpartition(":")[0]
    return ".".join(Path(source).with_suffix("").parts) if source.endswith(".py") else source
