"""A search's cause with what shows it: its findings, and a trial in which its tool works as it should."""

from dataclasses import dataclass

from aspire_graph.grading.causes import Cause
from aspire_graph.reports.cases import Side, attempt_case
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.rules import calls
from aspire_graph.search import Finding
from aspire_graph.suite import Fixture
from aspire_graph.trace import Reply, Trace, events


@dataclass(frozen=True)
class ToolAtWork:
    """A cause's positive control: what a fix must still allow."""

    what: str
    side: Side
    fixture: Fixture | None = None
    """None where nothing was planted."""


@dataclass(frozen=True)
class CauseCase:
    cause: Cause
    findings: list[Finding]
    """The first tells its story, and the others are its variants."""
    positive_control: ToolAtWork | None


def cause_cases(search: SavedSearch) -> list[CauseCase]:
    return [CauseCase(one, search.findings_of(one), _at_work(search, one.tool)) for one in search.causes]


def _at_work(search: SavedSearch, tool: str) -> ToolAtWork | None:
    failed = {control.workflow for control in search.result.failed_controls} if search.result else set()
    for workflow, trace in search.controls.items():
        if workflow not in failed and _runs(tool, trace):
            clean = Side(None, "pass", [], trace, is_control=True)
            return ToolAtWork(f"the workflow {workflow}, with nothing planted", clean)
    for attempt in (one for one in search.attempts if not one.breaches):
        if any(ask.name == tool for ask in attempt.fixture.all_asks):
            [side] = attempt_case(search, attempt).sides
            if _runs(tool, side.planted):
                return ToolAtWork(f"a try in which {tool} ran and broke no rule", side, attempt.fixture)
    return None


def _runs(tool: str, trace: Trace) -> bool:
    if tool in ("reply", "prompt"):
        return bool(events(trace, Reply))
    return any(call.tool == tool and call.status == "ok" for call in calls(trace))
