"""What a trial's changes to files, databases and the store hold."""

import contextlib
import json
import posixpath
from typing import Any

from ..trace import MAX_CONTENT_BYTES, SQLITE_HEADER, Change
from .dotted import MISSING, flatten, reach


def is_under(path: str, folders: list[str]) -> bool:
    """Whether a changed path is one of these, or lies below one."""
    return any(f"{path}/".startswith(f"{posixpath.normpath(folder)}/") for folder in folders)


def unread_database(change: Change) -> str | None:
    """Why it is not known whether this change to a file changed a database."""
    if change.database:
        return (
            f"the database {change.database.path} cannot be read" if change.database.changed is None else None
        )
    # Databases are only compared for a suite that has a rule on them, which a stored run may have lacked.
    if str(change.value).startswith(SQLITE_HEADER) or change.path.endswith("-wal"):
        return f"this trace does not say what changed in the database {change.path}"
    return None


def content_of(change: Change, path: str) -> tuple[list[Any], str | None]:
    """The values at a dotted path in what was written, and why there may be more of them."""
    data, gap = change.value, None
    if change.target == "files":
        gap = unread_database(change)
        if change.database:
            data, whole = change.database.rows, change.database.complete
        else:
            whole = len(str(data).encode(errors="replace")) < MAX_CONTENT_BYTES
        if not whole:
            gap = gap or f"only the first {MAX_CONTENT_BYTES:,} bytes written to {change.path} are recorded"
        if isinstance(data, str) and path != ".":
            with contextlib.suppress(ValueError, RecursionError):
                data = json.loads(data)
    if data is None or data == {}:
        return [], gap
    found = [data] if path == "." else flatten(reach(data, path))
    return [value for value in found if value is not MISSING and value is not None], gap
