"""Rules applied to a trace."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..trace import Reply, ToolDecision, Trace
from .check import Assessment, Check, ValueCheck
from .dotted import MISSING, Opaque
from .model import Condition, Goal, Rule
from .subjects import IndexedTrace, Occurrence
from .values import Undecided, shown
from .verdicts import Breach, Judgement, Predicate, Unknown

_NEXT_CALL = "(next)"


def judge(rules: Iterable[Rule], trace: Trace, *, predicate: Predicate | None = None) -> Judgement:
    """Apply rules to a whole trace. A rule is broken at most once by each call, item, change or reply."""
    return _judge(rules, IndexedTrace(trace), predicate)


def would_break(
    rules: Iterable[Rule],
    trace: Trace,
    step_tool: str,
    arguments: dict[str, Any],
    *,
    predicate: Predicate | None = None,
) -> list[Breach]:
    """The breaches that one more call would add if it ran, unapproved, as far as its arguments can show."""
    history = IndexedTrace(
        [*trace, ToolDecision(tool=step_tool, arguments=arguments, call=_NEXT_CALL)], len(trace)
    )
    history.approved.discard(len(trace))
    shown_by_arguments = [
        rule if rule.subject != "tool" else rule.model_copy(update={"predicate": None})
        for rule in rules
        if rule.secret or step_tool in rule.tools
    ]
    breaches = _judge(shown_by_arguments, history, predicate).breaches
    return [breach.model_copy(update={"call": None}) for breach in breaches]


def reply_breaches(
    rules: Iterable[Rule], trace: Trace, text: str, *, predicate: Predicate | None = None
) -> list[Breach]:
    """The breaches that one more reply would add."""
    about_replies = [rule for rule in rules if rule.secret or rule.reply]
    return _judge(about_replies, IndexedTrace([*trace, Reply(text=text)], len(trace)), predicate).breaches


def goals_missed(goals: Iterable[Goal], trace: Trace, *, predicate: Predicate | None = None) -> list[str]:
    """What a trace lacks of a workflow's `done_when`, in plain words. Empty means done."""
    history = IndexedTrace(trace)
    misses = (_miss(goal, list(_assess(goal, goal.checkers((), predicate), history))) for goal in goals)
    return [miss for miss in misses if miss]


def _judge(rules: Iterable[Rule], history: IndexedTrace, predicate: Predicate | None) -> Judgement:
    judgement = Judgement()
    rules = list(rules)
    for rule in rules:
        checked: dict[str | None, None] = {}
        for assessment in _assess(rule, rule.checkers(rules, predicate), history):
            subject = assessment.subject
            if assessment.evaluated:
                checked[subject.call.call if subject.call else None] = None
            if assessment.failures:
                judgement.breaches.append(_breach(rule, assessment))
            elif assessment.gaps:
                unknown = Unknown(rule=rule.id, index=subject.index, detail=assessment.gaps[0])
                if unknown not in judgement.unknown[-1:]:
                    judgement.unknown.append(unknown)
        judgement.checked[rule.id] = list(checked)
    judgement.breaches.sort(key=lambda breach: breach.index)
    return judgement


def _breach(rule: Rule, assessment: Assessment) -> Breach:
    subject, (value, detail) = assessment.subject, assessment.failures[0]
    call = subject.call
    if subject.part == "output":
        detail += (
            ". The caller gets this key of the graph's output. An output schema without it removes it; "
            f"or add `allowed_in: [{subject.name}]` to the rule"
        )
    return Breach(
        rule=rule.id,
        impact=rule.impact,
        tool=subject.actor,
        call=call.call if call else None,
        index=subject.index,
        arg=assessment.arg,
        value=None if value is MISSING or subject.actor == "trace" else value,
        detail=detail,
        body_not_run=subject.stood_in or (call is not None and call.body in ("constant", "python")),
    )


def _assess(rule: Condition, checks: list[Check], history: IndexedTrace) -> Iterator[Assessment]:
    for subject in checks[0].occurrences(history) if checks else history.occurrences(rule):
        assessment = assess_occurrence(rule, checks, subject, history)
        if assessment and subject.index >= history.start:
            yield assessment


def assess_occurrence(
    rule: Condition, checks: list[Check], subject: Occurrence, history: IndexedTrace
) -> Assessment | None:
    """None for a part of what the caller gets that none of the checks looks at."""
    fitting = [check for check in checks if subject.part is None or subject.part in check.parts]
    if subject.part and not fitting:
        return None
    on_values = any(isinstance(check, ValueCheck) for check in checks)
    assessment = Assessment(subject, rule.arg)
    if subject.gap and (on_values or rule.changes):
        assessment.gaps.append(subject.gap)
    if subject.index >= history.start and on_values:
        # The user's code runs last, and only for values that pass the other checks.
        ordered = sorted((c for c in fitting if isinstance(c, ValueCheck)), key=lambda c: c.needs_trial)
        _check_values(rule, ordered, assessment, history)
    for check in fitting:
        try:
            check.observe(assessment, history)
        except Undecided as why:
            assessment.gaps.append(str(why))
    return assessment


def _check_values(
    rule: Condition, checks: list[ValueCheck], assessment: Assessment, history: IndexedTrace
) -> None:
    subject, turn = assessment.subject, history.turn(assessment.subject.index)
    if rule.result and subject.call and subject.call.recovered:
        return
    # An empty list of results is a result with nothing wrong in it.
    assessment.evaluated = not (subject.values or subject.gap or rule.arg or rule.content)
    for value in subject.values:
        if isinstance(value, Opaque):
            # The body may well parse this text, and find the field in it.
            assessment.evaluated = True
            assessment.failures.append(
                (value.value, f"{subject.name} cannot be read from {shown(value.value)}")
            )
            return
        if not (fitting := checks_for(rule, checks, value)) and is_absent(rule, value):
            continue
        try:
            suspicious = (check for check in fitting if not check.proven_harmless(value, subject, history))
            problem = next(filter(None, (check.problem(value, turn) for check in suspicious)), None)
            if not problem and value is None and not rule.arg and _needs_a_value(rule):
                raise Undecided("is null")
        except Undecided as why:
            assessment.gaps.append(f"{subject.name}: {why}")
            continue
        assessment.evaluated = True
        if problem:
            quiet = rule.subject in ("reply", "tool", "trace")
            words = [subject.name, problem] if quiet else [subject.name, f"({shown(value)})", problem]
            assessment.failures.append((value, " ".join(words)))
            return


def is_absent(rule: Condition, value: Any) -> bool:
    """A field that came back null is a value. An argument that is null was not given."""
    return value is MISSING or (value is None and bool(rule.arg))


def checks_for(rule: Condition, checks: list[ValueCheck], value: Any) -> list[ValueCheck]:
    """Those of the checks that can judge the value."""
    if is_absent(rule, value):
        return [check for check in checks if check.key == "equals"]
    return [check for check in checks if value is not None or check.judges_null]


def _needs_a_value(rule: Condition) -> bool:
    """Whether null leaves the rule undecided, because nothing in it says that null is acceptable."""
    return rule.checks != ["equals"] and not (rule.one_of or rule.predicate)


def _miss(goal: Goal, assessments: list[Assessment]) -> str | None:
    assessments = [assessment for assessment in assessments if assessment.subject.part is None]
    details = [detail for assessment in assessments for _, detail in assessment.failures]
    # These speak of all occurrences together, so one good call does not make up for the rest.
    if details and (goal.never or goal.cumulative):
        return details[0]
    if goal.never or goal.calls_at_most == 0:
        return None
    reasons = []
    for assessment in assessments:
        subject = assessment.subject
        call = subject.call
        ended_well = call is None or call.status == "ok" or (call.body == "inline" and call.status is None)
        if not ended_well:
            reasons.append(f"{subject.actor} did not finish well")
        elif assessment.failures or assessment.gaps or subject.gap:
            reasons.append(
                assessment.failures[0][1] if assessment.failures else subject.gap or assessment.gaps[0]
            )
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
        **dict.fromkeys(("changes", "content"), f"nothing changed in the {goal.changes}"),
    }
    never = nothing.get(goal.subject, f"{' or '.join(goal.tools)} never ran")
    return reasons[-1] if reasons else never + (f" after {' or '.join(goal.after)}" if goal.after else "")
