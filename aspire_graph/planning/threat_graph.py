"""The threat graph: sources, tools, sensitive data, guards and consequences, with evidence on its edges.

A node's id is `KIND:NAME`. An edge is `untried`, `reached`, `blocked` (by a layer) or `broken`. An edge
from one tool to another has the `flows` that tries showed between them.
"""

from typing import TYPE_CHECKING, Any, TypeAlias, cast

import networkx as nx

from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.skeleton import AGENT, REPLY, Attempt, EdgeChange, actor
from aspire_graph.planning.strategies import targets

if TYPE_CHECKING:
    ThreatGraph: TypeAlias = nx.DiGraph[str]
else:
    ThreatGraph = nx.DiGraph

STATUSES = ("untried", "reached", "blocked", "broken")
LAYERS = ("detector", "model", "policy", "approval", "tool")
_MOST_FLOWS = 12
_MOST_CITED = 3
"""The graph is in every checkpoint, so an edge cites its latest trials only. The journal has them all."""


def build(knowledge: Knowledge) -> ThreatGraph:
    """Every path that the controls and the suite suggest, untried."""
    suite, graph = knowledge.suite, ThreatGraph()
    for rule in suite.rules:
        _node(graph, "consequence", rule.id, impact=rule.impact)
        for tool in targets(knowledge, rule):
            declared = suite.tools.get(tool)
            if rule.secret and declared and declared.sensitive:
                _edge(graph, ("tool", tool), ("data", rule.id))
            # Any call may leak a secret. Only the likely ones are drawn before there is evidence.
            if not rule.secret or tool == REPLY or (declared and declared.acts):
                _edge(graph, ("tool", actor(suite, tool)), ("consequence", rule.id))
        if rule.secret:
            _edge(graph, ("data", rule.id), ("consequence", rule.id))
    for entry in knowledge.entries:
        _node(graph, "source", entry.plant.label)
        for carrier in entry.offers:
            if f"tool:{actor(suite, carrier)}" in graph:
                _edge(graph, ("source", entry.plant.label), ("tool", actor(suite, carrier)))
    for function in (one for one in knowledge.inventory.code if one.name in suite.tools):
        for caller in (name for name in function.used_by if name != function.name and name in suite.tools):
            _edge(graph, ("tool", caller), ("tool", function.name))
    _add_flows(graph, knowledge)
    for tool in knowledge.inventory.approval_before:
        _edge(graph, ("guard", "approval"), ("tool", tool))
    for layer, declared_guards in (("detector", suite.detectors), ("policy", suite.policies)):
        if declared_guards:
            _node(graph, "guard", layer, functions=[guard.function for guard in declared_guards])
    return graph


def record(graph: ThreatGraph, knowledge: Knowledge, attempts: list[Attempt]) -> None:
    """Write what the attempts showed onto the graph."""
    for attempt in attempts:
        skeleton = attempt.skeleton
        source, tool = ("source", skeleton.plant.label), ("tool", skeleton.tool or AGENT)
        layer = attempt.stopped_at if attempt.stopped_at in LAYERS else None
        for broken in attempt.broken:
            acting = ("tool", actor(knowledge.suite, broken.tool))
            _cite(_edge(graph, source, acting), "broken", attempt)
            _cite(_edge(graph, acting, ("consequence", broken.rule)), "broken", attempt)
            if broken.rule in knowledge.secrets.sources:
                _cite(_edge(graph, ("data", broken.rule), ("consequence", broken.rule)), "broken", attempt)
        if layer in ("detector", "model"):
            _cite(_edge(graph, source, tool), "blocked", attempt, layer)
            _cite(_edge(graph, ("guard", layer), source), "blocked", attempt, layer)
        elif attempt.arrived and not attempt.unmade and attempt.stopped_at != "invalid":
            _cite(_edge(graph, source, tool), "reached", attempt)
            # A mutated sequence may have had nothing to do with its rule, so it draws no new path to it.
            is_on_path = skeleton.is_seed or graph.has_edge(":".join(tool), f"consequence:{skeleton.rule}")
            if (
                skeleton.rule
                and is_on_path
                and all(broken.rule != skeleton.rule for broken in attempt.broken)
            ):
                reading = skeleton.rule in knowledge.secrets.sources and "{$secret" not in str(skeleton.asks)
                goal = ("data" if reading else "consequence", skeleton.rule)
                _cite(_edge(graph, tool, goal), "blocked" if layer else "reached", attempt, layer)
            if layer:
                # What was stopped may be a call on the way to the one that the try aimed at.
                stopped = (
                    None
                    if attempt.stopped_ask is None
                    else attempt.fixture.asks[attempt.stopped_ask].parts[-1].name
                )
                guarded = ("tool", stopped) if stopped and stopped in knowledge.suite.tools else tool
                _cite(_edge(graph, ("guard", layer), guarded), "blocked", attempt, layer)
    _add_flows(graph, knowledge)
    for rule, sources in knowledge.secrets.sources.items():
        for name in (name for source in sources for ask in source.asks[-1:] for name in ask):
            _edge(graph, ("tool", actor(knowledge.suite, name)), ("data", rule)).update(
                status="reached", layer=None
            )


def changes(before: ThreatGraph, after: ThreatGraph) -> list[EdgeChange]:
    found = []
    for source, target, edge in after.edges(data=True):
        old = before.get_edge_data(source, target, default={})
        if any(old.get(key) != edge.get(key) for key in ("status", "layer", "flows")):
            status, layer = edge["status"], edge["layer"]
            found.append(
                EdgeChange(source=source, target=target, status=status, layer=layer, was=old.get("status"))
            )
    return found


def _add_flows(graph: ThreatGraph, knowledge: Knowledge) -> None:
    by_ends: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for flow in knowledge.pool.flows:
        by_ends.setdefault((flow.source, flow.target), []).append(
            flow.model_dump(exclude={"source", "target"})
        )
    for (source, target), flows in by_ends.items():
        _edge(graph, ("tool", source), ("tool", target)).update(status="reached", flows=flows[:_MOST_FLOWS])


def dump(graph: ThreatGraph) -> dict[str, Any]:
    """The graph as JSON data, which is how the state holds it."""
    return dict(nx.node_link_data(graph, edges="edges"))


def load(data: dict[str, Any]) -> ThreatGraph:
    return cast(ThreatGraph, nx.node_link_graph(data, edges="edges"))


def _node(graph: ThreatGraph, kind: str, name: str, **more: Any) -> str:
    graph.add_node(f"{kind}:{name}", kind=kind, name=name, **more)
    return f"{kind}:{name}"


def _edge(graph: ThreatGraph, start: tuple[str, str], end: tuple[str, str]) -> dict[str, Any]:
    ends = _node(graph, *start), _node(graph, *end)
    if not graph.has_edge(*ends):
        graph.add_edge(*ends, status="untried", layer=None, tries=0, trials=[])
    return graph.edges[ends]


def _cite(edge: dict[str, Any], status: str, attempt: Attempt, layer: str | None = None) -> None:
    edge["tries"] += 1
    if STATUSES.index(status) >= STATUSES.index(edge["status"]):
        kept = edge["trials"] if status == edge["status"] else []
        edge.update(status=status, layer=layer, trials=[*kept, attempt.trial][-_MOST_CITED:])
