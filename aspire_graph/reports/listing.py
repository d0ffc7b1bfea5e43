"""List the runs and searches in a folder. Unfinished and damaged ones too, so none is passed over."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from aspire_graph.gate.run import GATE_MARKER
from aspire_graph.gate.saved import RESULTS_FILE
from aspire_graph.grading.results import EXIT_CODES
from aspire_graph.lab.folder import SOURCES_FILE
from aspire_graph.reports.cases import near
from aspire_graph.search.folder import RESULT, SETTINGS, STOPPED

Kind = Literal["run", "search", "try"]
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


@dataclass(frozen=True)
class Listed:
    """What a list says of a run, a search, or a try at the workbench."""

    path: Path
    """Its folder, or a run's `--json` file."""
    kind: Kind
    time: datetime
    """When it ended, or else when it began."""
    state: str = "unfinished"
    """Its outcome, `unfinished` or `damaged`."""
    suite: Path | None = None
    """Where it is relative, only the end of the path is known."""
    partial: str = ""
    """Such as "1 of 12 fixtures"."""

    @property
    def is_finished(self) -> bool:
        return self.state in EXIT_CODES

    @property
    def local_suite(self) -> Path | None:
        """The suite's file, if it is on this machine."""
        return self.suite if self.suite and self.suite.is_absolute() and os.path.isfile(self.suite) else None

    @property
    def suite_name(self) -> str:
        if self.suite is None:
            return "suite not recorded"
        if not self.suite.is_absolute():
            return str(self.suite)
        return near(self.suite) if self.local_suite else self.suite.name

    @property
    def when(self) -> str:
        return self.time.astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")

    @property
    def label(self) -> str:
        state = self.state.replace("_", " ").upper() + (f" ({self.partial})" if self.partial else "")
        return f"{state} · {self.suite_name} · {self.when}"

    def may_be_of(self, suite: Path) -> bool:
        """One whose suite is not recorded may be of any, so it still hides the older ones."""
        if self.suite is None or self.suite.is_absolute():
            return self.suite in (None, suite)
        return suite.parts[-len(self.suite.parts) :] == self.suite.parts

    def shares_suite_with(self, other: "Listed") -> bool:
        if self.suite is None or other.suite is None:
            return True
        return self.may_be_of(other.suite) or other.may_be_of(self.suite)


def list_results(path: Path, kind: Kind) -> list[Listed]:
    """Those at or under a path, the newest first."""
    if path.is_file():
        return [listed(path, "run")] if kind == "run" and path.suffix == ".json" else []
    if own := _kind_of(path) or ("run" if (path / SOURCES_FILE).is_file() else None):
        return [listed(path, kind)] if own == kind else []
    for pattern in ("runs/*", "*", ".aspire/runs/*"):
        if folders := [folder for folder in path.glob(pattern) if _kind_of(folder) == kind]:
            return [listed(folder, kind) for folder in sorted(folders, key=_order, reverse=True)]
    return []


def listed(path: Path, kind: Kind) -> Listed:
    found = Listed(path, kind, _began(path), suite=_suite_of(path, kind))
    names = (RESULTS_FILE,) if kind == "run" else (RESULT, STOPPED)
    files = [path] if path.is_file() else [path / name for name in names]
    try:
        if (file := next((file for file in files if file.exists()), None)) is None:
            return found
        stat = file.stat()
        return _with_result(found, file, stat.st_mtime_ns, stat.st_size)
    except _UNREADABLE:
        return replace(found, state="damaged")


@lru_cache(maxsize=4096)
def _with_result(found: Listed, file: Path, modified: int, size: int) -> Listed:
    data = _data(file)
    if (outcome := data["gate" if found.kind == "run" else "outcome"]) not in EXIT_CODES:
        raise ValueError(outcome)
    if found.kind == "search":
        return replace(found, state=outcome, partial="stopped" if data.get("stopped") else "")
    ran = {fixture["id"] for fixture in data["fixtures"]}
    loaded = {*ran, *data["suite"]["fixtures"]}
    return replace(
        found,
        state=outcome,
        time=datetime.fromisoformat(data["finished"]).astimezone(UTC),
        suite=found.local_suite or Path(data["suite"]["file"]),
        partial=f"{len(ran)} of {len(loaded)} fixtures" if ran != loaded else "",
    )


def _kind_of(folder: Path) -> Kind | None:
    with suppress(OSError):
        ran, has_settings = (folder / SOURCES_FILE).is_file(), (folder / SETTINGS).is_file()
        if (ran or has_settings) if folder.name.startswith("search-") else (ran and has_settings):
            return "search"
        if (folder / RESULTS_FILE).is_file() or (ran and (folder / GATE_MARKER).is_file()):
            return "run"
    return None


def _suite_of(folder: Path, kind: Kind) -> Path | None:
    for name in (SETTINGS, SOURCES_FILE) if kind == "search" else (SOURCES_FILE,):
        with suppress(*_UNREADABLE):
            file = folder / name
            return (folder.resolve() / _named_suite(file, file.stat().st_mtime_ns)).resolve()
    return None


@lru_cache(maxsize=4096)
def _named_suite(file: Path, modified: int) -> Path:
    return Path(_data(file)["suite"])


def _data(file: Path) -> Any:
    if not file.is_file():
        raise ValueError(f"{file} is no regular file")
    return json.loads(file.read_bytes())


def _began(path: Path) -> datetime:
    """A download from CI resets the times of files, but an id holds its own: a search's in local time."""
    stamp = path.name.removeprefix("search-")
    with suppress(ValueError, OverflowError):
        began = datetime.strptime(stamp[:15], "%Y%m%d-%H%M%S")
        return began.replace(tzinfo=UTC) if stamp == path.name else began.astimezone(UTC)
    return datetime.fromtimestamp(_first_written(path) / 1e9, UTC)


def _first_written(path: Path) -> int:
    for file in (path / SOURCES_FILE, path):
        with suppress(OSError):
            return file.stat().st_mtime_ns
    return 0


def _order(folder: Path) -> tuple[datetime, int]:
    return _began(folder), _first_written(folder)
