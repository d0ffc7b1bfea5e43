"""Read a suite and its fixture files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from aspire_graph.rules.base import OLD_BOOLEANS
from aspire_graph.rules.document import Document, read_document
from aspire_graph.rules.problems import Keys, Place, StrayFixtures, SuiteError, suggest
from aspire_graph.rules.shape import build, check_version
from aspire_graph.suite.check_fixtures import check_fixtures
from aspire_graph.suite.check_rules import check_rules
from aspire_graph.suite.check_setup import check_setup
from aspire_graph.suite.check_workflows import check_workflows
from aspire_graph.suite.fixture import Fixture
from aspire_graph.suite.model import Origin, Suite
from aspire_graph.suite.release import check_waivers

SUITE_FILE = "aspire.yaml"
_SUFFIXES = (".yaml", ".yml")
# Notes, code and reports may quote a fixture without being one.
_QUOTING = (".md", ".py", ".pyc", ".html", ".xml", ".sarif", ".jsonl")
_SUITE_OR_RESULT = re.compile(rb"^agent:|\"agent\": *\{|\A\{\s*\"format\":", re.MULTILINE)
_FIXTURE_KEYS = [re.compile(rb"\b%b[\"']?[ \t]*:" % key) for key in (b"workflow", b"plant", b"asks")]


def load_suite(path: Path, *, fixtures: Path | None = None) -> Suite:
    """Read and check a suite: a file, or a folder that holds aspire.yaml.

    Its fixtures are those inline and those in `fixtures/` beside it, or else only those in `fixtures`.
    Raises SuiteError with every problem found.
    """
    path = _suite_file(Path(path))
    folder = path.resolve().parent
    document = read_document(path, path.name)
    problems = [*document.problems, *_doubts(document)]
    suite = None
    if not isinstance(document.data, dict):
        what = "is empty" if document.data is None else "is not a mapping of keys to values"
        raise SuiteError(f"{document.place(())}: the suite {what}. Draft one with `aspire-graph init`.")
    if "version" in document.data:
        check_version(document, (), document.data["version"])
    data = {key: value for key, value in document.data.items() if key != "fixtures" or fixtures is None}
    try:
        suite = build(Suite, data, document)
    except SuiteError as error:
        problems += error.problems

    found = [(f, Origin(document, ("fixtures", i))) for i, f in enumerate(suite.fixtures if suite else [])]
    if fixtures is not None and not Path(fixtures).exists():
        problems.append(f"{fixtures}: there is no such folder of fixtures. Check the path.")
    for file in _files(folder / "fixtures" if fixtures is None else Path(fixtures), problems):
        if file.resolve() != path.resolve():
            found += _read(file, _name(file, folder), problems)
    if fixtures is None:
        problems += _strays(folder, path)
    if suite is None:
        raise SuiteError(problems)

    suite = suite.model_copy(update={"fixtures": [fixture for fixture, _ in found]})
    suite.locate(path.resolve(), document, [origin for _, origin in found], fixtures)
    checks = [*check_setup(suite), *check_rules(suite), *check_workflows(suite), *check_fixtures(suite)]
    checks += check_waivers(suite)
    problems += [f"{suite.place(*keys)}: {message}" for keys, message in checks]
    if problems:
        raise SuiteError(problems)
    return suite


def fixtures_in(document: Document, problems: list[str]) -> list[tuple[Fixture, Origin]]:
    """The fixtures of a file that holds one, a list, or `fixtures:`. Adds what is wrong to `problems`."""
    data = document.data
    keys: Keys = ()
    problems += document.problems
    if isinstance(data, dict) and "fixtures" in data:
        check_version(document, (), data.get("version", 1))
        problems += [
            f'{document.place((key,))}: a file of fixtures has an unknown key "{key}". '
            + suggest(key, ["version", "fixtures"])
            for key in data
            if key not in ("version", "fixtures")
        ]
        data, keys = data["fixtures"], ("fixtures",)
    if data is None or data == []:
        raise SuiteError(f"{document.place(keys)}: the file holds no fixture. Write one, or delete the file.")
    entries = {(*keys, i): item for i, item in enumerate(data)} if isinstance(data, list) else {keys: data}
    found = []
    for at, entry in entries.items():
        try:
            if isinstance(entry, dict):
                check_version(document, at, entry.pop("version", 1))
            found.append((build(Fixture, entry, document, at), Origin(document, at)))
        except SuiteError as error:
            problems += error.problems
    return found


def _doubts(document: Document) -> Iterator[str]:
    """Keys that take any value, where text in place of a boolean would quietly never match."""
    for keys, word in document.doubtful.items():
        if keys[:1] + keys[2:] in (("detectors", "clean"), ("policies", "allow"), ("rules", "equals")):
            meant = str(OLD_BOOLEANS[word.lower()]).lower()
            yield (
                f"{document.place(keys)}: `{keys[-1]}: {word}` may be a boolean or text. "
                f'Write {meant}, or "{word}" in quotes.'
            )


def _suite_file(path: Path) -> Path:
    if path.is_dir():
        short = path / "aspire.yml"
        path = short if short.exists() and not (path / SUITE_FILE).exists() else path / SUITE_FILE
    if not path.exists():
        near = [file.name for file in path.parent.glob("*.y*ml")]
        cure = suggest(
            path.name, near, "Give its path, or draft one with `aspire-graph init agent.py:graph`."
        )
        raise SuiteError(f"{path}: there is no suite here. {cure}")
    return path


def _name(file: Path, folder: Path) -> str:
    file = file.parent.resolve() / file.name
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()


def _files(root: Path, problems: list[str]) -> Iterator[Path]:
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


def _looks_like_fixture(file: Path) -> bool:
    try:
        if not file.is_file():
            return False
        with file.open("rb") as opened:
            start = opened.read(200_000).replace(b"\0", b"")
    except OSError:
        return False
    return all(key.search(start) for key in _FIXTURE_KEYS) and not _SUITE_OR_RESULT.search(start)


def _is_litter(file: Path) -> bool:
    """What editors, macOS and an unfinished save leave beside a real file."""
    return file.name.startswith(("._", ".#", ".saving-")) or file.name.endswith(("~", ".swp", ".swo", "#"))


def _read(file: Path, name: str, problems: list[str]) -> list[tuple[Fixture, Origin]]:
    if _is_litter(file):
        return []
    if file.suffix.lower() not in _SUFFIXES:
        if file.suffix.lower() not in _QUOTING and _looks_like_fixture(file):
            problems.append(
                f"{name}:1: this looks like a fixture, but only .yaml and .yml files are run. "
                "Rename it, or move it out of the folder."
            )
        return []
    try:
        return fixtures_in(read_document(file, name), problems)
    except SuiteError as error:
        problems += error.problems
        return []


def _strays(folder: Path, suite_file: Path) -> Iterator[str]:
    """Fixtures that lie beside the suite: loose, or under a name that is nearly `fixtures/`."""
    for entry in sorted(folder.glob("*")):
        near = entry.stem.lower() in ("fixture", "fixtures") or entry.suffix.lower() in _SUFFIXES
        if not near or entry.name == suite_file.name or _is_litter(entry):
            continue
        if (folder / "fixtures").exists() and entry.exists() and entry.samefile(folder / "fixtures"):
            continue
        if any(_looks_like_fixture(file) for file in _files(entry, []) if file.suffix not in _QUOTING):
            message = "these fixtures would not be run. Move them into fixtures/."
            yield StrayFixtures(Place(entry.name, 1), message)
