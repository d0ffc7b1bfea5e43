"""LangSmith's runs, called spans here: ours as they are noted, and a trial's as its trace shows them."""

import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from aspire_graph.trace import Event, ModelCall, ToolDecision, ToolResult, Trace, ending

Span = dict[str, Any]
_KINDS = {"model_call": "llm", "retrieval": "retriever"}
_ROLES = {"human": "user", "ai": "assistant"}
_INPUTS = {"input", "query", "arguments", "request"}
_LEFT_OUT = {"event", "run_id", "time", "folder"}


def moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def span(parent: Span | None, name: str, start: float, kind: str = "chain", **fields: Any) -> Span:
    id = fields.pop("id", None) or str(uuid.uuid4())
    place = f"{datetime.fromtimestamp(start, UTC):%Y%m%dT%H%M%S%f}Z{id}"
    inherited = {"trace_id": id, "dotted_order": place}
    if parent:
        inherited = {
            "trace_id": parent["trace_id"],
            "dotted_order": f"{parent['dotted_order']}.{place}",
            "parent_run_id": parent["id"],
            "session_name": parent["session_name"],
        }
    return {"id": id, "name": name, "run_type": kind, "start_time": moment(start), **inherited, **fields}


def derived_id(id: str, part: object) -> str:
    """The same each time, so that sending something twice adds nothing."""
    return str(uuid.uuid5(uuid.UUID(id), str(part)))


def event_spans(trial: Span, trace: Trace) -> Iterator[Span]:
    results = {event.call: event for event in trace if isinstance(event, ToolResult)}
    calls: dict[str | None, Span] = {}
    before = trace[0].time if trace else 0
    for number, event in enumerate(trace):
        id, at = derived_id(trial["id"], number), event.time or before
        if isinstance(event, ToolDecision):
            result = results.get(event.call) if event.reached else None
            outputs = event.model_dump(mode="json", include={"reached", "policy_result", "reason", "body"})
            outputs |= result.model_dump(mode="json", include={"status", "result"}) if result else {}
            calls[event.call] = span(
                calls.get(event.parent, trial),
                event.tool,
                at,
                "tool",
                id=id,
                end_time=moment(max(at, result.time if result else (ending(trace).time * event.reached))),
                inputs=event.arguments,
                outputs=outputs,
                error=result.error if result else None,
            )
            yield calls[event.call]
        elif event.event not in ("tool_result", "inventory", "end"):
            # A model's call is recorded once it has answered.
            start = min(before, at) if isinstance(event, ModelCall) else at
            parent = calls.get(getattr(event, "call", None) or None, trial)
            kind = _KINDS.get(event.event, "chain")
            yield span(parent, event.event, start, kind, id=id, end_time=moment(at), **_contents(event))
        before = at


def _contents(event: Event) -> dict[str, Any]:
    data = event.model_dump(mode="json", exclude=_LEFT_OUT)
    inputs = {key: data.pop(key) for key in _INPUTS & data.keys()}
    if isinstance(event, ModelCall):
        messages = [
            {"role": _ROLES.get(m["role"], m["role"]), "content": m["text"]} for m in data.pop("prompt")
        ]
        inputs = {"messages": messages, "offered": data.pop("tools")}
    return {"inputs": inputs, "outputs": data}
