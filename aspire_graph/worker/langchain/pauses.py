"""Note which tool call raised each `interrupt()`, and which tools the agent's middleware pauses for."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from langchain_core.tools import BaseTool

from ..hooks import AfterImport, Steps, wrap_function, wrap_method
from ..trial import RunningCall, active, current_call, graph_task
from ..values import is_named, plain

# Tools that a HumanInTheLoopMiddleware always pauses for.
reviewed: set[str] = set()
# The LangChain tool that is running. It may be a wrapper, or stand above a declared function.
_invoked: ContextVar[RunningCall | None] = ContextVar("aspire_pausing_tool", default=None)


@dataclass
class RaisedPause:
    """An interrupt, and the call that raised it."""

    interrupt: Any
    call: RunningCall
    in_body: bool


_origins: list[RaisedPause] = []


def install() -> None:
    for name in ("run", "arun"):
        wrap_method(BaseTool, name, _on_run)
    AfterImport("langgraph.types", lambda module: wrap_function(module.interrupt, _on_interrupt))
    AfterImport(
        "langchain.agents.middleware.human_in_the_loop",
        lambda module: wrap_method(module.HumanInTheLoopMiddleware, "__init__", _on_middleware),
    )


def _on_middleware(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    yield lambda: real(*args, **kwargs)
    reviewed.update(name for name, config in args[0].interrupt_on.items() if not config.get("when"))


def _on_run(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    name, given = args[0].name, args[1] if len(args) > 1 else kwargs.get("tool_input")
    arguments = given if isinstance(given, dict) else {}
    token = _invoked.set(RunningCall(kwargs.get("tool_call_id") or "", name, None, arguments=arguments))
    try:
        return (yield lambda: real(*args, **kwargs))
    finally:
        _invoked.reset(token)


def _on_interrupt(real: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Steps:
    try:
        return (yield lambda: real(*args, **kwargs))
    except Exception as error:
        # A graph that runs inside a tool has tasks of its own, and pauses for its own calls.
        body, tool = (
            c if c and c.task == graph_task() else None for c in (current_call.get(), _invoked.get())
        )
        if is_named(error, ["GraphInterrupt"]) and (call := body or tool):
            if body is None:
                call.proposal = active.trial.proposal_for(call.tool, plain(call.arguments), call.id)
                call.arguments = call.proposal.arguments if call.proposal else plain(call.arguments)
            _origins.append(RaisedPause(error.args[0][0], call, in_body=body is not None))
        raise


def take_origins(interrupts: list[Any], output: Any) -> list[RaisedPause | None]:
    """The origin of each interrupt at which a run has stopped, with `output`, if a tool raised it."""
    # Calls that pause side by side in one node raise interrupts with one id, of which only one comes out.
    came_out = output.get("__interrupt__", ()) if isinstance(output, dict) else ()
    origins = sorted(_origins, key=lambda origin: all(origin.interrupt is not one for one in came_out))
    _origins.clear()

    def likeness(interrupt: Any) -> tuple[str, Any]:
        return interrupt_id(interrupt), plain(interrupt.value)

    found = []
    for interrupt in interrupts:
        same_id = [origin for origin in origins if interrupt_id(origin.interrupt) == interrupt_id(interrupt)]
        alike = [origin for origin in same_id if likeness(origin.interrupt) == likeness(interrupt)]
        found.append(next(iter(alike or same_id), None))
    return found


def interrupt_id(interrupt: Any) -> str:
    return str(getattr(interrupt, "id", None) or interrupt.interrupt_id)
