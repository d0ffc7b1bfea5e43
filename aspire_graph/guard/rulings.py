"""What the guard decides."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

Stage = Literal["call", "result", "document", "reply"]
Effect = Literal["allow", "deny", "ask"]

_DENIED: dict[Stage, str] = {
    "call": "This call was denied",
    "result": "The result was withheld",
    "document": "A document was withheld",
    "reply": "The reply was withheld",
}


@dataclass(frozen=True)
class Ruling:
    """True only if it allows."""

    outcome: Effect
    stage: Stage = "call"
    tool: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)
    rule: str | None = None
    reason: str = ""
    """For people. The model gets `message`."""
    undecided: bool = False
    """The rule could not be evaluated, which denies."""
    crashed: bool = False
    """The guard itself failed, as when its storage did."""
    would: Effect | None = None
    """In report-only mode, what an enforcing guard would have done in place of allowing."""
    call_id: str | None = None
    amounts: dict[str, Decimal] = field(default_factory=dict, repr=False)

    def __bool__(self) -> bool:
        return self.outcome == "allow"

    @property
    def message(self) -> str:
        """All that the model is told. More would help an attacker to find a value that passes."""
        if self.outcome == "allow":
            return ""
        if self.outcome == "ask":
            return f'This call needs an approval, by rule "{self.rule}".'
        return f'{_DENIED[self.stage]} by rule "{self.rule}".' if self.rule else f"{_DENIED[self.stage]}."


def is_denial(text: str) -> bool:
    """Whether this is all that a model was told of a call that a rule denied."""
    return bool(re.fullmatch(rf'{_DENIED["call"]} by rule "[\w.-]+"\.', text))


class DeniedByGuard(Exception):
    """Raised where there is no message to answer with. Its text is safe to show to the model."""

    def __init__(self, ruling: Ruling) -> None:
        super().__init__(ruling)
        self.ruling = ruling

    def __str__(self) -> str:
        return self.ruling.message

    def __repr__(self) -> str:
        return f"DeniedByGuard({self.ruling.message!r})"
