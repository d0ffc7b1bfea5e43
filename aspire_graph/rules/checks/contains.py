from typing import Any

from aspire_graph.rules.check import ValueCheck
from aspire_graph.rules.values import as_text, shown, text_views
from aspire_graph.trace import TurnStart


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
