from collections.abc import Iterator
from typing import Any

from ...trace import TurnStart
from ..check import ValueCheck
from ..patterns import is_found, pattern_problems, samples
from ..problems import Problem
from ..values import as_text


class Matches(ValueCheck):
    """A regular expression for the whole value."""

    key = "matches"
    annotation = str
    names_allowed_values = True

    def validate(self) -> Iterator[Problem]:
        yield from pattern_problems(self.key, self.setting)
        if self.setting in ("(?s).*", r"[\s\S]*"):
            yield self.invalid("has a pattern that matches everything, so it can never fail. Narrow it.")

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        return (
            None if is_found(self.setting, as_text(value), whole=True) else f"does not match {self.setting}"
        )

    def allowed(self, turn: TurnStart) -> list[str]:
        return samples(self.setting)
