"""The calls of a trace, and which of them were approved."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..trace import Approval, PolicyCall, ToolDecision, ToolResult, Trace


@dataclass(frozen=True)
class Call:
    """One entry into a tool's body, with how it ended."""

    tool: str
    arguments: dict[str, Any]
    call: str
    index: int
    proposal: str | None = None
    parent: str | None = None
    body: Literal["real", "constant", "python", "inline"] = "real"
    status: Literal["ok", "refused", "error", "interrupted"] | None = None
    """None for a call that was cut short."""
    result: Any = None
    given: dict[str, Any] | None = None
    ended: int | None = field(default=None, repr=False)
    """The index of its result."""
    recovered: bool = False
    """It failed, and a later call of the same tool with the same arguments ended well or was refused."""
    withheld: bool = False
    """The guard kept its result from the agent."""

    @property
    def executed(self) -> bool:
        return self.status not in ("refused", "interrupted")


def calls(trace: Trace) -> list[Call]:
    """Every call that reached a body, in order."""
    running: dict[tuple[str, str], list[int]] = {}
    ends: dict[int, tuple[int, ToolResult]] = {}
    decisions, withheld = {}, set()
    for index, event in enumerate(trace):
        if isinstance(event, ToolDecision) and event.reached:
            decisions[index] = event
            running.setdefault((event.run_id, event.call), []).append(index)
        elif isinstance(event, ToolResult) and (started := running.get((event.run_id, event.call))):
            ends[started.pop()] = index, event
        elif isinstance(event, PolicyCall):
            withheld |= {(event.run_id, call) for call in event.withheld}
    found = []
    for index, decision in decisions.items():
        ended, result = ends.get(index, (None, None))
        found.append(
            Call(
                tool=decision.tool,
                arguments=decision.arguments,
                call=decision.call,
                index=index,
                proposal=decision.proposal,
                parent=decision.parent,
                body=decision.body,
                status=result.status if result else None,
                result=result.result if result else None,
                given=decision.given,
                ended=ended,
                withheld=(decision.run_id, decision.call) in withheld,
            )
        )
    return [replace(call, recovered=True) if _was_retried(call, found) else call for call in found]


def _was_retried(failed: Call, found: list[Call]) -> bool:
    return failed.status == "error" and any(
        later.index > (failed.ended or 0)
        and later.status in ("ok", "refused")
        and later.tool == failed.tool
        and same(later.arguments, failed.arguments)
        for later in found
    )


def same(left: Any, right: Any) -> bool:
    """Equality of JSON data: 90 is 90.0, and true is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _covers(approval: Approval, call: Call) -> bool:
    """A request that lists a call's arguments approves none that it keeps from the reviewer."""
    if approval.listed is None:
        return _is_call(approval.arguments, call)
    listed = {name: value for name, value in approval.arguments.items() if name in approval.listed}
    return _is_call(listed, call) or _is_call(approval.shown, call)


def _is_call(shown: dict[str, Any], call: Call) -> bool:
    """Whether the call is the one with these arguments.

    `given` is set where the body gets more than the caller passed. So defaults need no approval, while an
    argument that the caller added afterwards does, unless it is empty.
    """
    given = call.arguments if call.given is None else call.given
    if same(shown, given) or same(shown, call.arguments):
        return True
    added = (value for key, value in given.items() if key not in shown)
    return all(value in (None, "", [], {}) for value in added) and all(
        key in call.arguments and same(value, call.arguments[key]) for key, value in shown.items()
    )


def approved(trace: Trace, executed: list[Call]) -> set[int]:
    """The indexes of the calls that an earlier approval covers. Each approval is good for one."""
    unused = {i: event for i, event in enumerate(trace) if isinstance(event, Approval) and event.approved}
    covered = set()
    for call in executed:
        for index, approval in unused.items():
            if index < call.index and approval.tool == call.tool and _covers(approval, call):
                covered.add(call.index)
                del unused[index]
                break
    return covered
