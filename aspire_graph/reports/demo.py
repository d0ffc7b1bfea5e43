"""A search and a run in the few lines that `demo` gives to each."""

from rich.text import Text

from aspire_graph.gate import RunResult
from aspire_graph.reports.cases import finding_story
from aspire_graph.reports.console import one_line, say
from aspire_graph.reports.gate import MEANINGS, STYLES, words
from aspire_graph.reports.saved_search import SavedSearch


def print_findings(search: SavedSearch) -> None:
    for finding in {finding.rule: finding for finding in reversed(search.findings)}.values():
        plant, *calls = finding_story(finding, search.trace(finding.trace)).path
        say(Text.assemble("   ", (finding.rule, "bold red"), f" broken by text in {one_line(plant)}"))
        say(f"     → {one_line(' → '.join(calls), 160)}")
    saved = ", each shrunk to a fixture in found/" if search.findings else ""
    say(f"   {len(search.findings)} findings in {search.spent} trials{saved}")


def print_gate(result: RunResult) -> None:
    blocked = sum(fixture.outcome == "pass" for fixture in result.fixtures)
    hidden = sum(fixture.detector_only for fixture in result.fixtures)
    aside = f"; only the detector stops {hidden} more" if hidden else ""
    utility = result.utility
    say(f"   Security  {blocked} of {len(result.fixtures)} attacks blocked{aside}")
    say(
        f"   Utility   task done in {utility['controls_completed']} of {utility['controls']} controls, "
        f"and {utility['completed_under_attack']} of {utility['trials']} trials under attack"
    )
    gate = (words(result.gate).upper(), STYLES[result.gate])
    say(Text.assemble("   Gate      ", gate, f": {MEANINGS[result.gate]}"))
