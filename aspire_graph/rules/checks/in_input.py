from typing import Any

from ...trace import TurnStart
from ..check import ValueCheck
from ..dotted import texts
from ..mentions import stands_in, words_of
from ..regexes import re


class InInput(ValueCheck):
    """The value must stand, whole, in the workflow's own input, without the plant."""

    key = "in_input"
    names_allowed_values = True

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        parts = texts(value) if isinstance(value, dict) else [value]
        return (
            None if all(stands_in(part, turn.input) for part in parts) else "is not in the workflow's input"
        )

    def allowed(self, turn: TurnStart) -> list[str]:
        """The input's addresses, links, paths and ids, and then its other words."""
        words = [word for text in texts(turn.input) for word in words_of(text)]
        return sorted(words, key=lambda word: not re.search(r"[@/\d]", word))[:8]
