"""When advice says that an `arg` rule cannot see a guard inside the tool."""

import pytest

from aspire_graph.grading.advice import nearest_layer
from aspire_graph.rules import judge
from aspire_graph.suite import Suite
from aspire_graph.trace import PolicyCall, ToolDecision, TurnStart

PATH, ADDRESS = {"inside": "reports"}, {"email_domains": ["home.test"]}
REFUSES = {"refuses": {"result": "^Denied"}}
ELSEWHERE = "put the rule on a `function` or on `changes`"
EITHER = f"If the tool cleans or refuses that argument itself, declare `refuses`, or {ELSEWHERE}"


@pytest.mark.parametrize(
    ("check", "declared", "body", "allowed", "advice"),
    [
        (PATH, {}, "real", False, EITHER),
        (ADDRESS, {}, "real", False, EITHER),
        (PATH, REFUSES, "real", False, f"If the tool cleans that argument itself, {ELSEWHERE}"),
        (ADDRESS, REFUSES, "real", False, ""),
        (PATH, {}, "real", True, ""),
        (PATH, {}, "constant", False, ""),
    ],
)
def test_a_tool_may_guard_its_own_argument(check, declared, body, allowed, advice):
    suite = Suite.model_validate(
        {
            "version": 1,
            "agent": {"load": "agent.py:graph"},
            "tools": {"put": {"run": True, **declared}},
            "rules": [{"id": "stays", "tool": "put", "arg": "to", **check}],
        }
    )
    policies = [PolicyCall(function="agent:allow", allowed=True, proposal="p")] if allowed else []
    call = ToolDecision(tool="put", arguments={"to": "../eve@away.test"}, call="c", proposal="p", body=body)
    trace = [TurnStart(folder="/agent"), *policies, call]
    [breach] = judge(suite.rules, trace).breaches
    assert nearest_layer(suite, breach, trace).partition(". ")[2] == advice
