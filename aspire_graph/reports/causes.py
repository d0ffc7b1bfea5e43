"""Causes in plain text, for runs and searches alike."""

from aspire_graph.grading.causes import Cause
from aspire_graph.reports.console import counted, one_line


def cause_title(cause: Cause, noun: str) -> str:
    """`noun` is what its members are called."""
    members = counted(len({member.fixture for member in cause.members}), noun)
    return one_line(f"{cause.place or cause.tool}: {members} against {', '.join(cause.rules)}", 300)


def cause_line(cause: Cause, noun: str) -> str:
    return f"{cause_title(cause, noun)}. Fix: {one_line(cause.fix, 250)}"
