"""A run's folder, and the record of which suite and agent it belongs to."""

import json
import secrets
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from aspire_graph.errors import UsageError
from aspire_graph.files import FORMAT, digest, require_format, write_atomic
from aspire_graph.lab.fingerprint import code_of, require_unchanged, sources
from aspire_graph.suite import Suite


def new_run_id(time_zone: tzinfo | None = UTC) -> str:
    return f"{datetime.now(time_zone):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def open_run(folder: Path, suite: Suite) -> str:
    """Make a run's folder, or check that nothing changed since it was made. Returns a hash of the code."""
    found = sources(suite, folder.parent.parent)
    record = folder / "sources.json"
    if record.exists():
        require_unchanged(_recorded_sources(record), found, folder.name)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomic(record, json.dumps({"format": FORMAT, "sources": found}))
    return digest(code_of(found))


def _recorded_sources(record: Path) -> dict[str, str]:
    try:
        data = json.loads(record.read_bytes())
        require_format(record, data.get("format"))
        return dict(data["sources"].items())
    except (OSError, ValueError, LookupError, AttributeError, RecursionError):
        cause = "is damaged, so there is no telling whether the agent has changed"
        raise UsageError(f"{record}: {cause}. Start a new run, without --resume.") from None


def latest_run(out: Path, marker: str) -> str:
    """The id of the newest run whose folder holds the file `marker`."""
    found = sorted((out / "runs").glob(f"*/{marker}"), key=lambda file: file.stat().st_mtime_ns)
    if not found:
        raise UsageError(f"{out} holds no run to resume. Check --out, or start one.")
    return found[-1].parent.name
