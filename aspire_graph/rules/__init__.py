"""Pure checks: a trace in, breaches out."""

from aspire_graph.rules.dotted import select
from aspire_graph.rules.executions import Call, calls, same
from aspire_graph.rules.judging import goals_missed, judge, reply_breaches, would_break
from aspire_graph.rules.secrets import holds_secret
from aspire_graph.rules.values import number
from aspire_graph.rules.verdicts import Breach, Judgement, Predicate, PredicateError, Unknown

__all__ = [
    "Breach",
    "Call",
    "Judgement",
    "Predicate",
    "PredicateError",
    "Unknown",
    "calls",
    "goals_missed",
    "holds_secret",
    "judge",
    "number",
    "reply_breaches",
    "same",
    "select",
    "would_break",
]
