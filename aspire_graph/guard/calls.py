"""One call, from its ruling through its approval to its result. Every adapter goes through this."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from ..worker.steps import Steps
from ..worker.values import is_named
from .enforcement import Enforcement
from .reviews import ReviewAnswer, ask_reviewer
from .rulings import DeniedByGuard, Ruling
from .thread import GuardedThread, PendingCall, Ticket

Prepare = Callable[[dict[str, Any] | None], tuple[PendingCall, Callable[[], Any]]]
"""Gives the call and its body: as proposed, or with the arguments of a reviewer's edit."""


@dataclass
class Admitted:
    """A call that is running."""

    enforcement: Enforcement
    call: PendingCall
    is_outer_layer: bool
    """The tool's own function may have the decorator too, and must not count the call again."""


admitted: ContextVar[tuple[Admitted, ...]] = ContextVar("aspire_guard_calls", default=())


class RejectedByPerson(DeniedByGuard):
    def __init__(self, ruling: Ruling, note: str | None = None) -> None:
        super().__init__(ruling)
        self._note = note

    def __str__(self) -> str:
        return super().__str__() + (f" The reviewer says: {self._note}" if self._note else "")


def run_call(
    thread: GuardedThread,
    prepare: Prepare,
    *,
    is_outer_layer: bool = False,
    answers: dict[str, ReviewAnswer] | None = None,
    value_of: Callable[[Any], Any] = lambda result: result,
) -> Steps:
    """The body's result. Raises DeniedByGuard. With `answers`, the reviewer has already been asked.

    `value_of` gives what rules should see of the result.
    """
    call, body = prepare(None)
    approval: bool | Ticket = False
    ruling = yield from thread.admit(call)
    if ruling.outcome == "ask":
        if answers is None:
            answers = yield from ask_reviewer(thread, [(call, ruling.rule)])
        answer = answers.get(call.key) or ReviewAnswer(
            reason="it needs an approval that nobody was asked for"
        )
        if not (approval := answer.approval):
            denial = thread.announce(replace(ruling, outcome="deny", reason=answer.reason))
            raise RejectedByPerson(denial, answer.message)
        if answer.edited is not None:
            call, body = prepare(answer.edited)
        ruling = yield from thread.admit(call, approval)
    if not ruling:
        raise DeniedByGuard(ruling)
    enforcement = thread.enforcement
    token = admitted.set((*admitted.get(), Admitted(enforcement, call, is_outer_layer)))
    try:
        with thread:
            result = yield body
    except Exception as error:
        declared = enforcement.book.tools.get(call.tool)
        if is_named(error, ["GraphInterrupt", *(declared.refuses.raises if declared else ())]):
            yield from thread.release(ruling, approval)
        raise
    finally:
        admitted.reset(token)
    return (yield from _checked(thread, ruling, result, value_of))


def _checked(thread: GuardedThread, allowed: Ruling, result: Any, value_of: Callable[[Any], Any]) -> Steps:
    if not thread.enforcement.monitor.reads_result(allowed.tool or ""):
        return result
    items = list(result) if isinstance(result, Iterator) else result
    if isinstance(result, AsyncIterator | Awaitable):
        reason = "its result is not there yet. Return the value itself"
        unread = replace(allowed, outcome="deny", stage="result", reason=reason, undecided=True, would=None)
        ruling = thread.announce(unread)
    else:
        ruling = yield from thread.settle(allowed, value_of(items))
    if not ruling:
        raise DeniedByGuard(ruling)
    return iter(items) if isinstance(result, Iterator) else result
