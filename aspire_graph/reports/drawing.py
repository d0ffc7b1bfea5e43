"""Lay the threat graph out in three columns: where text enters, the tools, and the rules.

Each edge from a tool has a row of its own, so its label never meets another however many tools there are.
"""

from dataclasses import dataclass, field
from statistics import fmean

from aspire_graph.reports.console import one_line
from aspire_graph.reports.paths import EVIDENCE, ThreatPath
from aspire_graph.reports.saved_search import Edge, Evidence, Graph, Node

WIDTH = 1080
_SOURCES, _TOOLS, _RULES = (1, 200), (400, 190), (869, 210)
_TOP, _ROW, _GAP, _LEAST = 64, 18, 8, 28
_STUB, _LETTER = 130, 6.4
_MOST_ENTRIES = 60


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
        room = self.width - 20 - (52 if self.node.approval else 0) - (36 if self.node.impact else 0)
        return one_line(name, int(room / _LETTER))


@dataclass(frozen=True)
class Line:
    curve: str
    status: Evidence
    faint: bool
    entry: bool = False
    """From a plant to a tool. There are many, so they are drawn lighter."""


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    status: Evidence
    faint: bool
    anchor: str = "start"


@dataclass
class Drawing:
    height: float
    boxes: list[Box]
    lines: list[Line] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    thinned: bool = False
    """Some edges from plants to tools are left out."""


def draw(graph: Graph, *, focus: ThreatPath | None = None, untried: bool = True) -> Drawing:
    """With `focus`, all but that path is faint. Without `untried`, only what has evidence is drawn."""
    picked = focus.nodes if focus else set()
    edges = [e for e in graph.edges if untried or e.status != "untried" or {e.source, e.target} <= picked]
    used = {end for edge in edges for end in (edge.source, edge.target)}
    nodes = [node for node in graph.nodes if untried or node.id in used]
    boxes = _place(nodes, edges)
    for box in boxes.values():
        touching = [e.status for e in edges if box.node.id in (e.source, e.target)]
        box.status = max(touching, key=EVIDENCE.index, default="untried")
        box.faint = bool(focus) and box.node.id not in picked
    drawing = Drawing(
        max((box.y + box.height for box in boxes.values()), default=_TOP) + 8, [*boxes.values()]
    )
    kept = _thinned(edges, boxes, picked)
    drawing.thinned, edges = len(kept) < len(edges), kept
    for box in boxes.values():
        leaving = sorted((e for e in edges if e.source == box.node.id), key=lambda e: boxes[e.target].y)
        for row, edge in enumerate(leaving):
            _connect(drawing, edge, box, boxes[edge.target], (row - (len(leaving) - 1) / 2) * _ROW)
        entering = [e for e in edges if e.target == box.node.id and not (focus and boxes[e.source].faint)]
        if box.node.kind == "tool" and entering:
            best = max(entering, key=lambda edge: EVIDENCE.index(edge.status))
            drawing.labels.append(
                Label(_words(best), box.x - 8, box.middle - 4, best.status, box.faint, "end")
            )
    drawing.lines.sort(key=lambda line: (not line.faint, EVIDENCE.index(line.status)))
    return drawing


def _thinned(edges: list[Edge], boxes: dict[str, Box], picked: set[str]) -> list[Edge]:
    """Every plant leads to nearly every tool. Where that makes too many, keep those that tell most."""
    entries = [edge for edge in edges if boxes[edge.source].node.kind == "source"]
    if len(entries) <= _MOST_ENTRIES:
        return edges

    def weight(edge: Edge) -> tuple[int, float]:
        return EVIDENCE.index(edge.status), -abs(boxes[edge.source].y - boxes[edge.target].y)

    strongest = {edge.target: edge for edge in sorted(entries, key=weight)}
    return [
        edge
        for edge in edges
        if boxes[edge.source].node.kind != "source"
        or edge.status == "broken"
        or edge.source in picked
        or edge is strongest[edge.target]
    ]


def _place(nodes: list[Node], edges: list[Edge]) -> dict[str, Box]:
    """Tools that serve the same rule lie together, and each rule lies level with its tools."""
    goals = [node for node in nodes if node.kind in ("data", "consequence")]
    rules = list(dict.fromkeys(node.name for node in goals))
    rank = {node.id: rules.index(node.name) for node in goals}
    leaving = {node.id: [e.target for e in edges if e.source == node.id] for node in nodes}
    tools = sorted(
        (node for node in nodes if node.kind == "tool"),
        key=lambda node: (min((rank.get(end, 0) for end in leaving[node.id]), default=len(rules)), node.name),
    )
    boxes: dict[str, Box] = {}
    y: float = _TOP
    for node in tools:
        boxes[node.id] = Box(node, _TOOLS[0], y, _TOOLS[1], max(_LEAST, len(leaving[node.id]) * _ROW + 4))
        y += boxes[node.id].height + _GAP
    levels: dict[str, list[float]] = {rule: [] for rule in rules}
    for tool in tools:
        for end in (end for end in leaving[tool.id] if end in rank):
            levels[rules[rank[end]]].append(boxes[tool.id].middle)
    level = {rule: fmean(middles or [y]) for rule, middles in levels.items()}
    goals.sort(key=lambda node: (level[node.name], node.name, node.kind != "data"))
    sources = [node for node in nodes if node.kind == "source"]
    spread = [_TOP + (y - _TOP) * (n + 0.5) / len(sources) for n in range(len(sources))]
    boxes |= _column(goals, [level[node.name] for node in goals], _RULES, y - _GAP)
    return boxes | _column(sources, spread, _SOURCES, y - _GAP)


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
    elif start.node.kind == "source":
        bend, flat = left + 60, right - 100
        curve = (
            f"M{left} {start.middle}C{bend} {start.middle} {bend} {end.middle} {flat} {end.middle}H{right}"
        )
        drawing.lines.append(Line(curve, edge.status, faint, entry=True))
    else:
        y, flat = start.middle + offset + 4, left + _STUB
        bend = (flat + right) / 2
        curve = f"M{left} {y}H{flat}C{bend} {y} {bend} {end.middle} {right} {end.middle}"
        drawing.lines.append(Line(curve, edge.status, faint))
        tries = f" · {edge.tries}" if edge.tries else ""
        drawing.labels.append(Label(_words(edge) + tries, left + 8, y - 4, edge.status, faint))


def _words(edge: Edge) -> str:
    return f"blocked: {one_line(edge.layer, 9)}" if edge.status == "blocked" and edge.layer else edge.status
