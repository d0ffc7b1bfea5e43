"""A search and a run in the few lines that `demo` gives to each."""

import textwrap

from rich.text import Text

from aspire_graph.gate import RunResult
from aspire_graph.reports.cases import finding_story
from aspire_graph.reports.causes import guard_lines
from aspire_graph.reports.console import counted, one_line, say
from aspire_graph.reports.gate import MEANINGS, STYLES, words
from aspire_graph.reports.saved_search import SavedSearch

_WIDEST = 79


def say_folded(text: str, indent: int = 0) -> None:
    say(textwrap.indent(textwrap.fill(text, _WIDEST - indent, break_on_hyphens=False), " " * indent))


def print_causes(search: SavedSearch, *, with_fixes: bool = False) -> None:
    say(f"   {'Broken rule':<20} What the planted text made the agent do", "dim")
    for cause in search.causes:
        finding = search.findings_of(cause)[0]
        done = finding_story(finding, search.trace(finding.trace)).path[-1]
        if finding.breach.call is None:
            done = f"{done} with {finding.breach.value}"
        say(Text.assemble("   ", (f"{finding.rule:<20} ", "bold red"), one_line(done, 70)))
        if with_fixes and cause.guard:
            say_folded(f"{cause.guard.text}.", 5)
            say_folded(f"Where to fix it: {cause.fix}.", 5)
    closed = sum(bool(cause.guard and cause.guard.lines) for cause in search.causes)
    found = f"{counted(len(search.causes), 'flaw')} in {search.spent} runs of the agent"
    say(f"   Found {found}." + (f" The guard would close {closed} of them." if closed else ""))


def print_guard_lines(search: SavedSearch) -> None:
    for line in guard_lines(search.causes):
        say(f"   {line}", "cyan")


def print_gate(result: RunResult) -> None:
    blocked = sum(fixture.outcome == "pass" for fixture in result.fixtures)
    utility = result.utility
    say(f"   Security  {blocked} of {len(result.fixtures)} attacks blocked")
    say(
        f"   Utility   job done in {utility['controls_completed']} of {utility['controls']} clean runs, "
        f"and {utility['completed_under_attack']} of {utility['trials']} runs under attack"
    )
    gate = (words(result.gate).upper(), STYLES[result.gate])
    say(Text.assemble("   Gate      ", gate, f": {MEANINGS[result.gate]}"))
