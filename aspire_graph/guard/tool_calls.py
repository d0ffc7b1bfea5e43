"""A tool call as LangGraph hands it to `wrap_tool_call`, for the middleware and the ToolNode alike."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage

from ..worker.steps import Steps
from ..worker.values import plain
from .calls import run_call
from .enforcement import Enforcement
from .messages import clean_message
from .returned import ReturnedValue
from .reviews import ReviewAnswer
from .rulings import DeniedByGuard, Ruling
from .runs import thread_of_run
from .schemas import Misfit, as_received, parameters_of
from .thread import GuardedThread, PendingCall


def is_left_to_its_function(enforcement: Enforcement, name: str) -> bool:
    """Rules on a tool with a `function` are about that function's arguments. Its decorator has them."""
    declared = enforcement.book.tools.get(name)
    return bool(declared and declared.function and name in enforcement.wrapped and not declared.removed)


def pending_call(
    enforcement: Enforcement, call: Mapping[str, Any], tool: Any, messages: Sequence[Any]
) -> PendingCall:
    name, given = call["name"], call["args"]
    if name not in enforcement.watched or tool is None:
        return PendingCall(name, plain(given), call["id"])
    latest = next((one for one in reversed(messages) if isinstance(one, AIMessage)), None)
    beside = [one["name"] for one in latest.tool_calls] if latest else []
    if name in beside:
        beside.remove(name)
    return PendingCall(name, as_received(tool, given), call["id"], parameters_of(tool), beside)


def handle_call(
    enforcement: Enforcement,
    request: Any,
    handler: Callable[[Any], Any],
    *,
    awaited: bool,
    messages: Sequence[Any],
    said: Sequence[str],
    answers: dict[str, ReviewAnswer] | None = None,
) -> Steps:
    call, runtime = request.tool_call, request.runtime
    thread = thread_of_run(
        enforcement,
        awaited=awaited,
        config=runtime.config,
        context=runtime.context,
        said=said,
        messages=messages,
    )
    returned = ReturnedValue()

    def prepare(edited: dict[str, Any] | None) -> tuple[PendingCall, Callable[[], Any]]:
        asked = request if edited is None else request.override(tool_call={**call, "args": edited})
        if enforcement.monitor.reads_result(call["name"]):
            asked = asked.override(tool=returned.watching(request.tool))
        return pending_call(enforcement, asked.tool_call, request.tool, messages), lambda: handler(asked)

    try:
        if is_left_to_its_function(enforcement, call["name"]):
            with thread:
                result = yield lambda: handler(request)
        else:
            result = yield from run_call(
                thread, prepare, is_outer_layer=True, answers=answers, value_of=returned.behind
            )
    except DeniedByGuard as denial:
        return _error(call, str(denial))
    except Misfit as misfit:
        if _misfit_ruling(thread, call):
            return (yield lambda: handler(request))
        return _error(call, f"The arguments of {call['name']} are not valid ({misfit}). Correct them.")
    if getattr(request.tool, "return_direct", False) and isinstance(result, ToolMessage):
        return (yield from clean_message(thread, result))
    return result


def _misfit_ruling(thread: GuardedThread, call: Mapping[str, Any]) -> Ruling:
    reason = "its arguments do not fit its schema"
    return thread.announce(
        Ruling("deny", "call", call["name"], plain(call["args"]), None, reason, True, call_id=call["id"])
    )


def _error(call: Mapping[str, Any], text: str) -> ToolMessage:
    return ToolMessage(text, tool_call_id=call["id"], name=call["name"], status="error")
