"""Find what `module:function` names, and hook it."""

import functools
import importlib
import importlib.util
import inspect
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .hooks import AfterImport, Hook, Steps, proceed, wrap_function
from .trial import Misdeclared

Place = tuple[str | int, ...]
MakeHook = Callable[[inspect.Signature], Hook]


def module_name(source: str) -> str:
    """The import name of `package.module`, or of `path/file.py`, whose root goes on the path."""
    if not source.endswith(".py"):
        return source
    file = Path(source).absolute()
    root, parts = file.parent, [] if file.stem == "__init__" else [file.stem]
    while (root / "__init__.py").exists() and root.name.isidentifier() and root != Path.cwd():
        root, parts = root.parent, [root.name, *parts]
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    return ".".join(parts)


def import_source(source: str, place: Place) -> types.ModuleType:
    if source.endswith(".py") and not Path(source).is_file():
        raise Misdeclared(f'there is no file "{source}". Give its path from the suite\'s folder', *place)
    name = module_name(source)
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        cure = "Check the name, or add its folder to agent.paths"
        raise Misdeclared(f'there is no module "{name}". {cure}', *place) from None
    if source.endswith(".py") and not Path(source).samefile(getattr(module, "__file__", None) or "."):
        raise Misdeclared(f'"{source}" has the name of another module, "{name}". Rename the file', *place)
    return module


def attribute(module: types.ModuleType, name: str, place: Place) -> Any:
    value: Any = module
    for part in name.split("."):
        if not hasattr(value, part):
            import difflib

            close = difflib.get_close_matches(part, dir(value), n=1)
            cure = f'Did you mean "{close[0]}"?' if close else "Check the name"
            owner = getattr(value, "__name__", module.__name__)
            raise Misdeclared(f'{owner} has no "{part}". {cure}', *place)
        value = getattr(value, part)
    return value


def resolve(reference: str, place: Place = ()) -> Any:
    source, _, name = reference.rpartition(":")
    return attribute(import_source(source, place), name, place)


def unguarded(function: Any) -> Any:
    """The function below `@guard.tool`, whose body is the one that counts. Else the function itself."""
    wrapper, inner = getattr(function, "__aspire_guarded__", (None, None))
    # A decorator above the guard's copies the mark, and may do anything before it calls the guard.
    return inner if wrapper is function and isinstance(inner, types.FunctionType) else function


def function_of(target: Any) -> tuple[types.FunctionType, Any] | None:
    """The Python function behind a callable, and the object that it is bound to."""
    if isinstance(target, types.FunctionType):
        return unguarded(target), None
    if isinstance(target, types.MethodType) and isinstance(target.__func__, types.FunctionType):
        return unguarded(target.__func__), target.__self__
    if hasattr(target, "cache_clear"):
        return function_of(target.__wrapped__)
    if isinstance(target, functools.partial):
        return function_of(target.func)
    for name in ("func", "coroutine", "afunc"):
        if hasattr(target, "invoke") and getattr(target, name, None):
            return function_of(getattr(target, name))
    if callable(target) and not isinstance(target, type):
        return function_of(target.__call__) if isinstance(target.__call__, types.MethodType) else None
    return None


class FunctionHook:
    """A hook on a function that the suite names. It is set as soon as the function's module has run."""

    def __init__(self, reference: str, place: Place, make_hook: MakeHook) -> None:
        self.reference, self._place, self._make_hook = reference, place, make_hook
        self._source, _, self._name = reference.rpartition(":")
        self.functions: list[types.FunctionType] = []
        AfterImport(module_name(self._source), self._set)

    def finish(self) -> None:
        """Hook the function if the agent has not imported it yet, and any second copy of its module."""
        module = import_source(self._source, self._place)
        self._set(module)
        file = getattr(module, "__file__", None)
        for other in list(sys.modules.values()):
            if file and other is not module and getattr(other, "__dict__", {}).get("__file__") == file:
                self._set(other)

    def _set(self, module: types.ModuleType) -> None:
        target = attribute(module, self._name, self._place)
        found = function_of(target)
        if found is None:
            cure = "Name a Python function or method that calls it"
            raise Misdeclared(f'"{self.reference}" is not a Python function. {cure}', *self._place)
        function, owner = found
        if function in self.functions:
            return
        self.functions.append(function)
        hook = self._make_hook(inspect.signature(function))

        def on_owner(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
            mine = owner is None or isinstance(owner, type) or (args and args[0] is owner)
            return (hook if mine else proceed)(real, args, kwargs)

        wrap_function(function, on_owner)
