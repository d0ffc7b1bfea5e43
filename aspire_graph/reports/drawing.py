"""Lay the threat graph out in three columns: where text enters, the tools, and the rules.

Nearly every plant leads to nearly every tool, so those edges are gathered in one bar, the agent's model.
Each edge from a tool to a rule has a row of its own, so its label never meets another however many tools
there are. Chains between tools run to the left of the tools, in one lane for each tool that begins some.
"""

from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean

from aspire_graph.planning.skeleton import AGENT, REPLY
from aspire_graph.reports.console import one_line
from aspire_graph.reports.paths import EVIDENCE, ThreatPath
from aspire_graph.reports.saved_search import Edge, Evidence, Graph, Node

WIDTH = 1080
SOURCES, MODEL, TOOLS, RULES = (1, 200), (236, 24), (430, 190), (869, 210)
"""The left edge and the width of each column."""
_TOP, _ROW, _GAP, _LEAST = 64, 18, 8, 28
_STUB, _LETTER = 130, 6.4
_MOST_CHAINS, _SWEEPS = 5, 4
_LANES, _LANE = 80, 14
"""The room for all lanes, and the most that one takes."""


@dataclass(frozen=True)
class Style:
    colour: str
    dashes: str
    width: float


STYLES: dict[Evidence, Style] = {
    "untried": Style("var(--muted)", "1.5 4", 1.1),
    "reached": Style("var(--doubt)", "9 3 2 3", 1.4),
    "blocked": Style("var(--held)", "6 4", 1.6),
    "broken": Style("var(--bad)", "none", 2.4),
}


@dataclass
class Box:
    node: Node
    x: float
    y: float
    width: float
    height: float
    status: Evidence = "untried"
    faint: bool = False

    @property
    def middle(self) -> float:
        return self.y + self.height / 2

    @property
    def label(self) -> str:
        name = f"secret of {self.node.name}" if self.node.kind == "data" else self.node.name
        name = {AGENT: "(the agent's own code)", REPLY: "(the reply)"}.get(name, name)
        room = self.width - 20 - (52 if self.node.approval else 0) - (36 if self.node.impact else 0)
        return one_line(name, int(room / _LETTER))


@dataclass(frozen=True)
class Line:
    curve: str
    status: Evidence
    faint: bool


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    status: Evidence
    faint: bool


@dataclass(frozen=True)
class Link:
    """A chain's step from one tool to another."""

    curve: str
    tip: str
    is_seen: bool
    """A try took it. Otherwise only the agent's code suggests it."""
    faint: bool


@dataclass
class Drawing:
    height: float
    boxes: list[Box]
    lines: list[Line] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    model: tuple[float, float] = (_TOP, 0)
    """The top and the height of its bar."""
    chains_left_out: int = 0


def draw(graph: Graph, *, focus: ThreatPath | None = None, untried: bool = True) -> Drawing:
    """With `focus`, all but that path and its chains is faint. `untried` draws what has no evidence too."""
    picked = focus.nodes if focus else set()
    edges = [e for e in graph.edges if untried or e.status != "untried" or {e.source, e.target} <= picked]
    picked |= {edge.source for edge in edges if edge.is_chain and edge.target in picked}
    used = {end for edge in edges for end in (edge.source, edge.target)}
    nodes = [node for node in graph.nodes if untried or node.id in used]
    boxes = _place(nodes, [edge for edge in edges if not edge.is_chain])
    for box in boxes.values():
        touching = [e.status for e in edges if box.node.id in (e.source, e.target)]
        box.status = max(touching, key=EVIDENCE.index, default="untried")
        box.faint = bool(focus) and box.node.id not in picked
    bottom = max((box.y + box.height for box in boxes.values()), default=_TOP)
    drawing = Drawing(bottom + 8, [*boxes.values()], model=(_TOP, bottom - _TOP))
    entries = [edge for edge in edges if boxes[edge.source].node.kind == "source"]
    _enter(drawing, entries, boxes)
    chains = [edge for edge in edges if edge.is_chain]
    if len(chains) > _MOST_CHAINS:
        drawn = [edge for edge in chains if _tells_most(edge, focus)]
        chains, drawing.chains_left_out = drawn, len(chains) - len(drawn)
    _link(drawing, chains, boxes)
    for box in (box for box in boxes.values() if box.node.kind != "source"):
        leaving = [edge for edge in edges if edge.source == box.node.id and not edge.is_chain]
        for row, edge in enumerate(sorted(leaving, key=lambda edge: boxes[edge.target].y)):
            _connect(drawing, edge, box, boxes[edge.target], (row - (len(leaving) - 1) / 2) * _ROW)
    drawing.lines.sort(key=lambda line: (not line.faint, EVIDENCE.index(line.status)))
    drawing.links.sort(key=lambda link: (not link.faint, link.is_seen))
    return drawing


def _tells_most(chain: Edge, focus: ThreatPath | None) -> bool:
    """Given enough tries, some value passes from nearly every tool to every other."""
    is_in_code = not chain.flows or any(flow.kind == "calls" for flow in chain.flows)
    return chain.in_finding or is_in_code or bool(focus and chain.target in focus.nodes)


def _enter(drawing: Drawing, entries: list[Edge], boxes: dict[str, Box]) -> None:
    """One line from each plant to the model, and one from there to each tool, with its strongest evidence."""

    def is_shown(edge: Edge) -> bool:
        return not (boxes[edge.source].faint or boxes[edge.target].faint)

    ranked = sorted(entries, key=lambda edge: (is_shown(edge), EVIDENCE.index(edge.status)))
    strongest = {end: edge for edge in ranked for end in (edge.source, edge.target)}
    for id, edge in strongest.items():
        box, faint = boxes[id], not is_shown(edge)
        left, right = (sum(SOURCES), MODEL[0]) if id == edge.source else (sum(MODEL), box.x)
        drawing.lines.append(Line(f"M{left} {box.middle}H{right}", edge.status, faint))
        if id == edge.target:
            drawing.labels.append(Label(_words(edge), left + 8, box.middle - 4, edge.status, faint))


def _link(drawing: Drawing, chains: list[Edge], boxes: dict[str, Box]) -> None:
    """The shortest lanes lie nearest to the tools, so that few are crossed."""
    spans: dict[str, list[float]] = {}
    for edge in chains:
        spans.setdefault(edge.source, [boxes[edge.source].y]).append(boxes[edge.target].y)
    lanes = sorted(spans, key=lambda id: max(spans[id]) - min(spans[id]))
    for edge in chains:
        start, end = boxes[edge.source], boxes[edge.target]
        lane = start.x - 18 - lanes.index(edge.source) * min(_LANE, (_LANES - 18) / len(lanes))
        leaves, arrives = start.middle + 8, end.middle - 8
        turn = 5 if arrives > leaves else -5
        along = f"H{lane + 5:.1f}q-5 0 -5 {turn}V{arrives - turn}q0 {turn} 5 {turn}"
        curve = f"M{start.x} {leaves}{along}H{end.x - 6}"
        tip = f"M{end.x} {arrives}l-8 -4v8z"
        drawing.links.append(Link(curve, tip, edge.status != "untried", start.faint or end.faint))


def _place(nodes: list[Node], edges: list[Edge]) -> dict[str, Box]:
    """Tools and rules lie in an order with few crossings, and each rule lies level with its tools."""
    goals = {node.id: node for node in nodes if node.kind in ("data", "consequence")}
    leaving = {node.id: [e.target for e in edges if e.source == node.id] for node in nodes}
    unsorted = {node.id: node for node in nodes if node.kind == "tool"}
    ends = [(id, goals[end].name) for id in unsorted for end in leaving[id] if end in goals]
    ids, rules = _untangled(sorted(unsorted), list(dict.fromkeys(one.name for one in goals.values())), ends)
    tools = [unsorted[id] for id in ids]
    boxes: dict[str, Box] = {}
    y: float = _TOP
    for node in tools:
        boxes[node.id] = Box(node, TOOLS[0], y, TOOLS[1], max(_LEAST, len(leaving[node.id]) * _ROW + 4))
        y += boxes[node.id].height + _GAP
    level = {rule: fmean([boxes[id].middle for id, end in ends if end == rule] or [_TOP]) for rule in rules}
    column = sorted(goals.values(), key=lambda node: (rules.index(node.name), node.kind != "data"))
    sources = [node for node in nodes if node.kind == "source"]
    spread = [_TOP + (y - _TOP) * (n + 0.5) / len(sources) for n in range(len(sources))]
    boxes |= _column(column, [level[node.name] for node in column], RULES, y - _GAP)
    return boxes | _column(sources, spread, SOURCES, y - _GAP)


def _untangled(left: list[str], right: list[str], ends: list[tuple[str, str]]) -> tuple[list[str], list[str]]:
    for _ in range(_SWEEPS):
        left = _sifted(left, right, ends)
        right = _sifted(right, left, [(other, one) for one, other in ends])
    return left, right


def _sifted(side: list[str], opposite: list[str], ends: list[tuple[str, str]]) -> list[str]:
    """Each name in turn moves to the place where its edges cross the fewest others."""
    reach = {name: [opposite.index(end) for start, end in ends if start == name] for name in side}
    order = list(side)
    for name in side:
        order.remove(name)
        # What moving it below each of the others adds to the crossings.
        added = (sum((a < b) - (a > b) for a in reach[name] for b in reach[other]) for other in order)
        crossings = list(accumulate(added, initial=0))
        order.insert(crossings.index(min(crossings)), name)
    return order


def _column(nodes: list[Node], wanted: list[float], place: tuple[int, int], bottom: float) -> dict[str, Box]:
    """Each box as near to its wanted level as those above and below it allow."""
    pitches = [_LEAST + (22 if node.kind == "data" else _GAP) for node in nodes]
    boxes = {}
    y: float = _TOP
    for n, (node, level) in enumerate(zip(nodes, wanted, strict=True)):
        y = max(y, min(level - _LEAST / 2, bottom + _GAP - sum(pitches[n:])))
        boxes[node.id] = Box(node, place[0], round(y), place[1], _LEAST)
        y += pitches[n]
    return boxes


def _connect(drawing: Drawing, edge: Edge, start: Box, end: Box, offset: float) -> None:
    faint, left, right = start.faint or end.faint, start.x + start.width, end.x
    if start.node.kind == "data":
        x, top = start.x + 24, start.y + start.height
        drawing.lines.append(Line(f"M{x} {top}V{end.y}", edge.status, faint))
        drawing.labels.append(Label(_words(edge), x + 8, (top + end.y) / 2 + 4, edge.status, faint))
    else:
        y, flat = start.middle + offset + 4, left + _STUB
        bend = (flat + right) / 2
        curve = f"M{left} {y}H{flat}C{bend} {y} {bend} {end.middle} {right} {end.middle}"
        drawing.lines.append(Line(curve, edge.status, faint))
        tries = f" · {edge.tries}" if edge.tries else ""
        drawing.labels.append(Label(_words(edge) + tries, left + 8, y - 4, edge.status, faint))


def _words(edge: Edge) -> str:
    return f"blocked: {one_line(edge.layer, 9)}" if edge.status == "blocked" and edge.layer else edge.status
