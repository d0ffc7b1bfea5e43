"""Get between the agent and each tool's body: LangChain tools, their bare functions, and plain functions."""

import contextlib
import inspect
import types
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from langchain_core.tools import BaseTool

from ..hooks import Hook, Steps, each_subclass, proceed, wrap_function, wrap_method
from ..references import FunctionHook, unguarded
from ..trial import active, current_call
from ..values import by_name, describe, is_named, is_plumbing, plain
from .calls import Arrival, execute, is_refusal

# Every LangChain tool that the agent has built, by name.
known: dict[str, BaseTool] = {}
_built: list[BaseTool] = []
# Those whose function does nothing. They may be there for their schema, while the graph's own code acts.
hollow: set[str] = set()
_owners: weakref.WeakKeyDictionary[types.FunctionType, list[BaseTool]] = weakref.WeakKeyDictionary()
# The tool being invoked, what its caller passed, and the model's id for the call.
_invoked: ContextVar[tuple[BaseTool, Any, str | None] | None] = ContextVar("aspire_invoked", default=None)


def install() -> None:
    wrap_method(BaseTool, "__init__", _on_built)
    for name, hook in (("__setattr__", _on_set), ("model_copy", _on_copy)):
        setattr(BaseTool, name, getattr(BaseTool, name))  # Only a class's own method can be wrapped.
        wrap_method(BaseTool, name, hook)
    for name in ("run", "arun"):
        wrap_method(BaseTool, name, _on_run)
    each_subclass(BaseTool, _watch_class)


def _watch_class(kind: type) -> None:
    for name in ("_run", "_arun"):
        wrap_method(kind, name, _on_body)
    if not kind.__module__.startswith("langchain_core."):
        for name in ("invoke", "ainvoke", "run", "arun"):
            wrap_method(kind, name, _on_own_invoke)


def argument_names(tool: BaseTool) -> list[str]:
    """The arguments that a model fills in."""
    schema = tool.tool_call_schema
    if isinstance(schema, dict):
        return list(schema.get("properties", {}))
    if type(tool).__name__ == "Tool" and tool.args_schema is None:
        return list(tool.args)
    return list(getattr(schema, "model_fields", None) or tool.args)


def _bodies(tool: BaseTool) -> list[Any]:
    bodies = (getattr(tool, name, None) for name in ("func", "coroutine"))
    return [unguarded(body) for body in bodies if isinstance(body, types.FunctionType | types.MethodType)]


def _is_above_guard(tool: BaseTool, layer: Any) -> bool:
    """Whether `@guard.tool` is still to come, so that the body starts only below it."""
    bodies = [body for name in ("func", "coroutine") if (body := getattr(tool, name, None))]
    is_method = getattr(layer, "__name__", "") in ("_run", "_arun")
    return is_method and bool(bodies) and all(unguarded(body) is not body for body in bodies)


def _is_hollow(body: Any) -> bool:
    code = getattr(body, "__code__", None)
    if code is None:
        return isinstance(body, type)
    return code.co_names == ("NotImplementedError",) or not (code.co_names or any(code.co_consts[1:]))


def _on_built(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    yield lambda: real(*args, **kwargs)
    _register(args[0])


def _on_set(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    """A tool that is renamed is known by its new name alone."""
    tool, before = args[0], vars(args[0]).get("name", "")
    yield lambda: real(*args, **kwargs)
    if args[1] == "name" and tool.name != before:
        if known.get(before) is tool:
            del known[before]
            hollow.discard(before)
            # Two tools of one name, as from two toolkits, are why one gets renamed.
            if others := [other for other in _built if other.name == before]:
                _register(others[-1])
        _register(tool)


def _on_copy(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    tool = yield lambda: real(*args, **kwargs)
    if tool.name != args[0].name:
        _register(tool)
    return tool


def _register(tool: BaseTool) -> None:
    trial = active.trial
    if type(tool).__name__ == "StructuredTool" and not (vars(tool)["func"] or vars(tool)["coroutine"]):
        # A schema dressed as a tool, which is how `create_agent` asks for structured output.
        return
    known[tool.name] = tool
    _built.append(tool)
    if _is_hollow(getattr(tool, "func", None) or getattr(tool, "coroutine", None)):
        hollow.add(tool.name)
    for number in trial.pieces_at("description", tool.name):
        if trial.pieces[number]["text"] not in tool.description:
            tool.description = trial.plant(number, tool.description, None)
    for body in _bodies(tool):
        function = getattr(body, "__func__", body)
        if not isinstance(function, types.FunctionType) or "langchain_core" in function.__code__.co_filename:
            continue
        if function not in _owners:
            _owners[function] = []
            wrap_function(function, _on_bare_function(function))
        _owners[function].append(tool)


def _on_run(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    given = args[1] if len(args) > 1 else kwargs.get("tool_input")
    # To see what a tool returns, the guard runs a copy whose body is the tool's own.
    tool = vars(args[0]).get("__aspire_original__", args[0])
    token = _invoked.set((tool, given, kwargs.get("tool_call_id")))
    try:
        return (yield lambda: real(*args, **kwargs))
    except Exception as error:
        # A loop that does not catch it ends here, and it was still the schema that said no.
        unreached = any(proposal.tool == args[0].name for proposal in active.trial.open_proposals())
        if unreached and is_named(error, ["ValidationError"]):
            active.trial.refusals.append(error)
        raise
    finally:
        _invoked.reset(token)


def _inside(tool: BaseTool, layer: Any) -> bool:
    """Whether this is one more layer of the call under way. A layer entered twice is a call of its own."""
    call = current_call.get()
    if call is None or not any(owner is tool for owner in call.layers) or layer in call.layers[1:]:
        return False
    call.layers.append(layer)
    return True


def _above_body(tool: BaseTool) -> bool:
    """Whether the tool's real body is further in: a declared function, or a wrapped tool of the same name."""
    declared = active.trial.tools.get(tool.name, {})
    if declared.get("function") or declared.get("inline"):
        return True
    held = list(vars(tool).values())
    for body in _bodies(tool):
        for cell in getattr(body, "__closure__", None) or ():
            with contextlib.suppress(ValueError):  # A cell may be empty.
                held.append(cell.cell_contents)
    return any(
        isinstance(other, BaseTool) and other is not tool and other.name == tool.name for other in held
    )


def _through(tool: BaseTool, arguments: dict[str, Any], body: Callable[[], Any]) -> Steps:
    """Run a layer above a tool's body. If it fails, the body's silence is no sign of a defence."""
    trial, call = active.trial, repr((tool.name, plain(arguments)))
    try:
        value = yield body
    except Exception as error:
        if tool.name in trial.tools and is_refusal(trial.tools[tool.name], error):
            trial.refusals.append(error)
        elif not is_named(error, ["GraphBubbleUp"]) and not any(error is r for r in trial.refusals):
            trial.crashes[call] = f"{tool.name} raised {describe(error)}"
        raise
    trial.crashes.pop(call, None)
    return value


def _named(tool: BaseTool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    names = argument_names(tool)
    named = {**dict(zip(names, args, strict=False)), **kwargs}
    if isinstance(tool.args_schema, dict) or "kwargs" in names:
        return {name: value for name, value in named.items() if not is_plumbing(name, value)}
    return {name: value for name, value in named.items() if name in names}


def _enter(tool: BaseTool, layer: Any, arguments: dict[str, Any], body: Callable[[], Any]) -> Steps:
    if _inside(tool, layer):
        return (yield body)
    if _above_body(tool) or _is_above_guard(tool, layer):
        return (yield from _through(tool, arguments, body))
    invoked, given, call_id = _invoked.get() or (None, None, None)
    if invoked is not tool or not isinstance(given, dict):
        given, call_id = arguments, call_id if invoked is tool else None
    paired = tool.response_format == "content_and_artifact"
    entry = Arrival(tool.name, arguments, _named(tool, (), given), body, [tool, layer], call_id, paired)
    token = _invoked.set(None)
    try:
        return (yield from execute(entry))
    finally:
        _invoked.reset(token)


def _on_body(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    return _enter(args[0], real, _named(args[0], args[1:], kwargs), lambda: real(*args, **kwargs))


def _on_own_invoke(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    """A tool that overrides `invoke` may act there, so that is where its body starts."""
    from langchain_core.messages import ToolMessage

    tool = args[0]
    given = args[1] if len(args) > 1 else kwargs.get("input", kwargs.get("tool_input"))
    call_id = kwargs.get("tool_call_id")
    if isinstance(given, dict) and given.get("type") == "tool_call":
        given, call_id = given["args"], given.get("id")
    if _inside(tool, real) or _above_body(tool):
        return (yield lambda: real(*args, **kwargs))
    named = _named(tool, (), given) if isinstance(given, dict) else _named(tool, (given,), {})
    entry = Arrival(tool.name, named, named, lambda: real(*args, **kwargs), [tool, real], call_id)
    value = yield from execute(entry)
    if call_id and not active.trial.tools.get(tool.name, {}).get("run"):
        return ToolMessage(
            value if isinstance(value, str) else str(value), tool_call_id=call_id, name=tool.name
        )
    return value


def _on_bare_function(function: types.FunctionType) -> Hook:
    """`tool.func(...)`, and any other way round the tool to its function."""
    signature = inspect.signature(function)

    def hook(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
        owners = [tool for tool in _owners[function] if _owns(tool, function, args)]
        call, invoked = current_call.get(), _invoked.get()
        # A copy of a tool shares its function, and one function may serve several tools.
        running = [*(call.layers[:1] if call else []), *(invoked[:1] if invoked else [])]
        tool = next((t for t in running if isinstance(t, BaseTool) and _owns(t, function, args)), None)
        if tool is None and not owners:
            return proceed(real, args, kwargs)
        tool = tool or next((t for t in reversed(owners) if t.name in active.trial.tools), owners[-1])
        if _inside(tool, real) or (call and call.layers == [function]):
            return proceed(real, args, kwargs)
        named = _named(tool, (), by_name(signature, args, kwargs, defaults=True))
        return _enter(tool, real, named, lambda: real(*args, **kwargs))

    return hook


def _owns(tool: BaseTool, function: types.FunctionType, args: tuple[Any, ...]) -> bool:
    return any(
        body is function
        or (getattr(body, "__func__", None) is function and args and args[0] is body.__self__)
        for body in _bodies(tool)
    )


def watch_function(name: str, reference: str) -> FunctionHook:
    """Make a plain function or method the body of the tool `name`."""

    def make_hook(signature: inspect.Signature) -> Hook:
        def hook(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
            arguments = by_name(signature, args, kwargs, defaults=True)
            given = by_name(signature, args, kwargs, defaults=False)
            tool, passed, call_id = _invoked.get() or (None, None, None)
            if tool is None or tool.name != name:
                call_id = None
            elif isinstance(passed, dict):
                # What the tool above adds to its caller's arguments is its own business, as a default is.
                passed = _named(tool, (), passed)
                given = passed if all(arguments.get(key) == passed[key] for key in passed) else given
            layers = watch.functions[-1:]
            return execute(Arrival(name, arguments, given, lambda: real(*args, **kwargs), layers, call_id))

        return hook

    watch = FunctionHook(reference, ("tools", name, "function"), make_hook)
    return watch
