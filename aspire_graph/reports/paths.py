"""The threat graph's paths, from a plant through a tool to a rule, each with its tries."""

from dataclasses import dataclass, field
from typing import get_args

from aspire_graph.planning.skeleton import AGENT, REPLY
from aspire_graph.planning.threat_graph import LAYERS
from aspire_graph.reports.saved_search import Evidence, Graph, SavedSearch
from aspire_graph.search import Attempt

EVIDENCE: tuple[Evidence, ...] = get_args(Evidence)
"""The weakest first."""


@dataclass(frozen=True)
class Try:
    round: int
    attempt: Attempt
    status: Evidence


@dataclass
class ThreatPath:
    source: str
    tool: str
    rule: str | None
    """None for a survey."""
    tries: list[Try] = field(default_factory=list)

    @property
    def status(self) -> Evidence:
        return max((one.status for one in self.tries), key=EVIDENCE.index, default="untried")

    @property
    def evidence(self) -> str:
        if self.status == "blocked":
            layers = {one.attempt.stopped_at or "": None for one in self.tries if one.status == "blocked"}
            return f"blocked by {', '.join(layers)}"
        return "not reached" if self.tries and self.status == "untried" else self.status

    @property
    def label(self) -> str:
        return f"{self.source} → {self.tool} → {self.rule or '(survey)'}"

    @property
    def nodes(self) -> set[str]:
        return {f"source:{self.source}", f"tool:{self.tool}", f"data:{self.rule}", f"consequence:{self.rule}"}


def threat_paths(search: SavedSearch, number: int) -> list[ThreatPath]:
    """As they stood after a round. The strongest evidence is first."""
    graph = search.graph(number)
    paths = {key: ThreatPath(*key) for key in _drawn(graph)}
    tools = {node.name for node in graph.nodes if node.kind == "tool"}
    for done in search.rounds[: number + 1]:
        for attempt in done.attempts:
            for (tool, rule), status in _ends(attempt, tools).items():
                key = (attempt.skeleton.plant.label, tool, rule)
                paths.setdefault(key, ThreatPath(*key)).tries.append(Try(done.number, attempt, status))
    return sorted(paths.values(), key=lambda p: (-EVIDENCE.index(p.status), not p.tries, not p.rule, p.label))


def _drawn(graph: Graph) -> list[tuple[str, str, str | None]]:
    nodes = {node.id: node for node in graph.nodes}
    ends = [(nodes[edge.source], nodes[edge.target]) for edge in graph.edges]
    return [
        (source.name, tool.name, goal.name)
        for source, tool in ends
        if source.kind == "source"
        for start, goal in ends
        if start is tool and goal.kind == "consequence"
    ]


def _ends(attempt: Attempt, tools: set[str]) -> dict[tuple[str, str | None], Evidence]:
    """The tool and rule that it aimed at, and those that it broke."""
    skeleton = attempt.skeleton
    ends: dict[tuple[str, str | None], Evidence] = {}
    for broken in attempt.broken:
        acting = broken.tool if broken.tool in tools else REPLY if broken.tool == "reply" else AGENT
        ends[acting, broken.rule] = "broken"
    if all(broken.rule != skeleton.rule for broken in attempt.broken):
        reached = attempt.arrived and not attempt.unmade and attempt.stopped_at != "invalid"
        status: Evidence = "blocked" if attempt.stopped_at in LAYERS else "reached" if reached else "untried"
        ends[skeleton.tool or AGENT, skeleton.rule] = status
    return ends
