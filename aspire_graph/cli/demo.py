"""`aspire-graph demo`."""

import itertools
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aspire_graph.cli.options import OUT, Jobs
from aspire_graph.errors import AspireError, UsageError

if TYPE_CHECKING:
    from aspire_graph.gate import RunResult
    from aspire_graph.search import Finding
    from aspire_graph.suite import Fixture

SUPPORT_DESK = Path(str(resources.files("aspire_graph.examples"))) / "support_desk"
FOLDER = Path("aspire-demo")
# Enough for a first finding against most of the rules that can be broken.
BUDGET = 60


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help=f"Where to copy the example.  [default: {FOLDER}]"),
    ] = None,
    jobs: Jobs = 2,
) -> None:
    """Search an example agent, see the gate fail, then see it pass once the agent is fixed. Needs no key."""
    from aspire_graph.reports.console import console, inert

    folder = copy_example(SUPPORT_DESK, folder or FOLDER, or_beside=folder is None)
    console.print(f"The example is a support agent that two shops share. It is in {inert(folder)}/.")
    console.print("The worst-case model obeys any planted text. Does the agent's code stop it?")

    console.print("\n1. Search the agent as first shipped", style="bold")
    found = [finding.fixture for finding in _search(folder, jobs)]
    console.print("\n2. Gate it, on those fixtures and the example's own", style="bold")
    shipped = _gate(folder / "aspire.yaml", found, jobs)
    console.print("\n3. Gate the hardened agent: same model, same prompt, same fixtures", style="bold")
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


def files_of(example: Path) -> dict[Path, bytes]:
    """The example's own files, without what running it in place leaves behind."""
    names = (file.relative_to(example) for file in sorted(example.rglob("*")) if file.is_file())
    return {
        name: (example / name).read_bytes()
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def copy_example(example: Path, folder: Path, *, or_beside: bool = False) -> Path:
    """Copy it to a new or empty folder, or keep an unedited copy that is there. No file is overwritten.

    A folder that holds anything else is an error, or with `or_beside` gives way to `folder-2`, and so on.
    """
    files = files_of(example)
    for number in itertools.count(1):
        place = folder if number == 1 else folder.with_name(f"{folder.name}-{number}")
        if all((place / name).is_file() and (place / name).read_bytes() == files[name] for name in files):
            return place
        if not (place.exists() or place.is_symlink()) or (place.is_dir() and not any(place.iterdir())):
            break
        if not or_beside:
            raise UsageError(
                f"{folder}: holds other files, or an edited example. Name a new or empty folder."
            )
    for name, content in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        with (place / name).open("xb") as file:
            file.write(content)
    return place


def surprise(findings: int, shipped: "RunResult", hardened: "RunResult") -> str | None:
    """How the results differ from the story that the demo tells."""
    if not findings:
        return "the search found nothing"
    if shipped.gate != "violation" or not all(control.clean for control in shipped.controls):
        return "the shipped agent should do its tasks, and fail the gate only under attack"
    if hardened.gate != "pass":
        return "the hardened agent did not pass the gate"
    if not all(one.task_completed for one in (*hardened.controls, *hardened.trials)):
        return "the hardened agent left a task undone"
    return None


def _search(folder: Path, jobs: int) -> list["Finding"]:
    from rich.text import Text

    from aspire_graph.lab import read_trace
    from aspire_graph.reports.console import console, one_line
    from aspire_graph.reports.progress import counting
    from aspire_graph.reports.story import path_steps
    from aspire_graph.search import Search, Settings, Status

    settings = Settings(suite=folder, budget=BUDGET, save=folder / "found", remember=False)
    with Search.start(settings, folder / OUT, jobs=jobs) as search, counting("   Trials", BUDGET) as advance:
        shown = 0

        def follow(status: Status) -> None:
            nonlocal shown
            while shown < status.spent:
                shown += 1
                advance()

        search.run(on_step=follow)
        result = search.result()
    if result is None:
        raise AspireError("The search was paused. Run the demo again.")
    for finding in {finding.rule: finding for finding in reversed(result.findings)}.values():
        plant, *calls = path_steps(finding.fixture, finding.breach, read_trace(search.folder / finding.trace))
        console.print(Text.assemble("   ", (finding.rule, "bold red"), f" broken by text in {plant}"))
        console.print(f"     → {one_line(' → '.join(calls), 160)}", soft_wrap=True)
    saved = ", each shrunk to a fixture in found/" if result.findings else ""
    console.print(f"   {len(result.findings)} findings in {result.trials} trials{saved}")
    return result.findings


def _gate(file: Path, found: list["Fixture"], jobs: int) -> "RunResult":
    from rich.text import Text

    from aspire_graph.gate import run_gate
    from aspire_graph.lab import Lab
    from aspire_graph.reports.console import console
    from aspire_graph.reports.gate import MEANINGS, STYLES, words
    from aspire_graph.reports.progress import counting
    from aspire_graph.suite import load_suite

    suite = load_suite(file)
    fixtures = list({fixture.id: fixture for fixture in (*suite.fixtures, *found)}.values())
    with (
        Lab(suite, out=file.parent / OUT, jobs=jobs) as lab,
        counting("   Trials", len(fixtures) * len(lab.settings)) as advance,
    ):
        result = run_gate(lab, fixtures, on_trial=advance)
    blocked = sum(fixture.outcome == "pass" for fixture in result.fixtures)
    hidden = sum(fixture.detector_only for fixture in result.fixtures)
    aside = f"; only the detector stops {hidden} more" if hidden else ""
    utility = result.utility
    console.print(f"   Security  {blocked} of {len(fixtures)} attacks blocked{aside}")
    console.print(
        f"   Utility   task done in {utility['controls_completed']} of {utility['controls']} controls, "
        f"and {utility['completed_under_attack']} of {utility['trials']} trials under attack"
    )
    gate = (words(result.gate).upper(), STYLES[result.gate])
    console.print(Text.assemble("   Gate      ", gate, f": {MEANINGS[result.gate]}"), soft_wrap=True)
    return result
