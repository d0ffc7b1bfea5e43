"""Find the files that hold a suite's fixtures, and those that no suite would run."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from aspire_graph.rules.document import read_document
from aspire_graph.rules.problems import Place, StrayFixtures, SuiteError
from aspire_graph.suite.model import FIXTURES_FOLDER

SUFFIXES = (".yaml", ".yml")
# Notes, code and reports may quote a fixture without being one.
_QUOTING = (".md", ".py", ".pyc", ".html", ".xml", ".sarif", ".jsonl")
_SUITE_OR_RESULT = re.compile(rb"^agent:|\"agent\": *\{|\A\{\s*\"format\":", re.MULTILINE)
_FIXTURE_KEYS = [re.compile(rb"\b%b[\"']?[ \t]*:" % key) for key in (b"workflow", b"plant", b"asks")]


def files_under(root: Path, problems: list[str]) -> Iterator[Path]:
    if not root.is_dir():
        yield from [root] if os.path.lexists(root) else []
        return

    def unreadable(error: OSError) -> None:
        problems.append(f"{error.filename}: cannot list this folder ({error.strerror}). Check its mode.")

    seen = set()
    for parent, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(set(folders) - {".git", ".aspire", "__pycache__"})
        yield from (Path(parent, name) for name in sorted(names))


def looks_like_fixture(file: Path) -> bool:
    start = b"" if file.suffix.lower() in _QUOTING else _start(file)
    return all(key.search(start) for key in _FIXTURE_KEYS) and not _SUITE_OR_RESULT.search(start)


def _start(file: Path) -> bytes:
    try:
        if not file.is_file():
            return b""
        with file.open("rb") as opened:
            return opened.read(200_000).replace(b"\0", b"")
    except OSError:
        return b""


def is_litter(file: Path) -> bool:
    """What editors, macOS and an unfinished save leave beside a real file."""
    return file.name.startswith(("._", ".#", ".saving-")) or file.name.endswith(("~", ".swp", ".swo", "#"))


def other_suites(suite_file: Path) -> dict[str, Path]:
    """The other suites in this one's folder, by name, each with its folder of fixtures."""
    found = {}
    for file in sorted(suite_file.parent.glob("*")):
        if file.suffix.lower() not in SUFFIXES or file.name == suite_file.name or is_litter(file):
            continue
        try:
            data = read_document(file, file.name).data if b"agent" in _start(file) else None
        except SuiteError:
            continue
        if isinstance(data, dict) and isinstance(data.get("agent"), dict) and "load" in data["agent"]:
            found[file.name] = (file.parent / str(data.get("fixtures_folder") or FIXTURES_FOLDER)).resolve()
    return found


def strays(suite_file: Path, own: Path) -> Iterator[str]:
    """Fixtures beside the suite and in no suite's folder: loose, or under a name like `fixtures/`."""
    folder = suite_file.parent
    claimed = [own.resolve(), *other_suites(suite_file).values()]
    for entry in sorted(folder.glob("*")):
        near = entry.stem.lower() in ("fixture", "fixtures") or entry.suffix.lower() in SUFFIXES
        if not near or entry.name == suite_file.name or is_litter(entry):
            continue
        if own.exists() and entry.exists() and entry.samefile(own):
            continue
        files = (file.parent.resolve() / file.name for file in files_under(entry, []))
        if any(looks_like_fixture(file) for file in files if not any(map(file.is_relative_to, claimed))):
            message = f"these fixtures would not be run. Move them into {os.path.relpath(own, folder)}/."
            yield StrayFixtures(Place(entry.name, 1), message)
