"""Follow a `$ref` in a JSON Schema. The parent process uses this too."""

from typing import Any


def referenced(root: Any, reference: str) -> Any:
    """The part of `root` that a reference names. None if it is missing, or in another document."""
    target = root if reference.startswith("#") else None
    for key in reference.split("/")[1:]:
        target = target.get(key) if isinstance(target, dict) else None
    return target
