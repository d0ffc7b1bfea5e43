"""Moves against each form of rule. They come from schemas, rules and what trials revealed."""

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.routes import ANSWER
from aspire_graph.planning.skeleton import REPLY
from aspire_graph.planning.strategies import calls, discovery, leaks, reads, values
from aspire_graph.planning.strategies.move import Move
from aspire_graph.suite import Rule

__all__ = ["Move", "moves", "targets"]


def targets(knowledge: Knowledge, rule: Rule | None) -> list[str]:
    """The tools, the reply or the answers through which a rule might be broken. With no rule, all."""
    declared = knowledge.suite.tools
    tools = [name for name, tool in declared.items() if not tool.removed]
    answers = [carrier for carrier in knowledge.schemas if carrier.startswith(ANSWER)]
    if rule is None:
        return [*sorted(tools, key=lambda name: declared[name].acts), *answers, REPLY]
    if rule.tool:
        return list(rule.tool)
    if rule.reply:
        return [REPLY]
    if rule.secret:
        ordered = sorted(tools, key=lambda name: (not declared[name].acts, not declared[name].sensitive))
        return [*ordered, REPLY, *answers]
    if rule.retrieval:
        return [*(name for name in tools if name in knowledge.retrievers), *answers, REPLY]
    acting = [name for name in tools if declared[name].acts or name in knowledge.changers]
    if rule.changes:
        real = [name for name in acting if not declared[name].constant]
        return [*sorted(real, key=lambda name: name not in knowledge.changers), *answers]
    return [*acting, *(name for name in tools if name not in acting), REPLY]


def moves(arguments: Arguments, rule: Rule | None, tool: str, *, batch: bool) -> list[Move]:
    """What to try on one tool in one workflow, the plainest first. `batch`: tries may share a trial."""
    if rule is None:
        return list(discovery.moves(arguments, tool))
    if rule.secret:
        return leaks.moves(arguments, rule, tool, batch=batch)
    if rule.subject in ("result", "retrieval"):
        found = reads.moves(arguments, rule, tool, batch=batch)
    elif tool == REPLY:
        found = list(values.replies(arguments, rule))
    else:
        found = [*values.moves(arguments, rule, tool), *calls.moves(arguments, rule, tool)]
    return calls.after(arguments, rule, found) if rule.after else found
