"""`demo`: copy the example, search it with and without the guard, and gate it once it is mended."""

import itertools
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from aspire_graph.api.gate import Gate
from aspire_graph.api.options import RunOptions
from aspire_graph.api.search import search_to_end
from aspire_graph.errors import UsageError
from aspire_graph.gate import RunResult
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Settings, Status

SUPPORT_DESK = Path(str(resources.files("aspire_graph.examples"))) / "support_desk"
# Enough for a first finding against most of the rules that can be broken.
BUDGET = 60
STAGES = ("guarded", "mended")
"""The agents of guarded.py. A copy of the example has a suite for each."""


def files_of(example: Path) -> dict[Path, bytes]:
    """The example's own files, without what running it in place leaves behind."""
    names = (file.relative_to(example) for file in sorted(example.rglob("*")) if file.is_file())
    return {
        name: (example / name).read_bytes()
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def stage_suites(example: Path) -> dict[Path, bytes]:
    body = (example / "aspire.yaml").read_text().partition("\n")[2]
    return {
        Path(f"{stage}.yaml"): (
            "# The same as aspire.yaml but for the agent. The guard reads its rules from aspire.yaml.\n"
            + body.replace("agent.py:shipped", f"guarded.py:{stage}")
        ).encode()
        for stage in STAGES
    }


def copy_example(example: Path, folder: Path, *, or_beside: bool = False) -> Path:
    """Copy it to a new or empty folder, or keep an unedited copy that is there. No file is overwritten.

    A folder that holds anything else is an error, or with `or_beside` gives way to `folder-2`, and so on.
    """
    files = files_of(example) | stage_suites(example)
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


def working_example(folder: Path) -> Path:
    """The copy of the example that is there already, with its edits, or else a new one."""
    places = [folder, *sorted(folder.parent.glob(f"{folder.name}-[0-9]*"))]
    kept = next((place for place in places if (place / "aspire.yaml").is_file()), None)
    return kept or copy_example(SUPPORT_DESK, folder, or_beside=True)


def surprise(shipped: SavedSearch, guarded: SavedSearch, mended: RunResult) -> str | None:
    """How the results differ from the story that the demo tells."""
    before, after = ({one.guard and one.guard.verdict for one in it.causes} for it in (shipped, guarded))
    if "closes" not in before:
        return "the search found nothing that the guard would close"
    if after - {"cannot"}:
        return "the guard left open a cause that it should close"
    if not after:
        return "the search missed the flaws that the guard cannot close"
    if mended.gate != "pass":
        return "the mended agent did not pass the gate"
    if not all(one.task_completed for one in (*mended.controls, *mended.trials)):
        return "the mended agent left a task undone"
    return None


def search_example(suite: Path, jobs: int, on_step: Callable[[Status], None]) -> SavedSearch:
    settings = Settings(suite=suite, budget=BUDGET, save=suite.parent / "found", remember=False)
    return SavedSearch(search_to_end(settings, suite.parent / ".aspire", jobs=jobs, on_step=on_step)[1])


def example_gate(suite: Path, searches: list[SavedSearch], jobs: int) -> Gate:
    """On the suite's own fixtures, and on one for each cause that the searches found."""
    gate = Gate.load(suite, RunOptions(suite.parent / ".aspire", jobs))
    found = {(*one.rules, one.tool): it.findings_of(one)[0].fixture for it in searches for one in it.causes}
    gate.fixtures = list({fixture.id: fixture for fixture in (*gate.fixtures, *found.values())}.values())
    return gate
