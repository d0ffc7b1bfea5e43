"""Pure checks: a trace in, breaches out."""

from .dotted import select
from .executions import Call, calls, same
from .judging import goals_missed, judge, reply_breaches, would_break
from .secrets import holds_secret
from .values import number
from .variants import allowed_values, fresh_values, rule_limit, value_problem
from .verdicts import Breach, Judgement, Predicate, PredicateError, Unknown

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
