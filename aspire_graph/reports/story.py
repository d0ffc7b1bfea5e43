"""Calls and paths, each on one inert line."""

from typing import Any

from aspire_graph.gate.stories import call_of, path_of
from aspire_graph.reports.console import one_line
from aspire_graph.rules import Breach
from aspire_graph.suite import Fixture
from aspire_graph.trace import Trace

_LONGEST = 400


def call_text(tool: str, arguments: dict[str, Any]) -> str:
    return one_line(call_of(tool, arguments), _LONGEST)


def path_steps(fixture: Fixture, breach: Breach, trace: Trace) -> list[str]:
    """The plant, then each call, cut to fit a line."""
    return [one_line(step, _LONGEST) for step in path_of(fixture, breach, trace)]


def path_text(fixture: Fixture, breach: Breach, trace: Trace) -> str:
    return " → ".join(path_steps(fixture, breach, trace))
