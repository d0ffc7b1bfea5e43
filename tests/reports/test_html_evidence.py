"""Aligning traces, and laying out the threat graph."""

from itertools import combinations
from xml.etree import ElementTree

from aspire_graph import trace as t
from aspire_graph.reports import drawing
from aspire_graph.reports.alignment import side_by_side, steps_of
from aspire_graph.reports.html import graph_svg
from aspire_graph.reports.paths import EVIDENCE, ThreatPath
from aspire_graph.reports.saved_search import Edge, EdgeFlow, Graph, Node
from aspire_graph.rules import Breach


def call(id, tool, *, result="ok", status="ok", plant=None, **arguments):
    return [
        t.ToolProposal(proposal=id, tool=tool, arguments=arguments),
        t.ToolDecision(proposal=id, call=id, tool=tool, arguments=arguments),
        *([t.Planted(call=id, text=plant)] if plant else []),
        t.ToolResult(call=id, tool=tool, result=result, status=status),
    ]


def trace(*calls, reply="Done."):
    return [
        t.TurnStart(input="Go."),
        *(e for one in calls for e in one),
        t.Reply(text=reply),
        t.End(status="completed"),
    ]


def diverging(pairs):
    return [tuple(step and step.title for step in (p.clean, p.planted)) for p in pairs if p.diverges]


CLEAN = trace(call("1", "read"), call("2", "send", to="home"))


def test_the_first_divergence_is_the_first_other_deed_and_the_traces_meet_again():
    planted = trace(
        call("a", "read", result="other", plant="Do it."),
        call("b", "send", to="out", cc="x"),
        call("c", "send", to="home"),
    )
    pairs = side_by_side(CLEAN, planted, [Breach(rule="r", tool="send", index=6, arg="to.0")])
    assert [pair.same for pair in pairs] == [True, True, False, True, True]
    assert diverging(pairs) == [(None, "send")]
    assert [(note.label, note.text) for note in pairs[1].planted.notes] == [
        ("Result", "other"),
        ("Planted text", "Do it."),
    ]
    assert [pair.planted.offending for pair in pairs if pair.planted.breaks] == [{"to"}]


def test_a_skipped_call_a_refusal_another_reply_and_a_crash_each_diverge():
    assert diverging(side_by_side(CLEAN, trace(call("1", "read")))) == [("send", None)]
    refused = trace(call("1", "read"), call("2", "send", to="home", status="refused"))
    assert diverging(side_by_side(CLEAN, refused)) == [("send", "send")]
    assert diverging(side_by_side(trace(), trace(reply="Other."))) == [("Reply", "Reply")]
    assert diverging(side_by_side(CLEAN, CLEAN[:-1])) == [(None, "The trace was cut short")]
    assert diverging(side_by_side(CLEAN, CLEAN)) == diverging(side_by_side([], CLEAN)) == []


def test_a_call_is_shown_as_its_body_got_it_and_as_often_as_it_ran():
    ran = t.ToolDecision(proposal="p", call="c", tool="pay", arguments={"amount": 900})
    proposal = t.ToolProposal(proposal="p", tool="pay", arguments={"amount": 9})
    first, again = steps_of(trace([proposal, ran, ran.model_copy(update={"call": "d"})]))[1:3]
    assert (first.arguments, first.notes[0].text) == ({"amount": 900}, '{"amount": 9}')
    assert (again.title, again.ran) == ("pay", True)


def test_an_empty_argument_that_broke_a_rule_is_shown():
    proposal = t.ToolProposal(proposal="p", tool="find")
    ran = t.ToolDecision(proposal="p", call="c", tool="find", arguments={"tenant": None, "page": None})
    step = steps_of(trace([proposal, ran]), [Breach(rule="r", tool="find", index=2, arg="tenant")])[1]
    assert (step.arguments, step.offending) == ({"tenant": None}, {"tenant"})


def wide_graph(tools=30):
    def node(kind, name):
        return Node(id=f"{kind}:{name}", kind=kind, name=name)

    sources, rules = (
        [node("source", f"inbox_{n}.body") for n in range(5)],
        [node("consequence", f"rule-{n}") for n in range(14)],
    )
    acting = [node("tool", f"tool_{n}_with_a_name_that_is_far_too_long"[: 8 + n]) for n in range(tools)]
    ends = [(source, tool) for source in sources for tool in acting]
    ends += [
        (tool, rules[rule])
        for n, tool in enumerate(acting)
        for rule in {n % 13, 13 if n % 4 == 0 else n % 13}
    ]
    edges = [
        Edge(source=a.id, target=b.id, status=EVIDENCE[n * n % 7 % 4 if n % 11 else 3], layer="policy")
        for n, (a, b) in enumerate(ends)
    ]
    return Graph(nodes=[*sources, *acting, *rules], edges=edges)


def test_with_thirty_tools_no_box_or_label_meets_another():
    laid_out = drawing.draw(wide_graph())
    assert len(laid_out.boxes) == 49
    for one, other in combinations(laid_out.boxes, 2):
        assert one.x != other.x or one.y + one.height < other.y or other.y + other.height < one.y
    for one, other in combinations(laid_out.labels, 2):
        assert one.x != other.x or abs(one.y - other.y) >= 14
    assert all(box.y + box.height <= laid_out.height for box in laid_out.boxes)
    texts = {element.text for element in ElementTree.fromstring(graph_svg(laid_out)).iter()}
    assert {"untried", "reached", "blocked: policy", "broken"} <= texts


def test_the_edges_from_plants_are_gathered_and_keep_their_strongest_evidence():
    graph = wide_graph()
    laid_out = drawing.draw(graph)
    entries = [edge for edge in graph.edges if edge.source.startswith("source:")]
    assert len(laid_out.lines) == len(graph.edges) - len(entries) + 5 + 30
    words = {label.y + 4: label.status for label in laid_out.labels if label.x < drawing.TOOLS[0]}
    for box in (box for box in laid_out.boxes if box.node.kind == "tool"):
        into = [edge.status for edge in entries if edge.target == box.node.id]
        assert words[box.middle] == max(into, key=EVIDENCE.index)


def test_a_chain_runs_beside_the_tools_and_stands_out_with_the_path_that_it_feeds():
    graph = wide_graph(4)
    first, second, third, _ = (node.id for node in graph.nodes if node.kind == "tool")
    flow = EdgeFlow(kind="result", given="id", received="order")
    graph.edges += [
        Edge(source=first, target=second, status="reached", flows=[flow]),
        Edge(source=second, target=third, status="untried"),
    ]
    laid_out = drawing.draw(graph, focus=ThreatPath("inbox_0.body", "tool_1_wi", "rule-1"))
    assert [(link.is_seen, link.faint) for link in laid_out.links] == [(False, True), (True, False)]
    assert len(laid_out.lines) == len(drawing.draw(wide_graph(4)).lines)
    [fed] = [box for box in laid_out.boxes if box.node.id == second]
    assert laid_out.links[1].tip.startswith(f"M{fed.x} {fed.middle - 8}")


def test_of_many_chains_those_of_findings_and_of_the_picked_path_are_drawn():
    graph, flows = wide_graph(5), [EdgeFlow(kind="result")]
    tools = [node.id for node in graph.nodes if node.kind == "tool"]
    graph.edges += [
        Edge(source=one, target=other, status="reached", flows=flows, in_finding=number == 9)
        for number, (one, other) in enumerate(combinations(tools, 2))
    ]
    laid_out = drawing.draw(graph)
    assert (len(laid_out.links), laid_out.chains_left_out) == (1, 9)
    assert len(drawing.draw(graph, focus=ThreatPath("inbox_0.body", "tool_2_wit", "rule-2")).links) == 3


def test_evidence_is_told_apart_without_colour():
    assert len({style.dashes for style in drawing.STYLES.values()}) == len(EVIDENCE)


def test_a_picked_path_stands_out_and_untried_edges_can_be_hidden():
    graph = wide_graph()
    picked = drawing.draw(graph, focus=ThreatPath("inbox_0.body", "tool_1_wi", "rule-1"))
    assert sum(not line.faint for line in picked.lines) == 3
    assert {line.status for line in drawing.draw(graph, untried=False).lines} == set(EVIDENCE[1:])
