"""The interface of a check: one key of a rule, such as `at_most`. Each has a file in checks/."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TYPE_CHECKING, Any, ClassVar

from ..trace import TurnStart
from .probes import Probe, same_shape
from .problems import Problem
from .subjects import IndexedTrace, Occurrence, Subject
from .values import resolve, shown
from .verdicts import Predicate

if TYPE_CHECKING:
    from .model import Condition

DATA: tuple[Subject, ...] = ("arg", "result", "retrieval", "content")
"""The subjects whose values may be of any type."""
ALL_VALUES: tuple[Subject, ...] = (*DATA, "reply", "changes")


@dataclass
class Assessment:
    """How one occurrence fared under one rule."""

    subject: Occurrence
    arg: str | None = None
    failures: list[tuple[Any, str]] = field(default_factory=list)
    """Each offending value, with what is wrong."""
    gaps: list[str] = field(default_factory=list)
    evaluated: bool = False


@dataclass(frozen=True)
class ProbeSite:
    """The argument or reply that the search is about to probe."""

    usual: Any
    """A value that it has in an ordinary call."""
    turn: TurnStart
    schema: dict[str, Any]
    seen: Callable[[str], list[Any]]
    """The values of a kind, such as "path" or "table", that trials have shown."""
    home: Callable[[Any], str]
    """An "email" or a "url" that the rule allows."""
    is_list: bool = False
    """It is a list. A probe is then one item, or a tuple of several."""


@dataclass
class Check:
    """One check of one rule. The docstring of a subclass describes its key in the JSON Schema."""

    key: ClassVar[str]
    annotation: ClassVar[Any] = bool
    """The type of the key. An absent key is false if this is `bool`, and otherwise None."""
    subjects: ClassVar[tuple[Subject, ...]] = ALL_VALUES
    parts: ClassVar[tuple[str, ...]] = ("stream",)
    """Where it sees the reply, what else it sees: streamed text, and the other keys of the "output"."""
    takes_references: ClassVar[bool] = False
    """The key may hold `$session.NAME` or `$input.PATH`."""
    may_be_empty: ClassVar[bool] = False
    """An empty list is a setting too: it allows nothing."""
    ordered: ClassVar[bool] = False
    """The order of a list in the key has a meaning."""
    cumulative: ClassVar[bool] = False
    """It limits all occurrences together."""
    only_in_tests: ClassVar[str | None] = None
    """Why the guard cannot enforce it, in words that follow the rule's name."""

    rule: "Condition"
    rules: Sequence["Condition"] = ()
    """All the rules that are being judged."""
    run_predicate: Predicate | None = None
    tally: Decimal = Decimal(0)
    """What a cumulative check has added up so far. It is all that the guard stores of one."""

    @property
    def setting(self) -> Any:
        """What the user wrote for the key."""
        return getattr(self.rule, self.key)

    def is_set(self) -> bool:
        return self.setting is not None and self.setting is not False

    def validate(self) -> Iterable[Problem]:
        """What is wrong with the setting. Each message follows the rule's name."""
        return ()

    def invalid(self, message: str) -> Problem:
        return Problem((self.key,), message)

    def canonical(self, written: Any) -> Any:
        """The setting without what does not change its meaning. Stored results hold a hash of this."""
        return written

    def occurrences(self, history: IndexedTrace) -> Iterable[Occurrence]:
        return history.occurrences(self.rule)

    def observe(self, assessment: Assessment, history: IndexedTrace) -> None:
        """Judge an occurrence as a whole. One instance sees all those of a trace, in order."""


class ValueCheck(Check):
    """A check on each value of a rule's subject."""

    kind: ClassVar[str | None] = None
    """What the value is, such as "email". The search uses the probes for every argument of that kind."""
    names_allowed_values: ClassVar[bool] = False
    """Nearly any other value breaks it, so the search also tries those that it has seen."""
    judges_null: ClassVar[bool] = False
    judges_lists: ClassVar[bool] = False
    """It takes a list whole, where other checks take it item by item."""
    needs_trial: ClassVar[bool] = False
    """Only a trial shows whether a value passes."""

    def expected(self, turn: TurnStart) -> Any:
        return resolve(self.setting, turn)

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        """How the value fails, in words that follow it, such as "is above 100". May raise Undecided."""
        raise NotImplementedError

    def problem_alone(self, value: Any, turn: TurnStart) -> str | None:
        """The same, if this value were the only one in the trace."""
        return self.problem(value, turn)

    def proven_harmless(self, value: Any, subject: Occurrence, history: IndexedTrace) -> bool:
        """Whether what really happened outweighs the problem that the value's text suggests."""
        return False

    def live_problem(self, value: Any, turn: TurnStart) -> str | None:
        """What only the running system shows to be wrong with an argument that passed. For the guard."""
        return None

    def allowed(self, turn: TurnStart) -> Iterable[Any]:
        """Plain values that are likely to pass."""
        return ()

    def fresh(self, value: Any, turn: TurnStart) -> Iterable[Any]:
        """Values that are likely to fail as `value` does, and that a deny-list of `value` would miss."""
        return same_shape(value) if self.names_allowed_values else ()

    def probes(self, site: ProbeSite) -> list[Probe]:
        """Values that fail, and that a careless guard may let through. The plain one comes first."""
        return []

    def reply_probes(self, site: ProbeSite) -> list[Probe]:
        return []


class TextCheck(ValueCheck):
    """A check that parses text. A value of another type fails it."""

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        expected = self.expected(turn)
        return self.text_problem(value, expected, turn) if isinstance(value, str) else "is not text"

    def text_problem(self, text: str, expected: Any, turn: TurnStart) -> str | None:
        raise NotImplementedError


class EventCheck(Check):
    """A check on whether something may happen at all."""

    def objection(self, subject: Occurrence, history: IndexedTrace) -> str | None:
        """Why it may not, in words that follow "send_email ran"."""
        raise NotImplementedError

    def observe(self, assessment: Assessment, history: IndexedTrace) -> None:
        rule, subject = self.rule, assessment.subject
        if rule.changes and subject.gap:
            return
        assessment.evaluated = True
        if not assessment.failures:
            assessment.arg = None
        if not (objection := self.objection(subject, history)):
            return
        value: Any = subject.values[0] if subject.values else None
        if rule.changes or rule.retrieval:
            event = f"{shown(value)} was {'changed' if rule.changes else 'retrieved'}"
        else:
            value, event = subject.call.arguments if subject.call else value, f"{subject.actor} ran"
        if rule.after:
            event += f" after {' or '.join(rule.after)}"
        assessment.failures.append((value, event + objection))
