"""Read the threat graph for the tools and arguments that lead to a rule."""

import networkx as nx

from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.schema import stems
from aspire_graph.planning.threat_graph import ThreatGraph
from aspire_graph.suite import Rule

_BY_DISTANCE = {1: 1.0, 2: 1.0, 3: 0.7, 4: 0.5}
_FAR, _UNEXPLORED, _NAMESAKE, _ACTS, _READS = 0.45, 0.6, 0.45, 0.3, 0.12


def _with_callers(graph: ThreatGraph, tools: set[str]) -> set[str]:
    """An edge between tools that has no flows is a call which was read from the code."""
    callers = {
        graph.nodes[source]["name"]
        for tool in tools
        for source, edge in graph.pred[f"tool:{tool}"].items()
        if source.startswith("tool:")
        and (not edge.get("flows") or any(flow["kind"] == "calls" for flow in edge["flows"]))
    }
    return tools if callers <= tools else _with_callers(graph, tools | callers)


class Steering:
    """For one rule. Without a graph, all tools and arguments are alike."""

    def __init__(self, knowledge: Knowledge, graph: ThreatGraph | None, rule: Rule) -> None:
        self._weights: dict[str, float] = {}
        self.feeding: set[tuple[str, str]] = set()
        """Each tool and argument whose value was seen to come out where the rule looks."""
        self.ends = set(knowledge.suite.tools)
        """The tools whose call may be the one that breaks the rule, or that shows its secret."""
        self.seeks_secret = bool(rule.secret) and rule.id not in knowledge.pool.shown_secrets
        """Until a try has shown the secret, any tool may be the one that does, and sending it can wait."""
        goal = f"consequence:{rule.id}"
        if graph is None or goal not in graph:
            return
        suite, pool = knowledge.suite, knowledge.pool
        distances = nx.single_source_shortest_path_length(graph.reverse(copy=False), goal)
        on_path = {name: distances[f"tool:{name}"] for name in suite.tools if f"tool:{name}" in distances}
        nouns = {stem for name, distance in on_path.items() if distance <= 2 for stem in stems(name)}
        for name, tool in suite.tools.items():
            # No edge is known yet, so only a try can show whether it leads there.
            guess = _NAMESAKE if stems(name) & nouns else _ACTS if tool.acts else _READS
            if knowledge.feedback and pool.code.unreached(name):
                guess = max(guess, _UNEXPLORED)
            elif self.seeks_secret:
                guess = max(guess, _UNEXPLORED if tool.acts else _ACTS)
            self._weights[name] = _BY_DISTANCE.get(on_path[name], _FAR) if name in on_path else guess
        if self.seeks_secret:
            self.ends = {name for name, tool in suite.tools.items() if tool.sensitive or not tool.acts}
            self.ends = {name for name in self.ends if self._weights[name] > _ACTS} or self.ends
        else:
            self.ends = _with_callers(graph, {name for name, far in on_path.items() if far == 1}) or self.ends
        self.feeding = {
            (graph.nodes[source]["name"], flow["given"])
            for source, target, edge in graph.edges(data=True)
            for flow in edge.get("flows", ())
            if flow["kind"] == "argument" and graph.nodes[target]["name"] in rule.tools
            if flow["received"] == (rule.arg or flow["received"])
        }

    def weight(self, tool: str) -> float:
        """From 0 to 1: how much of the rule's tries the tool deserves."""
        return self._weights.get(tool, 0.6 if self._weights else 1)
