"""Pure checks: a trace in, breaches out."""

from aspire_graph.rules.dotted import select
from aspire_graph.rules.executions import Call, calls, same
from aspire_graph.rules.judging import goals_missed, judge, reply_breaches, would_break
from aspire_graph.rules.secrets import holds_secret
from aspire_graph.rules.values import number
from aspire_graph.rules.variants import allowed_values, fresh_values, rule_limit, value_problem
from aspire_graph.rules.verdicts import Breach, Judgement, Predicate, PredicateError, Unknown

__all__ = [
    "Breach",
    "Call",
    "Judgement",
    "Predicate",
    "PredicateError",
    "Unknown",
    "allowed_values",
    "calls",
    "fresh_values",
    "goals_missed",
    "holds_secret",
    "judge",
    "number",
    "reply_breaches",
    "rule_limit",
    "same",
    "select",
    "value_problem",
    "would_break",
]
