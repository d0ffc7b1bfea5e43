from typing import Any

from ...trace import TurnStart
from ..bounds import NOT_A_NUMBER, Bound
from ..check import Assessment
from ..subjects import IndexedTrace
from ..values import limit, number


class TotalAtMost(Bound):
    """The values of a whole trial add up to no more than this."""

    key = "total_at_most"
    cumulative = True

    def problem(self, value: Any, turn: TurnStart) -> str | None:
        return NOT_A_NUMBER if number(value) is None else None

    def problem_alone(self, value: Any, turn: TurnStart) -> str | None:
        return super().problem(value, turn)

    def observe(self, assessment: Assessment, history: IndexedTrace) -> None:
        subject = assessment.subject
        # A negative amount buys no room.
        added = sum(amount for amount in map(number, subject.values) if amount is not None and amount > 0)
        self.tally += added
        if added and self.tally > (most := limit(self.setting, history.turn(subject.index))):
            value = subject.values[0] if len(subject.values) == 1 else subject.values
            detail = f"{subject.name} adds up to {self.tally:f}, which is above {most}"
            assessment.failures.append((value, detail))
