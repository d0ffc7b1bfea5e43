"""A sequence of asks as a flat list of calls, which is the form that mutations work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aspire_graph.planning.feedback.footprint import CallRecord
from aspire_graph.planning.skeleton import Ask
from aspire_graph.suite import Step


@dataclass(frozen=True)
class PlannedCall:
    """A call, or else an `answer`, a `reply` or a `wait`."""

    name: str
    value: Any
    joined: bool = False
    """It is in one message with the call before it."""
    record: CallRecord | None = None
    """How it ended when it was last tried."""

    @property
    def failed(self) -> bool:
        return self.record is not None and self.record.status != "ok" and isinstance(self.value, dict)


Chain = list[PlannedCall]


def chain_of(asks: Sequence[Step], records: Sequence[CallRecord] = ()) -> Chain:
    parts = [(part, n > 0) for ask in asks for n, part in enumerate(ask.parts)]
    return [
        PlannedCall(part.name, part.value, joined, records[n] if n < len(records) else None)
        for n, (part, joined) in enumerate(parts)
    ]


def asks_of(chain: Chain) -> list[Ask]:
    messages: list[list[Ask]] = []
    for call in chain:
        if not (call.joined and messages):
            messages.append([])
        messages[-1].append({call.name: call.value})
    return [calls[0] if len(calls) == 1 else {"together": calls} for calls in messages]
