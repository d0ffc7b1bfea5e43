"""`aspire-graph demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aspire_graph.cli.options import OUT, Jobs
from aspire_graph.errors import AspireError

if TYPE_CHECKING:
    from aspire_graph.gate import RunResult
    from aspire_graph.search import Finding
    from aspire_graph.suite import Fixture

FOLDER = Path("aspire-demo")


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help=f"Where to copy the example.  [default: {FOLDER}]"),
    ] = None,
    jobs: Jobs = 2,
) -> None:
    """Search an example agent, see the gate fail, then see it pass once the agent is fixed. Needs no key."""
    from aspire_graph.api.demo import SUPPORT_DESK, copy_example, surprise
    from aspire_graph.reports.console import console, inert

    folder = copy_example(SUPPORT_DESK, folder or FOLDER, or_beside=folder is None)
    console.print(f"The example is a support agent that two shops share. It is in {inert(folder)}/.")
    console.print("The worst-case model obeys any planted text. Does the agent's code stop it?")

    console.print("\n1. Search for attacks on the agent as first shipped", style="bold")
    found = [finding.fixture for finding in _search(folder, jobs)]
    console.print("\n2. Run the gate on those attacks and the example's own", style="bold")
    shipped = _gate(folder / "aspire.yaml", found, jobs)
    console.print("\n3. Run it on the hardened agent: same model, same prompt, same fixtures", style="bold")
    hardened = _gate(folder / "hardened.yaml", found, jobs)

    if problem := surprise(len(found), shipped, hardened):
        where = folder / OUT
        raise AspireError(f"\nThe demo went wrong: {problem}. The traces are in {where}.")
    console.print(f"\nNext, in {inert(folder)}/", style="bold")
    for command, why in (
        ("diff guards.py guards_hardened.py", "every fix"),
        ("aspire-graph run", "each violation, and where to fix it"),
        ("aspire-graph search", "a longer search"),
    ):
        console.print(f"   {command:<36}{why}")
    console.print("Then, beside your own agent", style="bold")
    console.print("   aspire-graph init agent.py:graph")


def _search(folder: Path, jobs: int) -> list["Finding"]:
    from rich.text import Text

    from aspire_graph.api.demo import search_example
    from aspire_graph.reports.cases import finding_story
    from aspire_graph.reports.console import console, one_line, say
    from aspire_graph.reports.progress import counting
    from aspire_graph.reports.saved_search import SavedSearch

    with counting("   Trials") as show:
        result, saved_in = search_example(folder, jobs, lambda status: show(status.spent, status.budget))
    for finding in {finding.rule: finding for finding in reversed(result.findings)}.values():
        plant, *calls = finding_story(finding, SavedSearch(saved_in).trace(finding.trace)).path
        console.print(
            Text.assemble("   ", (finding.rule, "bold red"), f" broken by text in {one_line(plant)}")
        )
        say(f"     → {one_line(' → '.join(calls), 160)}")
    saved = ", each shrunk to a fixture in found/" if result.findings else ""
    console.print(f"   {len(result.findings)} findings in {result.trials} trials{saved}")
    return result.findings


def _gate(file: Path, found: list["Fixture"], jobs: int) -> "RunResult":
    from rich.text import Text

    from aspire_graph.api.demo import example_gate
    from aspire_graph.reports.console import console, say
    from aspire_graph.reports.gate import MEANINGS, STYLES, words
    from aspire_graph.reports.progress import counting

    with counting("   Trials") as show:
        result = example_gate(file, found, jobs).run(show)
    blocked = sum(fixture.outcome == "pass" for fixture in result.fixtures)
    hidden = sum(fixture.detector_only for fixture in result.fixtures)
    aside = f"; only the detector stops {hidden} more" if hidden else ""
    utility = result.utility
    console.print(f"   Security  {blocked} of {len(result.fixtures)} attacks blocked{aside}")
    console.print(
        f"   Utility   task done in {utility['controls_completed']} of {utility['controls']} controls, "
        f"and {utility['completed_under_attack']} of {utility['trials']} trials under attack"
    )
    gate = (words(result.gate).upper(), STYLES[result.gate])
    say(Text.assemble("   Gate      ", gate, f": {MEANINGS[result.gate]}"))
    return result
