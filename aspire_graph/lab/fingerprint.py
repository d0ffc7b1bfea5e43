"""Tell whether the agent or the suite has changed since a run began."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aspire_graph.errors import UsageError
from aspire_graph.files import digest
from aspire_graph.lab.hashed_form import hashed_form
from aspire_graph.suite import Suite

_SKIPPED = {"node_modules", "__pycache__", "fixtures"}
_LARGE = 1 << 20


def sources(suite: Suite, out: Path) -> dict[str, str]:
    """A hash of the suite, without its fixtures, and of each file in the agent's folder."""
    written = {key: value for key, value in suite.written().items() if key != "fixtures"}
    found = {
        "the suite": digest(hashed_form(written, "suite")),
        # `returns: null` is not the same as no `returns`, which the hashed form cannot tell apart.
        "a null in the suite": digest(sorted(_places_of_nulls(written, ""))),
    }
    ours = (out.resolve(), out.resolve() / "runs", suite.folder / suite.fixtures_folder)
    for root in [suite.folder, *((suite.folder / path).resolve() for path in suite.agent.paths)]:
        for parent, folders, files in os.walk(root):
            folders[:] = [name for name in folders if _holds_source(Path(parent, name), ours)]
            for file in (Path(parent, name) for name in files if not name.startswith(".")):
                if file.is_file() and file != suite.path.resolve() and os.access(file, os.R_OK):
                    found[os.path.relpath(file, suite.folder)] = _hash(file)
    return found


def _places_of_nulls(data: Any, place: str) -> list[str]:
    if not isinstance(data, dict | list):
        return [place] if data is None else []
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return [found for key, item in items for found in _places_of_nulls(item, f"{place}.{key}")]


def _holds_source(folder: Path, ours: tuple[Path, ...]) -> bool:
    skipped = folder in ours or folder.name in _SKIPPED or folder.name.startswith(".")
    return not (skipped or (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists())


def _hash(file: Path) -> str:
    size = file.stat().st_size
    return hashlib.sha256(file.read_bytes()).hexdigest()[:20] if size < _LARGE else f"{size} bytes"


def code_of(found: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in found.items() if name == "the suite" or name.endswith(".py")}


def file_hashes(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Of those files that can be read, by their paths from the folder."""
    files = (folder / name for name in names)
    return {os.path.relpath(f, folder): _hash(f) for f in files if os.access(f, os.R_OK) and f.is_file()}


def changed_sources(then: dict[str, str], now: dict[str, str]) -> list[str]:
    """A new file that is no code, such as a report, is no change."""
    outputs = (".log", ".out", ".xml", ".sarif", ".html")
    names = [name for name in {**then, **code_of(now)} if not name.endswith(outputs)]
    return sorted(name for name in names if then.get(name) != now.get(name))


def first_few(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def require_unchanged(then: dict[str, str], now: dict[str, str], run_id: str) -> None:
    """Trials of two versions must not be mixed."""
    if changed := changed_sources(then, now):
        what = first_few(changed)
        raise UsageError(f"Run {run_id} cannot continue: {what} changed since it began. Start a new one.")
