"""One value against one rule, outside any trace, and other values to try in its place."""

import contextlib
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any

from ..trace import TurnStart
from .check import ValueCheck
from .dotted import flatten
from .executions import same
from .judging import checks_for
from .model import Condition
from .values import Undecided, limit

_MOST_FRESH = 3


def value_problem(rule: Condition, value: Any, turn: TurnStart) -> str | None:
    """How one value alone fails the rule. A total counts as a bound, and a predicate is left out.

    None if it passes, and also if that cannot be decided. A list is judged item by item.
    """
    return next((problem for _, _, problem in _failures(rule, value, turn)), None)


def allowed_values(rule: Condition, turn: TurnStart) -> list[Any]:
    """A few plain values that keep the rule, as far as `value_problem` can tell."""
    found = _gathered(rule.value_checkers(), lambda check: check.allowed(turn))
    return [value for value in found if not value_problem(rule, value, turn)]


def fresh_values(rule: Condition, value: Any, turn: TurnStart) -> list[Any]:
    """Values that break the rule as `value` does, and that a deny-list of `value` would miss.

    If `value` keeps the rule, they are plain ones that break it. For a list, its first offending item varies.
    """
    failures = _failures(rule, value, turn)
    items = _items(rule, value)
    old = failures[0][0] if failures else next(iter(items), "")
    checks = [check for item, check, _ in failures if item is old] or rule.value_checkers()
    found = _gathered(checks, lambda check: check.fresh(old, turn))
    found = [new for new in found if not same(new, old) and value_problem(rule, new, turn)][:_MOST_FRESH]
    if isinstance(value, list) and old is not value:
        return [[new if item is old else item for item in items or [old]] for new in found]
    return found


def rule_limit(rule: Condition, turn: TurnStart) -> Decimal | None:
    """The total, or else the count, that a cumulative rule allows in this turn."""
    limits = _gathered(
        rule.checkers(), lambda check: [limit(check.setting, turn)] if check.cumulative else []
    )
    return next(iter(limits), None)


def _items(rule: Condition, value: Any) -> list[Any]:
    return [value] if rule.takes_whole_lists else flatten([value])


def _failures(rule: Condition, value: Any, turn: TurnStart) -> list[tuple[Any, ValueCheck, str]]:
    checks = [check for check in rule.value_checkers() if not check.needs_trial]
    found = []
    for item in _items(rule, value):
        for check in checks_for(rule, checks, item):
            with contextlib.suppress(Undecided):
                if problem := check.problem_alone(item, turn):
                    found.append((item, check, problem))
    return found


def _gathered(checks: Iterable[Any], values_of: Callable[[Any], Iterable[Any]]) -> list[Any]:
    """The values of all checks, once each. A check whose reference is not set gives none."""
    found: list[Any] = []
    for check in checks:
        with contextlib.suppress(Undecided):
            for value in values_of(check):
                if not any(same(value, other) for other in found):
                    found.append(value)
    return found
