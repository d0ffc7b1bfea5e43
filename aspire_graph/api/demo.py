"""`demo`: copy the example, search it, and gate it before and after its fixes."""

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


def working_example(folder: Path) -> Path:
    """The copy of the example that is there already, with its edits, or else a new one."""
    places = [folder, *sorted(folder.parent.glob(f"{folder.name}-[0-9]*"))]
    kept = next((place for place in places if (place / "aspire.yaml").is_file()), None)
    return kept or copy_example(SUPPORT_DESK, folder, or_beside=True)


def surprise(findings: int, shipped: RunResult, hardened: RunResult) -> str | None:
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


def search_example(folder: Path, jobs: int, on_step: Callable[[Status], None]) -> SavedSearch:
    settings = Settings(suite=folder, budget=BUDGET, save=folder / "found", remember=False)
    return SavedSearch(search_to_end(settings, folder / ".aspire", jobs=jobs, on_step=on_step)[1])


def example_gate(suite: Path, search: SavedSearch, jobs: int) -> Gate:
    """On the suite's own fixtures and those that the search found."""
    gate = Gate.load(suite, RunOptions(suite.parent / ".aspire", jobs))
    found = [finding.fixture for finding in search.findings]
    gate.fixtures = list({fixture.id: fixture for fixture in (*gate.fixtures, *found)}.values())
    return gate
