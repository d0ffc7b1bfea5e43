"""What stored files share: atomic writes, digests and a format number."""

import errno
import hashlib
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

from aspire_graph.errors import AspireError, NewerFormat

FORMAT: Final = 1
"""Of results, traces and a search's files. Suites and fixtures have a `version` of their own."""


def require_format(place: object, found: Any) -> None:
    """Refuse what a newer Aspire Graph wrote. `found` is the format number that it carries."""
    if isinstance(found, int) and found > FORMAT:
        raise NewerFormat(place, found, FORMAT)


def digest(data: Any, length: int = 20) -> str:
    """A hash of JSON data. Stored files are named by these, so the recipe must not change."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=str).encode()).hexdigest()[:length]


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace a file so that a reader, or a kill, never leaves half of it."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def explained(error: OSError, written: Path | None = None) -> AspireError:
    """The error with a place and a cure. A failed write does not name its file, so give it as `written`."""
    cause = error.strerror or str(error)
    if written:
        cause = f"{written}: cannot be written ({cause})"
    elif error.filename:
        cause = f"{error.filename}: {cause}"
    if is_disk_full(error):
        cure = "Make room, as with `aspire-graph prune`, then try again. A run or search takes --resume."
        return AspireError(f"{cause}. {cure}")
    return AspireError(f"{cause}. Fix that, then try again.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise explained(error, path) from None
