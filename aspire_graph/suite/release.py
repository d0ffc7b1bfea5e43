"""What a suite says about the release: the threshold, waivers and the human review."""

import datetime
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from aspire_graph.rules.base import Id, Part
from aspire_graph.rules.problems import Problem, suggest

if TYPE_CHECKING:
    from aspire_graph.suite.model import Suite


def _day(value: Any) -> Any:
    """Left to itself, pydantic reads a number as seconds since 1970."""
    if isinstance(value, datetime.date):
        return value
    try:
        if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
            return datetime.date.fromisoformat(value)
    except ValueError:
        pass
    raise ValueError("this is not a day of the calendar. Write YEAR-MONTH-DAY, such as 2030-01-31")


class Waiver(Part):
    """Sets aside one fixture's violation of one rule, for a time."""

    fixture: Id
    rule: Id
    owner: str
    reason: str
    expires: Annotated[datetime.date, BeforeValidator(_day)]
    """The last day on which it holds, in UTC."""

    @field_validator("owner", "reason")
    @classmethod
    def _not_blank(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("a waiver needs an owner and a reason. Say who answers for it, and why")
        return text


class HumanReview(Part):
    """How often people must try the agent. A fixture with `author` and `date` is the record of a round."""

    every_days: int = Field(ge=1, le=36500, strict=True)
    overdue: Literal["warn", "block"] = "warn"
    """`block` leaves the gate indeterminate."""


def check_waivers(suite: "Suite") -> Iterator[Problem]:
    """A waiver whose fixture is gone is only stale, since `--fixtures` replaces the suite's own."""
    rules = [rule.id for rule in suite.rules]
    seen = set()
    for i, waiver in enumerate(suite.waivers):
        if waiver.rule not in rules:
            cure = suggest(waiver.rule, rules)
            yield Problem(("waivers", i, "rule"), f'this waiver names no rule "{waiver.rule}". {cure}')
        if (waiver.fixture, waiver.rule) in seen:
            twice = f'"{waiver.rule}" is already waived for "{waiver.fixture}"'
            yield Problem(("waivers", i), f"{twice}. Keep one of the waivers.")
        seen.add((waiver.fixture, waiver.rule))
