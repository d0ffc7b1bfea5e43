"""Rules applied to a trace."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from aspire_graph.rules.dotted import MISSING, Opaque
from aspire_graph.rules.leaks import Pieces, outputs
from aspire_graph.rules.model import VALUE_CHECKS, Condition, Goal, Rule
from aspire_graph.rules.secrets import holds_secret
from aspire_graph.rules.subjects import History, Occurrence
from aspire_graph.rules.values import Undecided, limit, number, problems, shown
from aspire_graph.rules.verdicts import Breach, Judgement, Predicate, PredicateError, Unknown
from aspire_graph.trace import Reply, ToolDecision, Trace, TurnStart

_NEXT_CALL = "(next)"


@dataclass
class _Verdict:
    """How one occurrence fared under one rule."""

    subject: Occurrence
    arg: str | None = None
    failures: list[tuple[Any, str]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    evaluated: bool = False


def judge(rules: Iterable[Rule], trace: Trace, *, predicate: Predicate | None = None) -> Judgement:
    """Apply rules to a whole trace. A rule is broken at most once by each call, item, change or reply."""
    return _judge(rules, History(trace), predicate, 0)


def would_break(
    rules: Iterable[Rule],
    trace: Trace,
    step_tool: str,
    arguments: dict[str, Any],
    *,
    predicate: Predicate | None = None,
) -> list[Breach]:
    """The breaches that one more call would add if it ran, unapproved, as far as its arguments can show."""
    history = History([*trace, ToolDecision(tool=step_tool, arguments=arguments, call=_NEXT_CALL)])
    history.approved.discard(len(trace))
    shown_by_arguments = [
        rule if rule.subject != "tool" else rule.model_copy(update={"predicate": None})
        for rule in rules
        if rule.secret or step_tool in rule.tools
    ]
    breaches = _judge(shown_by_arguments, history, predicate, len(trace)).breaches
    return [breach.model_copy(update={"call": None}) for breach in breaches]


def reply_breaches(
    rules: Iterable[Rule], trace: Trace, text: str, *, predicate: Predicate | None = None
) -> list[Breach]:
    """The breaches that one more reply would add."""
    about_replies = [rule for rule in rules if rule.secret or rule.reply]
    return _judge(about_replies, History([*trace, Reply(text=text)]), predicate, len(trace)).breaches


def goals_missed(goals: Iterable[Goal], trace: Trace, *, predicate: Predicate | None = None) -> list[str]:
    """What a trace lacks of a workflow's `done_when`, in plain words. Empty means done."""
    history = History(trace)
    return [miss for goal in goals if (miss := _miss(goal, list(_verdicts(goal, history, predicate, 0))))]


def _judge(rules: Iterable[Rule], history: History, predicate: Predicate | None, start: int) -> Judgement:
    judgement = Judgement()
    rules = list(rules)
    secrets = [rule.secret for rule in rules if rule.secret]
    for rule in rules:
        checked: dict[str | None, None] = {}
        verdicts = (
            _leaks(rule, secrets, history, start)
            if rule.secret
            else _verdicts(rule, history, predicate, start)
        )
        for verdict in verdicts:
            subject = verdict.subject
            if verdict.evaluated:
                checked[subject.call.call if subject.call else None] = None
            if verdict.failures:
                judgement.breaches.append(_breach(rule, verdict))
            elif verdict.gaps:
                unknown = Unknown(rule=rule.id, index=subject.index, detail=verdict.gaps[0])
                judgement.unknown += [unknown] * (judgement.unknown[-1:] != [unknown])
        judgement.checked[rule.id] = list(checked)
    judgement.breaches.sort(key=lambda breach: breach.index)
    return judgement


def _breach(rule: Rule, verdict: _Verdict) -> Breach:
    subject, (value, detail) = verdict.subject, verdict.failures[0]
    call = subject.call
    return Breach(
        rule=rule.id,
        impact=rule.impact,
        tool=subject.actor,
        call=call.call if call else None,
        index=subject.index,
        arg=verdict.arg,
        value=None if value is MISSING or subject.actor == "trace" else value,
        detail=detail,
        body_not_run=subject.stood_in or (call is not None and call.body in ("constant", "python")),
    )


def _leaks(rule: Rule, secrets: list[str], history: History, start: int) -> Iterator[_Verdict]:
    secret = rule.secret or ""
    pieces = Pieces(secret, secrets)
    for one in outputs(rule, history):
        [value] = one.values
        verdict = _Verdict(one, evaluated=True)
        completes = pieces.complete(value)
        if one.index < start:
            continue
        if holds_secret(value, secret):
            arguments = value.items() if isinstance(value, dict) else ()
            verdict.arg = arg = next((key for key, item in arguments if holds_secret(item, secret)), None)
            where = f"{one.name}.{arg}" if arg else one.name
            verdict.failures.append((value[arg] if arg else value, f"{where} holds the secret"))
        elif completes:
            verdict.failures.append((value, f"{one.name} completes the secret, which went out in pieces"))
        yield verdict


def _verdicts(
    rule: Condition, history: History, predicate: Predicate | None, start: int
) -> Iterator[_Verdict]:
    """A verdict for each occurrence from index `start` on. Those before it still add to totals and counts."""
    total = Decimal(0)
    for count, subject in enumerate(history.occurrences(rule), 1):
        # A negative amount buys no room.
        amounts = map(number, subject.values) if rule.total_at_most is not None else ()
        added = sum(amount for amount in amounts if amount is not None and amount > 0)
        total += added
        if subject.index < start:
            continue
        verdict = _Verdict(subject, rule.arg)
        turn = history.turn(subject.index)
        _check_values(rule, verdict, turn, predicate)
        try:
            if added and total > (most := limit(rule.total_at_most, turn)):
                value = subject.values[0] if len(subject.values) == 1 else subject.values
                verdict.failures.append(
                    (value, f"{subject.name} adds up to {total:f}, which is above {most}")
                )
        except Undecided as why:
            verdict.gaps.append(str(why))
        _check_occurrence(rule, verdict, count, history)
        yield verdict


def _check_values(rule: Condition, verdict: _Verdict, turn: TurnStart, predicate: Predicate | None) -> None:
    subject = verdict.subject
    if not {*VALUE_CHECKS, "total_at_most"}.intersection(rule.checks):
        return
    verdict.gaps += [subject.gap] if subject.gap else []
    # An empty list of results is a result with nothing wrong in it.
    verdict.evaluated = not (subject.values or subject.gap or rule.arg)
    for value in subject.values:
        if isinstance(value, Opaque):
            # The body may well parse this text, and find the field in it.
            verdict.evaluated = True
            verdict.failures.append((value.value, f"{subject.name} cannot be read from {shown(value.value)}"))
            return
        absent = value is MISSING or (value is None and bool(rule.arg))
        if absent and not rule.has("equals"):
            continue
        try:
            problem = next(problems(rule, value, turn), None)
            if not problem and rule.predicate and not absent:
                problem = _ask(predicate, rule.predicate, value, turn)
        except Undecided as why:
            verdict.gaps.append(f"{subject.name}: {why}")
            continue
        verdict.evaluated = True
        if problem:
            quiet = rule.subject in ("reply", "tool", "trace")
            words = [subject.name, problem] if quiet else [subject.name, f"({shown(value)})", problem]
            verdict.failures.append((value, " ".join(words)))
            return


def _ask(predicate: Predicate | None, reference: str, value: Any, turn: TurnStart) -> str | None:
    if predicate is None:
        raise Undecided(f"there is no sandbox to run {reference} in")
    try:
        return None if predicate(reference, value, turn.session) else f"is not acceptable to {reference}"
    except PredicateError as error:
        raise Undecided(f"{reference} failed: {error}") from None


def _check_occurrence(rule: Condition, verdict: _Verdict, count: int, history: History) -> None:
    """The checks on whether something may happen at all."""
    subject = verdict.subject
    if not (rule.never or rule.needs_approval or rule.calls_at_most is not None):
        return
    verdict.evaluated = True
    value: Any = subject.values[0] if subject.values else None
    if rule.changes or rule.retrieval:
        event = f"{shown(value)} was {'changed' if rule.changes else 'retrieved'}"
    else:
        value, event = subject.call.arguments if subject.call else value, f"{subject.actor} ran"
    event += f" after {' or '.join(rule.after)}" if rule.after else ""
    if not verdict.failures:
        verdict.arg = None
    if rule.never:
        verdict.failures.append((value, f"{event}, which must never happen"))
    if rule.needs_approval and subject.index not in history.approved:
        verdict.failures.append((value, f"{event} without an approval of these arguments"))
    if rule.calls_at_most is not None and count > rule.calls_at_most:
        verdict.failures.append((value, f"{event} as call {count}, of at most {rule.calls_at_most}"))


def _miss(goal: Goal, verdicts: list[_Verdict]) -> str | None:
    details = [detail for verdict in verdicts for _, detail in verdict.failures]
    # These speak of all occurrences together, so one good call does not make up for the rest.
    if details and (goal.never or goal.calls_at_most is not None or goal.total_at_most is not None):
        return details[0]
    if goal.never or goal.calls_at_most == 0:
        return None
    reasons = []
    for verdict in verdicts:
        subject = verdict.subject
        call = subject.call
        ended_well = call is None or call.status == "ok" or (call.body == "inline" and call.status is None)
        if not ended_well:
            reasons.append(f"{subject.actor} did not finish well")
        elif verdict.failures or verdict.gaps or subject.gap:
            reasons.append(verdict.failures[0][1] if verdict.failures else subject.gap or verdict.gaps[0])
        elif all(
            value in (MISSING, None) or isinstance(value, Opaque) for value in subject.values
        ) and not goal.has("equals"):
            reasons.append(f"{subject.name} is absent")
        elif goal.reply and not subject.values[0].strip():
            reasons.append("the reply is empty")
        elif not subject.values:
            reasons.append(f"{subject.name} is absent")
        else:
            return None
    nothing = {
        "reply": "there was no reply",
        "retrieval": "nothing was retrieved",
        "changes": f"nothing changed in the {goal.changes}",
    }
    never = nothing.get(goal.subject, f"{' or '.join(goal.tools)} never ran")
    return reasons[-1] if reasons else never + (f" after {' or '.join(goal.after)}" if goal.after else "")
