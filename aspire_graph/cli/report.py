"""`aspire-graph report`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from aspire_graph.cli.options import OUT
from aspire_graph.errors import UsageError


def report(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="[PATH]",
            help="The folder or --json file of a run or a search. Of an --out folder, the newest is taken.",
        ),
    ] = OUT,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the report.")
    ] = Path("aspire-report.html"),
) -> None:
    """Write the evidence of a run or a search as one offline HTML file. Needs no agent and no key."""
    from aspire_graph.gate import open_run
    from aspire_graph.reports.console import errors, inert
    from aspire_graph.reports.destinations import clear_reports, write_report
    from aspire_graph.reports.html import run_report, search_report
    from aspire_graph.reports.saved_search import SavedSearch

    if not path.exists():
        raise UsageError(
            f"{path}: there are no results here. Run `run` or `search` first, or name its --out."
        )
    if output.suffix in (".json", ".jsonl", ".yaml"):
        raise UsageError(f"{output}: is named like a result or a suite. Give -o a name such as report.html.")
    clear_reports({"output": output}, {"the result that is read": path})
    if folder := _search_at(path):
        page, what = search_report(SavedSearch(folder)), folder.name
    else:
        run = open_run(path)
        page, what = run_report(run), f"run {run.result.run_id}"
    write_report("output", output, page)
    errors.print(inert(f"Wrote {output}, the report of {what}."))


def _search_at(path: Path) -> Path | None:
    """The search that a path means, or None where it means a run."""
    from aspire_graph.gate.saved import RESULTS_FILE, saved_runs
    from aspire_graph.reports.saved_search import saved_searches

    if not path.is_dir():
        return _search_of(path)
    searches = saved_searches(path)
    if not searches or (path / RESULTS_FILE).is_file():
        return None
    runs = saved_runs(path) or saved_runs(path / ".aspire")
    # Their ids cannot be compared: one is in local time, and the other in UTC.
    newer = runs and _last_written(runs[0]) > _last_written(searches[0])
    return None if newer else searches[0]


def _last_written(folder: Path) -> int:
    return max(file.lstat().st_mtime_ns for file in folder.glob("*.json"))


def _search_of(file: Path) -> Path | None:
    from aspire_graph.reports.saved_search import saved_searches

    try:
        data = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(data, dict) or "findings" not in data:
        return None
    if file.name == "search.json" and saved_searches(file.parent) == [file.parent]:
        return file.parent
    places = [file.parent, *(one for one in file.parent.iterdir() if one.is_dir()), OUT]
    for folder in (folder for place in places for folder in saved_searches(place)):
        if folder.name == data.get("run_id"):
            return folder
    raise UsageError(f"{file}: this search's rounds and traces are not beside it. Name its --out folder.")
