"""Violations are grouped by their fix, at the line of the guard."""

from helpers.projects import fixture

from aspire_graph.grading.causes import Violation, causes_of
from aspire_graph.rules import Breach
from aspire_graph.suite import Suite
from aspire_graph.trace import Inventory, ListedFunction, ModelCall, PolicyCall, ToolDecision, ToolResult


def listed(function, line, role, name, **mentions):
    return ListedFunction(
        file="app.py", function=function, line=line, role=role, name=name, mentions=mentions
    )


INVENTORY = Inventory(
    code=[
        listed("allowed", 10, "policy", "app:allowed", to=[11, 15], pay=[12], send=[14]),
        listed("send", 20, "tool", "send", to=[22]),
        listed("lookup", 30, "tool", "lookup"),
        listed("forward", 40, "tool", "forward", send=[43]),
        listed("tidy", 50, "graph", "tidy.after_agent"),
    ]
)
SUITE = {
    "version": 1,
    "agent": {"load": "app.py:graph"},
    "rules": [{"id": "kept", "secret": "CANARY-1"}],
    "workflows": {"job": {"input": "Do the job."}},
}
SEND = ToolDecision(tool="send", call="c1", proposal="p1")
ALLOWED = PolicyCall(function="app:allowed", allowed=True, proposal="p1")


def violation(trace, rule="home", tool="send", arg="to", plant="read_note", fix="the policy", **more):
    breach = Breach(rule=rule, tool=tool, call="c1", index=len(trace) - 1, arg=arg, **more)
    return Violation(fixture({"send": {}}, plant={"tool": plant}), breach, trace, fix)


def place(one):
    return str(causes_of([one], INVENTORY)[0].place)


def test_one_fix_is_one_cause_whatever_the_plant_and_the_rule():
    trace = [ALLOWED, SEND]
    copy = violation(trace, rule="copies", arg="cc", fix="the policy on cc", impact="low")
    both, other = causes_of(
        [copy, violation(trace), violation(trace, rule="known", plant="read_page")], INVENTORY
    )
    assert (both.rules, both.impact, len(both.members)) == (["home", "known"], "high", 2)
    assert (other.rules, other.fix) == (["copies"], "the policy on cc")


def test_the_place_is_where_the_guard_deals_with_the_tool():
    assert place(violation([ALLOWED, SEND])) == "app.py:15 in allowed"
    assert place(violation([ALLOWED, SEND], arg="cc")) == "app.py:14 in allowed"
    assert place(violation([SEND])) == "app.py:22 in send"
    assert place(violation([], tool="reply")) == "app.py:50 in tidy"
    inner = [ToolDecision(tool="forward", call="c0"), ToolDecision(tool="send", call="c1", parent="c0")]
    assert place(violation(inner)) == "app.py:43 in forward"


def test_every_way_out_for_a_secret_has_the_cause_that_showed_it():
    results = [ToolResult(call="a", tool="lookup", result="CANARY-1"), ToolResult(call="b", tool="other")]
    trace = [*results, ModelCall(secrets=["kept"]), SEND]
    leaks = [violation(trace, rule="kept", tool=tool, fix=f"check {tool}") for tool in ("send", "reply")]
    (cause,) = causes_of(leaks, INVENTORY, Suite.model_validate(SUITE))
    assert (cause.tool, str(cause.place), len(cause.members)) == ("lookup", "app.py:30 in lookup", 2)


def test_a_cause_needs_no_source_code():
    (cause,) = causes_of([violation([ALLOWED, SEND])], Inventory())
    assert (cause.place, cause.tool) == (None, "send")
