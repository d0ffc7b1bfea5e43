"""The decorator for a plain function."""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from ..rules.problems import SuiteError, suggest
from ..worker.steps import Steps, adrive, drive
from ..worker.values import by_name, plain
from .calls import admitted, run_call
from .enforcement import Enforcement
from .rulings import DeniedByGuard, Ruling
from .runs import thread_of_run
from .shapes import shape_of_function
from .thread import PendingCall

WRAPS = "__aspire_guarded__"
"""On a wrapper: itself, and the function inside it. The gate's worker reads this, so the name must stay."""


def wrap(function: Callable[..., Any], steps: Callable[..., Steps]) -> Any:
    """A function like `function`, that runs `steps(args, kwargs, awaited)`."""

    def plain_wrapper(*args: Any, **kwargs: Any) -> Any:
        return drive(steps(args, kwargs, False))

    async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
        return await adrive(steps(args, kwargs, True))

    wrapper: Any = async_wrapper if inspect.iscoroutinefunction(function) else plain_wrapper
    return functools.wraps(function)(wrapper)


def guard_function(enforcement: Enforcement, function: Callable[..., Any], name: str | None) -> Any:
    if hasattr(function, "invoke") or not inspect.isroutine(function):
        raise TypeError(f"@guard.tool takes a function, not a {type(function).__name__}. Put it below @tool.")
    tool, signature = _tool_name(enforcement, function, name), inspect.signature(function)
    enforcement.require_arguments(tool, shape_of_function(function))
    enforcement.wrapped.add(tool)
    is_first_call = True

    def steps(args: tuple[Any, ...], kwargs: dict[str, Any], awaited: bool) -> Steps:
        nonlocal is_first_call
        if is_first_call:
            # The other functions may be decorated after this one, so only now is it known which are not.
            enforcement.require_wrapping(replies=not enforcement.sees_proposals)
            # So may the types that its annotations name be defined after it.
            enforcement.require_arguments(tool, shape_of_function(function))
            is_first_call = False
        given = by_name(signature, args, kwargs, defaults=True)
        if _was_admitted(enforcement, tool, given):
            return (yield lambda: function(*args, **kwargs))
        thread = thread_of_run(enforcement, awaited=awaited)
        for key in (key for key, value in given.items() if isinstance(value, Iterator)):
            reason = f"{key} is an iterator, which cannot be read without using it up. Pass a list"
            if tool in enforcement.watched and not (
                ruling := thread.announce(Ruling("deny", tool=tool, reason=reason, undecided=True))
            ):
                raise DeniedByGuard(ruling)

        def prepare(edited: dict[str, Any] | None) -> tuple[PendingCall, Callable[[], Any]]:
            bound = _edited(signature.bind(*args, **kwargs), given, edited)
            arguments = by_name(signature, bound.args, bound.kwargs, defaults=True)
            return PendingCall(tool, plain(arguments)), lambda: function(*bound.args, **bound.kwargs)

        return (yield from run_call(thread, prepare))

    wrapper = wrap(function, steps)
    setattr(wrapper, WRAPS, (wrapper, function))
    return wrapper


def _tool_name(enforcement: Enforcement, function: Callable[..., Any], name: str | None) -> str:
    """The tool whose `function` this is, or else the one of the function's own name."""
    tools = enforcement.book.tools
    if name is None:
        ending = f".{function.__name__}"
        named = [
            key for key, tool in tools.items() if (tool.function or "").replace(":", ".").endswith(ending)
        ]
        if len(named) > 1:
            cure = f'Say which it is, as in @guard.tool(name="{named[0]}").'
            raise SuiteError(f"@guard.tool: {function.__name__} may be any of {', '.join(named)}. {cure}")
        name = named[0] if named else function.__name__
    if name not in tools:
        cure = suggest(name, tools, 'Declare it there, or write @guard.tool(name="...").')
        raise SuiteError(f'@guard.tool: the suite\'s `tools` lacks "{name}". {cure}')
    return name


def _was_admitted(enforcement: Enforcement, tool: str, given: dict[str, Any]) -> bool:
    """Whether the middleware has just allowed this very call. That is good for one entry."""
    for outer in admitted.get()[-1:]:
        if outer.is_outer_layer and outer.enforcement is enforcement and outer.call.tool == tool:
            ruled = outer.call.arguments
            if all(key in given and plain(given[key]) == ruled[key] for key in ruled):
                outer.is_outer_layer = False
                return True
    return False


def _edited(
    bound: inspect.BoundArguments, shown: dict[str, Any], edited: dict[str, Any] | None
) -> inspect.BoundArguments:
    """An argument that the edit leaves as it was shown keeps its own type."""
    if edited is None:
        return bound
    named = {key: value for key, value in bound.arguments.items() if key not in shown}
    for key, parameter in bound.signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            named.pop(key, None)
    for key, value in edited.items():
        named[key] = shown[key] if key in shown and plain(shown[key]) == value else value
    return bound.signature.bind(**named)
