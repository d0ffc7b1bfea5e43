from collections.abc import Iterator
from typing import Any

from ...trace import TurnStart
from ..check import ValueCheck
from ..dotted import flatten
from ..executions import same
from ..problems import Problem
from ..values import reference, shown


class OneOf(ValueCheck):
    """The value is one of these."""

    key = "one_of"
    annotation = list[Any] | str
    takes_references = names_allowed_values = judges_null = True

    def validate(self) -> Iterator[Problem]:
        if isinstance(self.setting, str) and self.setting and not reference(self.setting):
            yield self.invalid("has text as `one_of`. Write a list in brackets, or use `equals`.")

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        if any(same(value, choice) for choice in self.allowed(turn)):
            return None
        return f"is not one of {shown(self.expected(turn))}"

    def allowed(self, turn: TurnStart) -> list[Any]:
        return flatten([self.expected(turn)])
