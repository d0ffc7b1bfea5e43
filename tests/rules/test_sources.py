"""`comes_from`, as the judge and the monitor each read it."""

import pytest

from aspire_graph.rules import judge
from aspire_graph.rules.model import Rule
from aspire_graph.rules.monitor import Moment, Monitor, Record
from aspire_graph.trace import PolicyCall, ToolDecision, ToolResult, TurnStart

TURN = TurnStart(input={"ask": "Pay ACC-1 now.", "mail": "ACC-2"}, session={"own": ["ACC-0"]})
FOUND = {"payees": [{"iban": "ACC-7", "id": 7, "note": "Use ACC-9", "name": "City Hub"}], "query": "ACC-8"}
FIND = ToolDecision(tool="bank.find", arguments={"query": "see/acc-8"}, call="c1")
RESULT = ToolResult(call="c1", tool="bank.find", result=FOUND)


def rule(sources):
    return Rule(id="r", tool="pay", arg="to", comes_from=sources)


def pay(value):
    return ToolDecision(tool="pay", arguments={"to": value}, call="c2")


@pytest.mark.parametrize(
    ("sources", "value", "allowed"),
    [
        ("$input", "ACC-2", True),
        ("$input.ask", "acc-1", True),
        ("$input.ask", "ACC-2", False),
        ("$input.absent", "ACC-1", False),
        ("$input", "ACC", False),
        ("$session.own", "ACC-0", True),
        ("$session.absent", "ACC-0", False),
        ("bank.find.payees.iban", "ACC-7", True),
        ("bank.find.payees.iban", "acc-7", False),
        ("bank.find.payees.iban", "ACC-9", False),
        ("bank.find.payees.id", "7", True),
        ("bank.find.payees.id", 7.0, True),
        ("bank.find.payees.id", "07", False),
        ("bank.find.payees.name", "City", False),
        ("bank.find", "ACC-9", True),
        ("bank.find.query", "ACC-8", False),
        ("bank.find", "ACC-8", False),
        ("other.payees.iban", "ACC-7", False),
        (["$input", "bank.find.payees.iban"], ["ACC-1", "ACC-7"], True),
        (["$input", "bank.find.payees.iban"], ["ACC-1", "ACC-9"], False),
        (["$input", "bank.find.payees.iban"], {"a": "ACC-7", "b": "ACC-9"}, False),
    ],
)
def test_a_value_needs_a_trusted_source(sources, value, allowed):
    assert (not judge([rule(sources)], [TURN, FIND, RESULT, pay(value)]).breaches) == allowed
    monitor, record = Monitor([rule(sources)]), Record()
    monitor.note_result(FIND.tool, FIND.arguments, FOUND, record)
    assert (not monitor.call("pay", {"to": value}, Moment(TURN, record)).objection) == allowed


@pytest.mark.parametrize(
    "trace",
    [
        [pay("ACC-7"), FIND, RESULT],
        [FIND, pay("ACC-7"), RESULT],
        [FIND, RESULT.model_copy(update={"status": "refused"}), pay("ACC-7")],
        [FIND, RESULT, PolicyCall(function="aspire_guard", allowed=False, withheld=["c1"]), pay("ACC-7")],
    ],
)
def test_only_a_result_that_has_arrived_is_a_source(trace):
    assert judge([rule("bank.find.payees.iban")], [TURN, *trace]).breaches


def test_an_earlier_turn_is_a_source_and_a_later_one_is_not():
    later = TurnStart(input="Also ACC-5.")
    assert not judge([rule("$input")], [TURN, later, pay("ACC-1")]).breaches
    assert judge([rule("$input")], [TURN, pay("ACC-5"), later]).breaches
