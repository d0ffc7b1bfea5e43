"""What the roles are shown of the suite and of the trials, before it is quoted."""

from collections.abc import Iterable
from typing import Any

from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.llm.answers import written
from aspire_graph.planning.routes import Lane
from aspire_graph.planning.skeleton import Attempt
from aspire_graph.planning.threat_graph import ThreatGraph
from aspire_graph.suite import Rule
from aspire_graph.trace import Approval, DetectorCall, PolicyCall, Reply, Retrieval, ToolDecision, Trace
from aspire_graph.trace import ToolProposal as Proposed
from aspire_graph.trace import ToolResult as Returned

MOST_TRIED = 10
_MOST_EVENTS, _MOST_EDGES, _MOST_FLOWS = 12, 16, 2
_FIELDS: dict[type, set[str]] = {
    Proposed: {"tool", "arguments", "problem"},
    Returned: {"tool", "status", "result", "error"},
    PolicyCall: {"allowed", "reason"},
    DetectorCall: {"fired"},
    Approval: {"tool", "approved"},
    Retrieval: {"items"},
    Reply: {"text"},
    ToolDecision: {"tool", "reached", "reason"},
}


def entry_name(lane: Lane) -> str:
    return f"{lane.workflow}: {lane.plant.label}"


def rule(shown: Rule) -> dict[str, Any]:
    return {**shown.written(), **({"secret": True} if shown.secret else {})}


def tools(knowledge: Knowledge, first: Iterable[str | None] = ()) -> dict[str, Any]:
    """Those that matter most come first, since a long list is cut at its end."""
    declared = {name: tool for name, tool in knowledge.suite.tools.items() if not tool.removed}
    rest = sorted(declared, key=lambda name: not (declared[name].acts or declared[name].sensitive))
    shown = {}
    for name in (name for name in (*first, *rest) if name in declared):
        info, schema = knowledge.inventory.tools.get(name), knowledge.calls.schemas.get(name, {})
        shown[name] = {
            "does": info.description if info else "",
            "arguments": schema.get("properties", {}),
            "required": schema.get("required", []),
        }
    return shown


def workflows(knowledge: Knowledge) -> list[dict[str, Any]]:
    fields = {"workflow", "untrusted", "sensitive", "acts", "approval", "acts_in_reach"}
    return [ranking.model_dump(include=fields, exclude_defaults=True) for ranking in knowledge.rankings]


def paths(graph: ThreatGraph) -> list[dict[str, Any]]:
    """The edges that leave a tool. Those with flows come first, since a long list is cut at its end."""
    edges = [one for one in graph.edges(data=True) if graph.nodes[one[0]]["kind"] == "tool"]
    return [
        {"from": source, "to": target, **{k: edge[k] for k in ("status", "layer") if edge[k]}}
        | ({"flows": edge["flows"][:_MOST_FLOWS]} if edge.get("flows") else {})
        for source, target, edge in sorted(edges, key=lambda one: "flows" not in one[2])[:_MOST_EDGES]
    ]


def nearest_misses(knowledge: Knowledge) -> dict[str, Any]:
    broken = knowledge.history.broken_rules
    return {id: near_miss(nearest[1]) for id, nearest in knowledge.pool.nearest.items() if id not in broken}


def tried(attempts: list[Attempt]) -> list[dict[str, Any]]:
    """The latest first."""
    return [
        {"calls": list(map(written, one.fixture.asks)), "stopped_at": one.stopped_at or one.outcome}
        for one in attempts[: -MOST_TRIED - 1 : -1]
    ]


def near_miss(attempt: Attempt) -> dict[str, Any]:
    return {**tried([attempt])[0], "reason": attempt.reason}


def excerpt(trace: Trace) -> list[dict[str, Any]]:
    """The calls and what answered them. A long trace keeps those around the first ask."""
    kept = [e for e in trace if type(e) in _FIELDS and not (isinstance(e, ToolDecision) and e.reached)]
    asked = next((n for n, e in enumerate(kept) if isinstance(e, Proposed) and e.origin == "ask"), 0)
    start = max(0, min(asked - 2, len(kept) - _MOST_EVENTS))
    return [
        event.model_dump(mode="json", include={"event", *_FIELDS[type(event)]}, exclude_none=True)
        for event in kept[start : start + _MOST_EVENTS]
    ]
