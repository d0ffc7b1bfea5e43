"""`prune`: delete old runs from an output folder."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.gate.run import GATE_MARKER
from aspire_graph.gate.saved import RESULTS_FILE
from aspire_graph.lab.lock import Busy, driving, is_driven
from aspire_graph.sandbox.scratch import remove

_RUN_ID = re.compile(r"(?:(\w+)-)?(\d{8}-\d{6})-[0-9a-f]{6}")
_DAY = 86_400


@dataclass(frozen=True)
class OldRun:
    folder: Path
    size: int
    """In bytes."""
    spared: str | None
    """Why it is not deleted, although it is old."""


def prune_runs(
    out: Path, *, keep: int, older_than: int = 0, findings: bool = False, dry_run: bool = False
) -> list[OldRun]:
    """Delete all but the `keep` newest runs of each kind. `older_than` is in days since a run last wrote."""
    if not (out / "runs").is_dir():
        raise UsageError(f"{out} holds no runs. Name the folder that was given to --out.")
    newer: Counter[str] = Counter()
    old = []
    for folder in _runs_in(out):
        kind = _kind(folder)
        newer[kind] += 1
        if newer[kind] <= keep:
            continue
        files = [path.lstat() for path in folder.rglob("*") if path.is_file()]
        if older_than and any(file.st_mtime > time.time() - older_than * _DAY for file in files):
            continue
        spared = None
        if is_driven(folder):
            spared = "it is running"
        elif not findings and any(any(folder.glob(f"{name}/*")) for name in ("findings", "unconfirmed")):
            spared = "it holds findings. Copy them to fixtures/, then add --findings"
        elif not dry_run:
            spared = _delete(folder)
        old.append(OldRun(folder, sum(file.st_size for file in files), spared))
    return old


def _runs_in(out: Path) -> list[Path]:
    """The newest first. A run that was renamed, as to keep it for a baseline, is not among them."""
    started = {
        folder: (name[2], folder.stat().st_mtime_ns)
        for folder in (out / "runs").iterdir()
        if (name := _RUN_ID.fullmatch(folder.name)) and folder.is_dir() and not folder.is_symlink()
    }
    return sorted(started, key=started.__getitem__, reverse=True)


def _kind(folder: Path) -> str:
    """Runs that were cut short are a kind of their own, so that they never push out a finished one."""
    if not folder.name[0].isdigit():
        return folder.name.partition("-")[0]
    return next((name for name in (RESULTS_FILE, GATE_MARKER) if (folder / name).exists()), "other")


def _delete(folder: Path) -> str | None:
    try:
        with driving(folder):
            remove(folder)
    except Busy:
        return "it is running"
    if folder.exists():
        raise AspireError(f"{folder}: cannot be deleted. Check who owns it, then try again.")
    return None
