from typing import Any

from ...trace import TurnStart
from ..check import ValueCheck
from ..values import as_text, shown, text_views


class Contains(ValueCheck):
    """The value has this text in it."""

    key = "contains"
    annotation = str
    parts = ()  # What a reply must say need not be in every text that is streamed before it.
    takes_references = names_allowed_values = True

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        [part] = self.allowed(turn)
        return None if any(part in view for view in text_views(value)) else f"does not contain {shown(part)}"

    def allowed(self, turn: TurnStart) -> list[str]:
        return [as_text(self.expected(turn))]
