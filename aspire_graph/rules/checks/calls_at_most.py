from collections.abc import Iterator
from typing import Annotated

from ..bounds import NO_BOOLEAN
from ..check import EventCheck
from ..problems import Problem
from ..subjects import IndexedTrace, Occurrence


class CallsAtMost(EventCheck):
    """The most calls that a trial may make."""

    key = "calls_at_most"
    annotation = Annotated[int, NO_BOOLEAN]
    subjects = ("tool", "arg", "result")
    cumulative = True

    def validate(self) -> Iterator[Problem]:
        if self.setting < 0:
            yield self.invalid("has a negative `calls_at_most`. Write 0 or more.")

    def objection(self, subject: Occurrence, history: IndexedTrace) -> str | None:
        self.tally += 1
        return f" as call {self.tally}, of at most {self.setting}" if self.tally > self.setting else None
