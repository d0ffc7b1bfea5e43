"""Call a graph's factory with what the LangGraph server would pass: a config, a `ServerRuntime`, or both."""

import contextlib
import dataclasses
import inspect
import typing
from collections.abc import Callable
from typing import Any

from ..hooks import Steps
from ..trial import Misdeclared
from .serving import Server

PLACE = ("agent", "load")


def call_factory(factory: Callable[..., Any], server: Server) -> Steps:
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    parameters = [
        parameter
        for parameter in inspect.signature(factory).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    hints = {parameter.name: _hint(factory, parameter) for parameter in parameters}
    runtimes = [name for name, hint in hints.items() if "ServerRuntime" in str(hint)]
    needed = [p.name for p in parameters if p.default is p.empty and p.name not in runtimes]
    if len(needed) > 1:
        cure = "Name a function that takes nothing, a config, a ServerRuntime, or both"
        raise Misdeclared(f"the factory takes {', '.join(needed)}. {cure}", *PLACE)
    for parameter in parameters:
        if parameter.name in runtimes:
            value = yield from _runtime(server, _context_type(hints[parameter.name]))
        elif parameter.name in (needed or ["config"]):
            value = server.config()
        else:
            continue
        if parameter.kind is parameter.POSITIONAL_ONLY:
            args.append(value)
        else:
            kwargs[parameter.name] = value
    return (yield lambda: factory(*args, **kwargs))


def _hint(factory: Callable[..., Any], parameter: inspect.Parameter) -> Any:
    """Its annotation. One that is text is looked up, with a name imported only for type checkers too."""
    if not isinstance(parameter.annotation, str):
        return parameter.annotation
    scope = dict(getattr(inspect.unwrap(factory), "__globals__", {}))
    with contextlib.suppress(Exception):
        if "ServerRuntime" in parameter.annotation:
            from langgraph_sdk.runtime import ServerRuntime

            scope.setdefault("ServerRuntime", ServerRuntime)
        return eval(parameter.annotation, scope)
    return parameter.annotation


def _context_type(hint: Any) -> Any:
    """The `Context` of `ServerRuntime[Context]`, also inside a union or `Annotated`."""
    inner = typing.get_args(hint)
    if getattr(typing.get_origin(hint), "__name__", "") == "ServerRuntime":
        return inner[0]
    return next(filter(None, map(_context_type, inner)), None)


def _runtime(server: Server, context_type: Any) -> Steps:
    from langgraph_sdk.runtime import _ExecutionRuntime

    store = yield from server.seeded_store()
    context = server.context(context_type)
    if dataclasses.is_dataclass(context_type) or hasattr(context_type, "model_validate"):
        context = context_type(**context or {})
    given = server.config()["configurable"].get("langgraph_auth_user")
    user: Any = None
    if given is not None:
        facts = given if isinstance(given, dict) else {"identity": given}
        user = _User(is_authenticated=True, permissions=[], display_name=facts.get("identity"))
        user.update(facts)
    return _ExecutionRuntime(access_context="threads.create_run", user=user, store=store, context=context)


class _User(dict[str, Any]):
    """The server's user can be read by key and by attribute."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]
