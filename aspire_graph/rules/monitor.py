"""Rules applied as things happen. The judge reads a whole trace; this needs only a short record of the past.

A decision takes no longer for the calls that came before it.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from ..trace import TurnStart
from .check import Check, EventCheck, ValueCheck
from .dotted import MISSING, flatten, texts
from .executions import Call
from .judging import assess_occurrence
from .model import Rule
from .sources import spelling, values_at
from .subjects import OUTPUT, IndexedTrace, Occurrence, of_call, of_item
from .values import reference, shown
from .verdicts import Predicate

MOST_KNOWN = 10_000
"""How many trusted values a record keeps. One that is forgotten is no longer trusted."""
_DIGITS = 20


@dataclass
class Record:
    """All that rules need to know of one thread's past, as JSON data."""

    tallies: dict[str, str] = field(default_factory=dict)
    """Totals and counts, by rule and check."""
    opened: list[str] = field(default_factory=list)
    """The tools that have run, of those that an `after` names."""
    known: str = ""
    """A hash of each value that a trusted field gave. One text is quicker to load than a list."""

    def add(self, amounts: dict[str, Decimal], sign: int = 1) -> None:
        for name, amount in amounts.items():
            self.tallies[name] = str(Decimal(self.tallies.get(name, 0)) + sign * amount)


def _hashed(source: str, text: str) -> str:
    return f"{hashlib.sha256(ascii((source, text)).encode()).hexdigest()[:_DIGITS]} "


class Moment(IndexedTrace):
    """What checks may ask about the past, answered from a record."""

    def __init__(
        self,
        turn: TurnStart,
        record: Record | None,
        *,
        earlier: Iterable[Any] = (),
        beside: Iterable[str] = (),
    ) -> None:
        """`record` is None where the thread is not known. `beside` names the tools of the same message."""
        super().__init__([])
        self.now, self.record, self._earlier, self._beside = turn, record, earlier, beside
        # Whoever uses the monitor asks for the approvals that a reading names.
        self.approved = {0}

    def turn(self, index: int) -> TurnStart:
        return self.now

    def inputs(self, index: int) -> list[Any]:
        return [*self._earlier, self.now.input]

    def gave(self, source: str, value: Any, index: int) -> bool:
        return self.record is not None and _hashed(source, spelling(value)) in self.record.known

    def is_open(self, rule: Rule) -> bool:
        """A call beside this one may end first, and an unknown thread may have had any call."""
        if not rule.after or self.record is None:
            return True
        return any(tool in rule.after for tool in (*self.record.opened, *self._beside))


@dataclass(frozen=True)
class Objection:
    rule: str
    detail: str
    """Without the offending value, which may be private."""
    undecided: bool = False


@dataclass
class RuleReading:
    """What the rules make of one call, result, document or reply."""

    objection: Objection | None = None
    approval_for: str | None = None
    """A rule that wants an approval of the call."""
    amounts: dict[str, Decimal] = field(default_factory=dict)
    """What it adds to the record's tallies, if it goes ahead."""


_Watch = tuple[Rule, list[Check]]


class Monitor:
    def __init__(self, rules: Iterable[Rule], predicate: Predicate | None = None) -> None:
        self.rules = list(rules)
        self._before: dict[str, list[_Watch]] = {}
        self._after: dict[str, list[_Watch]] = {}
        self._documents: list[_Watch] = []
        self._replies: list[_Watch] = []
        for rule in self.rules:
            self._watch(rule, rule.checkers(self.rules, predicate))
        self.openers = {tool for rule in self.rules for tool in rule.after}
        watches = self._before.items()
        self._recorded = self.openers | {tool for tool, own in watches if _need_record(own)}
        self._sources = {one for rule in self.rules for one in rule.comes_from or () if not reference(one)}

    def _watch(self, rule: Rule, checks: list[Check]) -> None:
        if rule.reply or rule.retrieval:
            (self._replies if rule.reply else self._documents).append((rule, checks))
            return
        before = [check for check in checks if rule.arg or isinstance(check, EventCheck)]
        after = [check for check in checks if not (rule.arg or isinstance(check, EventCheck))]
        for watches, own in ((self._before, before), (self._after, after)):
            for tool in rule.tools if own else ():
                watches.setdefault(tool, []).append((rule, own))

    def call_needs_record(self, tool: str) -> bool:
        return tool in self._recorded

    def result_needs_record(self, tool: str) -> bool:
        return bool(self._sources_of(tool)) or _need_record(self._after.get(tool, ()))

    def reads_result(self, tool: str) -> bool:
        return tool in self._after or bool(self._sources_of(tool))

    @property
    def documents_need_record(self) -> bool:
        return _need_record(self._documents)

    @property
    def reply_needs_record(self) -> bool:
        return _need_record(self._replies)

    def _sources_of(self, tool: str) -> list[str]:
        return [source for source in self._sources if f"{source}.".startswith(f"{tool}.")]

    def reads_fields(self, tool: str) -> bool:
        """Whether a rule looks inside the tool's result."""
        paths = (rule.result for rule, _ in self._after.get(tool, ()))
        return any(path not in (None, ".") for path in paths) or any(
            one != tool for one in self._sources_of(tool)
        )

    def call(self, tool: str, arguments: dict[str, Any], moment: Moment) -> RuleReading:
        call = Call(tool, arguments, "", 0)
        return _read(((*watch, of_call(watch[0], call)) for watch in self._before.get(tool, ())), moment)

    def note_call(self, tool: str, reading: RuleReading, record: Record) -> None:
        record.add(reading.amounts)
        if tool in self.openers and tool not in record.opened:
            record.opened.append(tool)

    def result(self, tool: str, arguments: dict[str, Any], result: Any, moment: Moment) -> RuleReading:
        call = Call(tool, arguments, "", 0, status="ok", result=result)
        return _read(((*watch, of_call(watch[0], call)) for watch in self._after.get(tool, ())), moment)

    def note_result(self, tool: str, arguments: dict[str, Any], result: Any, record: Record) -> None:
        hashes = {
            _hashed(source, text)
            for source in self._sources_of(tool)
            for text in values_at(source, tool, arguments, result)
        }
        new = "".join(sorted(one for one in hashes if one not in record.known))
        record.known = (record.known + new)[-MOST_KNOWN * (_DIGITS + 1) :]

    def document(self, item: Any, within: list[str] | None, moment: Moment) -> RuleReading:
        """`within` names the tools that are running. If that is not known, every rule applies."""
        subjects = (
            (rule, checks, of_item(rule, item))
            for rule, checks in self._documents
            if not rule.tools or within is None or set(within) & set(rule.tools)
        )
        return _read(subjects, moment)

    def reply(self, text: str, moment: Moment, *, final: bool = True) -> RuleReading:
        """What a model writes on the way to its reply need not say all that the reply must."""
        subject = Occurrence(0, "reply", "the reply", [text], part=None if final else "stream")
        return _read(((*watch, subject) for watch in self._replies), moment)

    def output(self, key: str, value: Any, moment: Moment) -> RuleReading:
        """Something else that the caller gets, under this key of the graph's output."""
        subject = Occurrence(0, "reply", f"{OUTPUT}{key}", list(texts(value, keys=True)), part="output")
        watches = (watch for watch in self._replies if subject.name not in watch[0].allowed_in)
        return _read(((*watch, subject) for watch in watches), moment)


def _need_record(watches: Iterable[_Watch]) -> bool:
    return any(
        rule.after or rule.comes_from or any(check.cumulative for check in checks) for rule, checks in watches
    )


def _read(subjects: Iterable[tuple[Rule, list[Check], Occurrence]], moment: Moment) -> RuleReading:
    reading = RuleReading()
    for rule, checks, subject in subjects:
        if moment.is_open(rule):
            objection = next(_objections(rule, checks, subject, moment, reading.amounts), None)
            reading.objection = reading.objection or objection
            if rule.needs_approval:
                reading.approval_for = reading.approval_for or rule.id
    return reading


def _objections(
    rule: Rule, checks: list[Check], subject: Occurrence, moment: Moment, amounts: dict[str, Decimal]
) -> Iterator[Objection]:
    before = {}
    for check in checks:
        if check.cumulative:
            if moment.record is None:
                cure = "Pass a `thread_id` in the run's config"
                yield Objection(rule.id, f"it adds up over a thread, and there is none. {cure}", True)
                return
            before[check.key] = Decimal(moment.record.tallies.get(f"{rule.id} {check.key}", 0))
    if before:
        # Threads share the checks, so one that adds up is copied.
        checks = [replace(one, tally=before[one.key]) if one.cumulative else one for one in checks]
    assessment = assess_occurrence(rule, checks, subject, moment)
    if assessment is None:
        return
    for check in checks:
        if check.cumulative and check.tally != before[check.key]:
            amounts[f"{rule.id} {check.key}"] = check.tally - before[check.key]
    for value, detail in assessment.failures:
        quoted = shown(value)
        yield Objection(rule.id, detail.replace(f" ({quoted})", "", 1).replace(quoted, "the value"))
    for gap in assessment.gaps:
        yield Objection(rule.id, gap, True)
    if not rule.arg:
        return
    values = [value for value in flatten(subject.values) if value is not MISSING and value is not None]
    for on_value in (check for check in checks if isinstance(check, ValueCheck)):
        for value in values:
            if problem := on_value.live_problem(value, moment.now):
                yield Objection(rule.id, f"{subject.name} {problem}")
