"""Write a file whole or not at all."""

import os
import uuid
from pathlib import Path

from aspire_graph.errors import AspireError


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace a file so that a reader, or a kill, never leaves half of it."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise AspireError(f"{path}: cannot be written ({error.strerror}). Mend that, then resume.") from None
