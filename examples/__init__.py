"""Example agents. They ship as data, and run from a copy."""

import itertools
from pathlib import Path

from aspire_graph.errors import UsageError

SUPPORT_DESK = Path(__file__).parent / "support_desk"


def files_of(example: Path) -> dict[Path, bytes]:
    """The example's own files, without what running it in place leaves behind."""
    names = (file.relative_to(example) for file in sorted(example.rglob("*")) if file.is_file())
    return {
        name: (example / name).read_bytes()
        for name in names
        if not any(part.startswith(".") or part == "__pycache__" for part in name.parts)
    }


def copy_example(example: Path, folder: Path, *, or_beside: bool = False) -> Path:
    """Copy it to a new or empty folder, or keep an unedited copy that is there. No file is overwritten.

    A folder that holds anything else is an error, or with `or_beside` gives way to `folder-2`, and so on.
    """
    files = files_of(example)
    for number in itertools.count(1):
        place = folder if number == 1 else folder.with_name(f"{folder.name}-{number}")
        if all((place / name).is_file() and (place / name).read_bytes() == files[name] for name in files):
            return place
        if not (place.exists() or place.is_symlink()) or (place.is_dir() and not any(place.iterdir())):
            break
        if not or_beside:
            raise UsageError(
                f"{folder}: holds other files, or an edited example. Name a new or empty folder."
            )
    for name, content in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        with (place / name).open("xb") as file:
            file.write(content)
    return place
