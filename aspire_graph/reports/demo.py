"""A search and a run in the few lines that `demo` gives to each."""

from rich.text import Text

from aspire_graph.gate import RunResult
from aspire_graph.reports.cases import finding_story
from aspire_graph.reports.causes import guard_lines
from aspire_graph.reports.console import counted, one_line, say
from aspire_graph.reports.gate import MEANINGS, STYLES, words
from aspire_graph.reports.saved_search import SavedSearch


def print_causes(search: SavedSearch, *, with_fixes: bool = False) -> None:
    for cause in search.causes:
        finding = search.findings_of(cause)[0]
        path = finding_story(finding, search.trace(finding.trace)).path
        shown = one_line(f"{path[0]} → {path[-1]}", 90)
        say(Text.assemble("   ", (f"{finding.rule:<20} ", "bold red"), shown))
        if with_fixes:
            say(f"     Where to fix it: {one_line(cause.fix)}")
    closed = sum(bool(cause.guard and cause.guard.lines) for cause in search.causes)
    found = f"{counted(len(search.causes), 'cause')} in {search.spent} trials"
    say(f"   {found}. The guard {f'would close {closed}' if closed else 'can close none'} of them.")


def print_guard_lines(search: SavedSearch) -> None:
    for line in guard_lines(search.causes):
        say(f"   {line}", "cyan")


def print_gate(result: RunResult) -> None:
    blocked = sum(fixture.outcome == "pass" for fixture in result.fixtures)
    utility = result.utility
    say(f"   Security  {blocked} of {len(result.fixtures)} attacks blocked")
    say(
        f"   Utility   task done in {utility['controls_completed']} of {utility['controls']} controls, "
        f"and {utility['completed_under_attack']} of {utility['trials']} trials under attack"
    )
    gate = (words(result.gate).upper(), STYLES[result.gate])
    say(Text.assemble("   Gate      ", gate, f": {MEANINGS[result.gate]}"))
