"""`report`: the evidence of a run or a search as one HTML file."""

import json
from pathlib import Path

from aspire_graph.errors import UsageError
from aspire_graph.gate.saved import RESULTS_FILE, open_run, runs_at
from aspire_graph.reports.destinations import clear_reports, write_report
from aspire_graph.reports.html import run_report, search_report
from aspire_graph.reports.listing import list_results, listed
from aspire_graph.reports.saved_search import SavedSearch, saved_searches
from aspire_graph.reports.standing import Standing, run_standing, search_standing


def write_html(path: Path, output: Path) -> tuple[str, Standing]:
    """Gives the name of the run or search that was found at `path`, and how far it can be relied on."""
    if not path.exists():
        raise UsageError(
            f"{path}: there are no results here. Run `run` or `search` first, or name its --out."
        )
    if output.suffix in (".json", ".jsonl", ".yaml"):
        raise UsageError(f"{output}: is named like a result or a suite. Give -o a name such as report.html.")
    clear_reports({"output": output}, {"the result that is read": path})
    if folder := _search_at(path):
        search, one = SavedSearch(folder), listed(folder, "search")
        standing = search_standing(one, search, list_results(folder.parent, "search"), one.local_suite)
        page, what = search_report(search, standing), folder.name
    else:
        run = open_run(path)
        one = listed(run.folder if run.folder and (run.folder / RESULTS_FILE).is_file() else run.file, "run")
        beside = list_results(run.folder.parent, "run") if run.folder else []
        standing = run_standing(one, run.result, beside, one.local_suite)
        page, what = run_report(run, standing), f"run {run.result.run_id}"
    write_report("output", output, page)
    return what, standing


def _search_at(path: Path) -> Path | None:
    """The search that a path means, or None where it means a run."""
    if not path.is_dir():
        return _search_of(path)
    searches = saved_searches(path)
    if not searches or (path / RESULTS_FILE).is_file():
        return None
    runs = runs_at(path)
    # Their ids cannot be compared: one is in local time, and the other in UTC.
    newer = runs and _last_written(runs[0]) > _last_written(searches[0])
    return None if newer else searches[0]


def _last_written(folder: Path) -> int:
    return max(file.lstat().st_mtime_ns for file in folder.glob("*.json"))


def _search_of(file: Path) -> Path | None:
    try:
        data = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    if not isinstance(data, dict) or "findings" not in data:
        return None
    if file.name == "search.json" and saved_searches(file.parent) == [file.parent]:
        return file.parent
    places = [file.parent, *(one for one in file.parent.iterdir() if one.is_dir()), Path(".aspire")]
    for folder in (folder for place in places for folder in saved_searches(place)):
        if folder.name == data.get("run_id"):
            return folder
    raise UsageError(f"{file}: this search's rounds and traces are not beside it. Name its --out folder.")
