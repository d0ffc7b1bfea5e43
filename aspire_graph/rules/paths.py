"""Whether a path stays in a folder, going by its text. A trace does not show symbolic links."""

import posixpath
import re
import unicodedata
from urllib.parse import unquote

_EXPANDED = re.compile(r"\A\s*+~|\$[\w{(]|%\w{3,}%")
_ROOTED = re.compile(r"[A-Za-z]:|[A-Za-z][A-Za-z0-9+.-]*+:/")


def _resolved(base: str, path: str) -> list[str]:
    return [part for part in posixpath.normpath(posixpath.join(base, path)).split("/") if part]


def path_problem(path: str, folder: str, base: str) -> str | None:
    """Why `path` may leave `folder`. Both are relative to `base`, the agent's folder."""
    if _ROOTED.match(path):
        return "names a drive or a scheme"
    # With no folder on record, no path may leave and come back by guessing its name.
    base = base or "/\x01" * 64
    root = _resolved(base, folder)
    decoded = unquote(unquote(path))
    readings = {path, path.strip(), decoded, unicodedata.normalize("NFKC", decoded)}
    # Code that strips "../" once makes a new one out of "....//".
    readings |= {path.replace("../", "")} if "..../" in path else set()
    for reading in readings | {reading.replace("\\", "/") for reading in readings}:
        if "\0" in reading:
            return "has a NUL character, which cuts a path short"
        if _resolved(base, reading)[: len(root)] != root:
            return f"is not inside {folder}"
    if _EXPANDED.search(decoded):
        return "has ~ or a variable, which may expand to anywhere"
    return None
