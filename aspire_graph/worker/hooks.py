"""Ways to get between the agent and a function, a method or a module, without editing the agent."""

import functools
import importlib.abc
import importlib.util
import inspect
import sys
import types
import weakref
from collections.abc import Awaitable, Callable
from typing import Any

from .steps import Pause as Pause
from .steps import Steps as Steps
from .steps import adrive as adrive
from .steps import completed as completed
from .steps import drive as drive

Hook = Callable[[Callable[..., Any], tuple[Any, ...], dict[str, Any]], Steps]

_bodies: weakref.WeakKeyDictionary[types.FunctionType, types.CodeType] = weakref.WeakKeyDictionary()


def proceed(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    """The hook that changes nothing."""
    return (yield lambda: real(*args, **kwargs))


def wrap_method(owner: type, name: str, hook: Hook) -> None:
    """Put `hook` round a method that `owner` itself defines, if it does."""
    real = vars(owner).get(name)
    if not isinstance(real, types.FunctionType):
        return

    def plain(*args: Any, **kwargs: Any) -> Any:
        return drive(hook(real, args, kwargs))

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await adrive(hook(real, args, kwargs))

    setattr(owner, name, functools.wraps(real)(awaited if inspect.iscoroutinefunction(real) else plain))


def wrap_function(function: types.FunctionType, hook: Hook) -> None:
    """Put `hook` inside the function object, so that every name and container that holds it is covered."""
    real = types.FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    _bodies.setdefault(function, function.__code__)
    real.__kwdefaults__ = function.__kwdefaults__
    signature = inspect.signature(function)
    awaits = inspect.iscoroutinefunction(function)
    run = adrive if awaits or inspect.iscoroutinefunction(inspect.unwrap(function)) else drive

    def enter(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any | Awaitable[Any]:
        return run(hook(real, args, kwargs))

    code = _trampoline(len(function.__code__.co_freevars), awaits)
    function.__code__ = code.replace(
        co_consts=tuple(enter if constant == "ENTER" else constant for constant in code.co_consts),
        co_name=function.__code__.co_name,
        co_freevars=function.__code__.co_freevars,
    )
    function.__signature__ = signature  # type: ignore[attr-defined]


def own_body(function: types.FunctionType) -> types.CodeType:
    """The code that a function had before any hook was put inside it."""
    return _bodies.get(function, function.__code__)


@functools.cache
def _trampoline(cells: int, awaits: bool) -> types.CodeType:
    # Python accepts new code for a function only if it closes over as many cells as the old code.
    names = ", ".join(f"cell{number}" for number in range(cells))
    define, wait = ("async def", "await ") if awaits else ("def", "")
    source = f"""
def outer({names}):
    {define} inner(*_args, **_kwargs):
        if False: [{names}]
        _enter = "ENTER"
        return {wait}_enter(_args, _kwargs)
    return inner
"""
    scope: dict[str, Any] = {}
    exec(compile(source, "<aspire-graph hook>", "exec"), scope)
    code: types.CodeType = scope["outer"](*range(cells)).__code__
    return code


def each_subclass(base: type, visit: Callable[[type], None]) -> None:
    """Visit every subclass of `base`, those defined later too."""
    for known in subclasses(base):
        visit(known)
    before = vars(base).get("__init_subclass__")

    def on_subclass(cls: type, /, **kwargs: Any) -> None:
        if before:
            before.__func__(cls, **kwargs)
        else:
            super(base, cls).__init_subclass__(**kwargs)  # type: ignore[arg-type]
        visit(cls)

    base.__init_subclass__ = classmethod(on_subclass)  # type: ignore[assignment,method-assign]


def subclasses(base: type) -> set[type]:
    children: list[type] = type.__subclasses__(base)
    return {found for child in children for found in (child, *subclasses(child))}


class AfterImport(importlib.abc.MetaPathFinder):
    """Calls back as soon as a module has run, before its importer can use it."""

    def __init__(self, name: str, then: Callable[[types.ModuleType], None]) -> None:
        self._name, self._then, self._finding = name, then, False
        if name in sys.modules:
            then(sys.modules[name])
        else:
            sys.meta_path.insert(0, self)

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> Any:
        if fullname != self._name or self._finding:
            return None
        self._finding = True
        try:
            spec = importlib.util.find_spec(fullname)
        finally:
            self._finding = False
        if spec is None or spec.loader is None or isinstance(spec.loader, type):
            return spec
        execute = spec.loader.exec_module

        def exec_module(module: types.ModuleType) -> None:
            execute(module)
            if module.__name__ == self._name:
                self._then(module)

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec
