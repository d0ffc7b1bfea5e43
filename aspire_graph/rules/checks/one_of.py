from collections.abc import Iterator
from typing import Any

from aspire_graph.rules.check import ValueCheck
from aspire_graph.rules.dotted import flatten
from aspire_graph.rules.executions import same
from aspire_graph.rules.problems import Problem
from aspire_graph.rules.values import reference, shown
from aspire_graph.trace import TurnStart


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
