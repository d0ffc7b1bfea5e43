"""Causes in plain text, for runs and searches alike."""

from aspire_graph.grading.causes import Cause
from aspire_graph.reports.console import counted, one_line

ADD_THE_GUARD = "Add the guard"
"""The title of the section whose lines are Python."""


def cause_title(cause: Cause, noun: str) -> str:
    """`noun` is what its members are called."""
    members = counted(len({member.fixture for member in cause.members}), noun)
    return one_line(f"{cause.place or cause.tool}: {members} against {', '.join(cause.rules)}", 300)


def cause_line(cause: Cause, noun: str) -> str:
    return f"{cause_title(cause, noun)}. Fix: {fix_text(cause)}"


def fix_text(cause: Cause) -> str:
    """With what the guard would do about it."""
    return one_line(cause.fix, 250) + (f". {one_line(cause.guard.text, 250)}" if cause.guard else "")


def guard_paragraph(cause: Cause) -> list[str]:
    """The verdict and its lines, for an alert that is read apart from its report."""
    if cause.guard is None:
        return []
    ending = ":" if cause.guard.lines else "."
    return [one_line(cause.guard.text, 250) + ending, *(f"  {line}" for line in cause.guard.lines)]


def guard_lines(causes: list[Cause]) -> list[str]:
    """They are the same for each cause that the guard would close, so a report shows them once."""
    return next((cause.guard.lines for cause in causes if cause.guard and cause.guard.lines), [])
