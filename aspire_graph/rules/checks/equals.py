from typing import Any

from ...trace import TurnStart
from ..check import ValueCheck
from ..dotted import MISSING
from ..executions import same
from ..values import shown


class Equals(ValueCheck):
    """The value is this. An absent argument counts as null."""

    key = "equals"
    annotation = Any
    takes_references = names_allowed_values = judges_null = ordered = True

    def is_set(self) -> bool:
        return self.rule.has(self.key)

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        expected = self.expected(turn)
        return None if same(None if value is MISSING else value, expected) else f"is not {shown(expected)}"

    def allowed(self, turn: TurnStart) -> list[Any]:
        return [self.expected(turn)]
