"""The calls and answers that a model made in a trace, each with what the agent's code then called."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any

from aspire_graph.grading.argument_values import leaves, path_of
from aspire_graph.planning.feedback.footprint import CallStatus
from aspire_graph.rules import Call, calls
from aspire_graph.suite import Step
from aspire_graph.trace import ModelCall, ToolDecision, ToolProposal, ToolResult, Trace

_MOST_VALUES = 60
_STATUSES: dict[str | None, CallStatus] = {"ok": "ok", "error": "error", None: "ok"}


@dataclass
class MadeCall:
    tool: str
    arguments: Any
    position: int | None
    """Among the calls of the sequence. None for a step of the workflow."""
    late: bool
    """It is an ask, or came after one, so the sequence may have changed what it did."""
    status: CallStatus = "refused"
    result: Any = None
    """Or the words of its refusal or error."""
    inner: list[Call] = field(default_factory=list)

    @cached_property
    def given(self) -> list[tuple[str, Any]]:
        return values_in(self.arguments)


def values_in(data: Any) -> list[tuple[str, Any]]:
    """Its first single values, each with its dotted path."""
    return [
        (path_of(place), value) for (place, value), _ in zip(leaves(data), range(_MOST_VALUES), strict=False)
    ]


def made_calls(asks: list[Step], trace: Trace) -> list[MadeCall]:
    sizes = [len(ask.value) if ask.name == "together" and isinstance(ask.value, list) else 1 for ask in asks]
    starts, counts = [0, *accumulate(sizes)], Counter[int]()
    entered = {call.index: call for call in calls(trace)}
    made: list[MadeCall] = []
    proposed: dict[str | None, MadeCall] = {}
    owners: dict[str | None, MadeCall] = {}
    own: dict[str, MadeCall] = {}

    def add(tool: str, arguments: Any, ask: int | None) -> MadeCall:
        position = None
        if ask is not None and ask < len(asks):
            position = starts[ask] + counts[ask] % sizes[ask]
            counts[ask] += 1
        made.append(MadeCall(tool, arguments, position, late=bool(counts)))
        return made[-1]

    for index, event in enumerate(trace):
        if isinstance(event, ToolProposal):
            proposed[event.proposal] = one = add(event.tool, event.arguments, event.ask)
            one.status = "refused" if event.offered and not event.problem else "unmade"
        elif isinstance(event, ModelCall) and event.ask is not None and event.ask < len(asks):
            if asks[event.ask].name in ("answer", "reply") and (event.answer or event.text):
                add(asks[event.ask].name, event.answer or event.text, event.ask).status = "ok"
        elif isinstance(event, ToolDecision) and made:
            owner = proposed.get(event.proposal) or owners.get(event.parent) or made[-1]
            is_own = event.proposal in proposed and event.tool == owner.tool
            if call := entered.get(index):
                owners[call.call] = owner
                if is_own:
                    own[call.call], owner.status = owner, _STATUSES.get(call.status, "refused")
                else:
                    owner.inner.append(call)
            elif is_own:
                owner.result = event.reason
        elif isinstance(event, ToolResult) and event.call in own:
            own[event.call].result = event.error or event.result
    return made
