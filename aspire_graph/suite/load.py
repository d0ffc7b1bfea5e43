"""Read a suite and its fixture files."""

from collections.abc import Iterator
from pathlib import Path

from aspire_graph.rules.base import OLD_BOOLEANS
from aspire_graph.rules.document import Document, read_document
from aspire_graph.rules.problems import Keys, SuiteError, suggest
from aspire_graph.rules.shape import build, check_version
from aspire_graph.suite.check_fixtures import check_fixtures
from aspire_graph.suite.check_rules import check_rules
from aspire_graph.suite.check_setup import check_setup
from aspire_graph.suite.check_workflows import check_workflows
from aspire_graph.suite.fixture import Fixture
from aspire_graph.suite.fixture_files import (
    SUFFIXES,
    files_under,
    is_litter,
    looks_like_fixture,
    other_suites,
    strays,
)
from aspire_graph.suite.model import FIXTURES_FOLDER, Origin, Suite
from aspire_graph.suite.release import check_waivers

SUITE_FILE = "aspire.yaml"


def load_suite(path: Path, *, fixtures: Path | None = None) -> Suite:
    """Read and check a suite: a file, or a folder that holds aspire.yaml.

    Its fixtures are those inline and those in its `fixtures_folder`, or else only those in `fixtures`.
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
    own = folder / str(document.data.get("fixtures_folder") or FIXTURES_FOLDER)
    if found and "fixtures_folder" in document.data and not own.exists():
        # With no inline fixture the gate has nothing to run, so a misspelt folder cannot go unseen.
        cure = "Correct the name, or remove the key."
        problems.append(f"{document.place(('fixtures_folder',))}: there is no folder {own}. {cure}")
    for file in files_under(own if fixtures is None else Path(fixtures), problems):
        if file.resolve() != path.resolve():
            found += _read(file, _name(file, folder), problems)
    if fixtures is None:
        problems += strays(folder / path.name, own)
    if suite is None:
        raise SuiteError(problems)

    suite = suite.model_copy(update={"fixtures": [fixture for fixture, _ in found]})
    suite.locate(path.resolve(), document, [origin for _, origin in found], fixtures)
    checks = [*check_setup(suite), *check_rules(suite), *check_workflows(suite), *check_waivers(suite)]
    problems += [f"{suite.place(*keys)}: {message}" for keys, message in checks]
    problems += _misfits(suite, own)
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


def _read(file: Path, name: str, problems: list[str]) -> list[tuple[Fixture, Origin]]:
    if is_litter(file):
        return []
    if file.suffix.lower() not in SUFFIXES:
        if looks_like_fixture(file):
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


def _misfits(suite: Suite, own: Path) -> list[str]:
    """What is wrong with the fixtures. Those of another suite that reads the same folder get one message."""
    found = [(keys, suite.place(*keys), message) for keys, message in check_fixtures(suite)]
    foreign = {
        place.file
        for keys, place, _ in found
        if keys[2:] in (("workflow",), ("breaks",)) and place.file != suite.place().file
    }
    sharing = [
        name
        for name, folder in (other_suites(suite.path) if foreign and not suite.fixtures_from else {}).items()
        if folder.is_relative_to(own.resolve())
    ]
    if not sharing:
        return [f"{place}: {message}" for _, place, message in found]
    return [
        f"{min(foreign)}:1: this names a rule or workflow that {suite.path.name} lacks, and may belong to "
        f"{' or '.join(sharing)}, which also keeps fixtures in {suite.fixtures_folder}/. Give each suite a "
        f"folder of its own, as with `fixtures_folder: fixtures-{suite.path.stem}`.",
        *(f"{place}: {message}" for _, place, message in found if place.file not in foreign),
    ]
