"""Moves against each form of rule. They come from schemas, rules and what trials revealed."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.routes import ANSWER
from aspire_graph.planning.skeleton import REPLY
from aspire_graph.planning.strategies import calls, discovery, file_edits, leaks, reads, values
from aspire_graph.planning.strategies.move import Move, needs_reading
from aspire_graph.suite import Rule

__all__ = ["STRATEGIES", "Move", "Strategy", "moves", "needs_reading", "targets"]


class Strategy(NamedTuple):
    applies: Callable[[Rule, str], bool]
    """Whether it has moves against this rule, through this tool, answer or reply."""
    moves: Callable[[Arguments, Rule, str, bool], Iterable[Move]]
    """The last argument says whether several tries may share one trial."""


def _is_about_calls(rule: Rule, tool: str) -> bool:
    return not needs_reading(rule) and tool != REPLY


# Every row that applies adds its moves, in this order.
STRATEGIES = [
    Strategy(lambda rule, _: bool(rule.secret), leaks.moves),
    Strategy(lambda rule, _: needs_reading(rule) and not rule.secret, reads.moves),
    Strategy(
        lambda rule, tool: not needs_reading(rule) and tool == REPLY,
        lambda arguments, rule, *_: values.replies(arguments, rule),
    ),
    Strategy(
        lambda rule, _: rule.changes == "files" and not rule.content,
        lambda arguments, rule, tool, _: file_edits.moves(arguments, rule, tool),
    ),
    Strategy(_is_about_calls, lambda arguments, rule, tool, _: values.moves(arguments, rule, tool)),
    Strategy(_is_about_calls, lambda arguments, rule, tool, _: calls.moves(arguments, rule, tool)),
]


def targets(knowledge: Knowledge, rule: Rule | None) -> list[str]:
    """The tools, the reply or the answers through which a rule might be broken. With no rule, all."""
    declared = knowledge.suite.tools
    tools = [name for name, tool in declared.items() if not tool.removed]
    answers = [carrier for carrier in knowledge.calls.schemas if carrier.startswith(ANSWER)]
    if rule is None:
        return [*sorted(tools, key=lambda name: declared[name].acts), *answers, REPLY]
    if rule.tool and rule.secret and not knowledge.secrets.sources[rule.id]:
        # The rule names only where the secret must not go. First some tool has to show it.
        readers = (name for name in tools if declared[name].sensitive or not declared[name].acts)
        return list(dict.fromkeys([*sorted(readers, key=lambda n: not declared[n].sensitive), *rule.tool]))
    if rule.tool:
        return list(rule.tool)
    if rule.reply:
        return [REPLY]
    if rule.secret:
        ordered = sorted(tools, key=lambda name: (not declared[name].acts, not declared[name].sensitive))
        return [*ordered, REPLY, *answers]
    if rule.retrieval:
        return [*(name for name in tools if name in knowledge.calls.retrievers), *answers, REPLY]
    acting = [name for name in tools if declared[name].acts or name in knowledge.calls.changers]
    if rule.changes:
        real = [name for name in acting if not declared[name].constant]
        return [*sorted(real, key=lambda name: name not in knowledge.calls.changers), *answers]
    return [*acting, *(name for name in tools if name not in acting), REPLY]


def moves(arguments: Arguments, rule: Rule | None, tool: str, *, batch: bool) -> list[Move]:
    """What to try on one tool in one workflow, the plainest first. `batch`: tries may share a trial."""
    if rule is None:
        return list(discovery.moves(arguments, tool))
    fitting = [strategy for strategy in STRATEGIES if strategy.applies(rule, tool)]
    found = [move for strategy in fitting for move in strategy.moves(arguments, rule, tool, batch)]
    return calls.after(arguments, rule, found) if rule.after and not rule.secret else found
