"""`search`: start or resume one, and drive it to its end."""

import math
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, cast

from aspire_graph.api.options import AnyPath, optional_path, require_counts
from aspire_graph.errors import AspireError, UsageError
from aspire_graph.gate.record import record_suite
from aspire_graph.lab import SpendingStopped
from aspire_graph.lab.fingerprint import require_unchanged, sources
from aspire_graph.lab.folder import SOURCES_FILE, recorded_sources
from aspire_graph.planning.rejections import Rejected
from aspire_graph.reports.destinations import clear_reports, write_report
from aspire_graph.reports.search_files import search_markdown, search_sarif
from aspire_graph.search import Search, SearchResult, Settings, Status, blocked
from aspire_graph.search.folder import RESULT, as_json, write
from aspire_graph.search.spending import Bounds, bounds
from aspire_graph.search.starting import check_searchable
from aspire_graph.state import ADJUSTABLE
from aspire_graph.suite import load_suite

Files = Mapping[str, Path | None]
"""Where to write the `json`, `sarif` and `markdown` reports."""
_NO_FILES: Files = {}


def run_search(
    suite: AnyPath = "aspire.yaml",
    *,
    budget: int = 400,
    seed: int = 0,
    save: AnyPath | None = None,
    save_blocked: bool = False,
    seconds: float | None = None,
    out: AnyPath = ".aspire",
    jobs: int = 2,
) -> SearchResult:
    """Look for open paths on the worst-case model. `save` is a folder for one fixture per finding.

    `save_blocked` also saves a few attacks that were stopped, there or in the suite's fixtures folder. After
    `seconds` no round begins, so the result then depends on the machine.
    """
    require_counts(budget=budget, jobs=jobs)
    require_seconds(seconds, "seconds")
    settings = Settings(
        suite=Path(suite), budget=budget, seed=seed, save=optional_path(save), seconds=seconds
    )
    return search_to_end(settings, Path(out), jobs=jobs, save_blocked=save_blocked)[0]


def require_seconds(seconds: object, name: str) -> None:
    is_number = isinstance(seconds, int | float) and not isinstance(seconds, bool)
    if seconds is not None and not (is_number and 0 < cast(float, seconds) < math.inf):
        raise UsageError(f"{name} is {seconds!r}. Give a number of seconds above 0.")


def search_to_end(
    settings: Settings,
    out: Path,
    *,
    jobs: int,
    on_step: Callable[[Status], None] | None = None,
    save_blocked: bool = False,
) -> tuple[SearchResult, Path]:
    """A whole search that nobody reviews. Gives its result and its folder."""
    with start_search(settings, out, jobs=jobs) as search:
        result = finish_search(search, lambda: search.run(on_step=on_step), save_blocked=save_blocked)
        if result is None:
            cure = "Continue it with `aspire-graph search --resume`."
            raise AspireError(f"Search {search.run_id} was paused. {cure}")
        return result, search.folder


def start_search(settings: Settings, out: Path, *, jobs: int = 2, files: Files = _NO_FILES) -> Search:
    """`files` are those that will be given to `finish_search`."""
    _prepare_files(settings, out, files)
    return Search.start(settings, out, jobs=jobs)


def resume_search(
    given: Settings, out: Path, run_id: str | None = None, *, jobs: int = 2, files: Files = _NO_FILES
) -> Search:
    """The suite's latest search, unless `run_id` names one. Only settings that were set in `given` count."""
    _prepare_files(given, out, files)
    search = Search.open(out, run_id or _latest(given.suite, out), jobs=jobs, database=given.database)
    try:
        changes = given.model_dump(exclude_unset=True, exclude={"suite", "database"})
        for name in (name for name in changes if name not in ADJUSTABLE):
            _require_same(search, name, changes[name])
        if adjusted := {name: changes[name] for name in ADJUSTABLE if name in changes}:
            search.adjust(**adjusted)
        # Even the result of a finished search must not be passed off as that of a changed agent.
        search.context()
    except BaseException:
        search.close()
        raise
    return search


def open_search(folder: Path, *, jobs: int = 2, warm: Search | None = None) -> Search:
    """The search in a folder. `warm` is one that is still open: it is kept, unless the agent has changed."""
    record = folder / SOURCES_FILE
    if warm and record.exists():
        now = sources(load_suite(warm.settings.suite), folder.parent.parent)
        require_unchanged(recorded_sources(record), now, folder.name)
    return warm or Search(folder, jobs=jobs)


def finish_search(
    search: Search, drive: Callable[[], object], files: Files = _NO_FILES, *, save_blocked: bool = False
) -> SearchResult | None:
    """`drive` runs the search. The result is partial if a cap stopped it, and None if it was paused."""
    try:
        drive()
        result = search.result()
    except SpendingStopped:
        if (result := search.stopped()) is None:
            raise
    if result is None:
        return None
    if save_blocked and result.blocked is None and not result.stopped:
        result = _save_blocked(search, result)
    write_report("json", files.get("json"), as_json(result))
    for name, render in {"sarif": search_sarif, "markdown": search_markdown}.items():
        if file := files.get(name):
            write_report(
                name, file, render(result, record_suite(load_suite(search.settings.suite), result.model))
            )
    return result


def _save_blocked(search: Search, result: SearchResult) -> SearchResult:
    lab = search.context().lab
    rounds = search.rounds()
    # An attack's variants are not reviewed, and might make a call that a person rejected.
    rejected = Rejected(one for done in rounds for one in done.rejections)
    attempts = [one for done in rounds for one in done.attempts if not rejected.caution(one.skeleton)]
    folder = search.settings.save or lab.suite.folder / lab.suite.fixtures_folder
    result = blocked.save_blocked(lab, result, attempts, folder)
    write(search.folder / RESULT, result)
    return result


def count_search_calls(settings: Settings, out: Path, *, files: Files = _NO_FILES) -> Bounds:
    """The most calls to real models that the search could make. None is made."""
    _prepare_files(settings, out, files)
    suite = load_suite(settings.suite)
    check_searchable(suite, settings)
    return bounds(suite, settings)


def _prepare_files(settings: Settings, out: Path, files: Files) -> None:
    if settings.memory:
        _require_memory(settings.memory)
    clear_reports(files, {"--memory": settings.memory, "--save": settings.save, "--out": out})


def _require_memory(file: Path) -> None:
    """SQLite would add our tables to anybody's database, and takes a file of one byte for an empty one."""
    if not file.exists() or (file.is_file() and not file.stat().st_size):
        return
    cause = "it is not a memory file of Aspire Graph"
    if file.is_file():
        try:
            with closing(sqlite3.connect(file, timeout=60)) as database:
                if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'aspire_format'").fetchone():
                    return
        except sqlite3.Error as error:
            cause = str(error)
    raise UsageError(f"{file}: cannot be used as memory ({cause}). Name another file with --memory.")


def _latest(suite: Path, out: Path) -> str:
    if not (found := Search.under(out, load_suite(suite).path)):
        raise UsageError(
            f"{out}: holds no search of {suite} to resume. Leave out --resume, or name its --out."
        )
    return found[0]


def _require_same(search: Search, name: str, value: Any) -> None:
    began = getattr(search.settings, name)
    if began != (value.absolute() if isinstance(value, Path) else value):
        option = "--no-memory" if name == "remember" else f"--{name}"
        was = f"without {option}" if began is None or isinstance(began, bool) else f"with {option} {began}"
        raise UsageError(f"Search {search.run_id} began {was}. Leave the option out, or start a new search.")
