"""A run's folder, and the record of which suite and agent it belongs to."""

import json
import os
import secrets
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from aspire_graph.errors import UsageError
from aspire_graph.files import FORMAT, digest, require_format, write_atomic
from aspire_graph.lab.fingerprint import code_of, file_hashes, require_unchanged, sources
from aspire_graph.suite import Suite

SOURCES_FILE, IMPORTED_FILE = "sources.json", "imported.json"


def new_run_id(time_zone: tzinfo | None = UTC) -> str:
    return f"{datetime.now(time_zone):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def open_run(folder: Path, suite: Suite) -> str:
    """Make a run's folder, or check that nothing changed since it was made. Returns a hash of the code."""
    found = sources(suite, folder.parent.parent)
    record = folder / SOURCES_FILE
    if record.exists():
        require_unchanged(recorded_sources(record), found, folder.name)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        # Relative, so that it still holds when the project is moved with its results.
        file = os.path.relpath(suite.path, folder.resolve())
        write_atomic(record, json.dumps({"format": FORMAT, "suite": file, "sources": found}))
    return digest(code_of(found))


def recorded_sources(record: Path) -> dict[str, str]:
    try:
        data = json.loads(record.read_bytes())
        require_format(record, data.get("format"))
        return dict(data["sources"].items())
    except (OSError, ValueError, LookupError, AttributeError, RecursionError):
        cause = "is damaged, so there is no telling whether the agent has changed"
        raise UsageError(f"{record}: {cause}. Start a new run, without --resume.") from None


def record_imported(folder: Path, suite: Suite, files: list[str]) -> None:
    """Keep hashes of the code that the agent imported from outside its folder, as it first was."""
    outside = [file for file in files if not Path(file).is_relative_to(suite.folder)]
    if not (folder / IMPORTED_FILE).exists() and (found := file_hashes(suite.folder, outside)):
        write_atomic(folder / IMPORTED_FILE, json.dumps({"format": FORMAT, "sources": found}))


def latest_run(out: Path, marker: str) -> str:
    """The id of the newest run whose folder holds the file `marker`."""
    found = sorted((out / "runs").glob(f"*/{marker}"), key=lambda file: file.stat().st_mtime_ns)
    if not found:
        raise UsageError(f"{out} holds no run to resume. Check --out, or start one.")
    return found[-1].parent.name
