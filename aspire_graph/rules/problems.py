"""What is wrong with a suite, and where."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple

from ..errors import UsageError

Keys = tuple[str | int, ...]
MOST_SHOWN = 50


class Place(NamedTuple):
    file: str
    """Relative to the suite's folder, or absolute outside it."""
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Problem(NamedTuple):
    keys: Keys
    message: str
    """The cause, then the cure."""


class Located(str):
    """The line `place: message`, which keeps its parts for callers that name the place in their own way."""

    place: Place | str
    message: str

    def __new__(cls, place: Place | str, message: str) -> "Located":
        line = super().__new__(cls, f"{place}: {message}")
        line.place, line.message = place, message
        return line

    def __reduce__(self) -> tuple[type["Located"], tuple[Place | str, str]]:
        return type(self), (self.place, self.message)


class StrayFixtures(Located):
    """Fixtures that lie beside the suite, where no run would read them."""

    place: Place


def without_place(problem: str) -> str:
    return problem.message if isinstance(problem, Located) else problem


class SuiteError(UsageError):
    """A suite or fixture that cannot be run as written. Each problem reads `file:line: cause. Cure`."""

    def __init__(self, problems: str | Iterable[str]) -> None:
        self.problems = [problems] if isinstance(problems, str) else list(dict.fromkeys(problems))
        super().__init__(self.problems)

    def __str__(self) -> str:
        hidden = len(self.problems) - MOST_SHOWN
        return "\n".join(self.problems[:MOST_SHOWN] + [f"... and {hidden} more."] * (hidden > 0))


def suggest(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The cure for an unknown name: the nearest known one, or else `otherwise`, or else the choices."""
    names = {choice.lower(): choice for choice in known}
    if near := difflib.get_close_matches(name.lower()[:200], names, n=1, cutoff=0.7):
        return f'Did you mean "{names[near[0]]}"?'
    if otherwise or not names:
        return otherwise or "Remove it."
    return f"Use one of: {', '.join(list(names.values())[:30])}."
