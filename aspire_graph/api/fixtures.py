"""`import` and `dataset`: bring testers' attempts in as fixtures, and send fixtures out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from aspire_graph import testers
from aspire_graph.errors import UsageError
from aspire_graph.gate import choose_fixtures
from aspire_graph.rules.problems import StrayFixtures
from aspire_graph.suite import Fixture, Suite, SuiteError, load_suite
from aspire_graph.testers.export import export_attempts


class Imported(NamedTuple):
    folder: Path
    new: list[Fixture]
    known: int
    without_asks: int
    notices: list[str]


def import_attempts(
    files: list[Path],
    suite: Path,
    defaults: testers.Defaults,
    *,
    columns: Sequence[str] = (),
    encoding: str | None = None,
    save: Path | None = None,
    set_aside: Path | None = None,
    dry_run: bool = False,
) -> Imported:
    """Import all the attempts or none. `columns` are written YOURS=FIELD."""
    loaded = _load(suite, files, save)
    notices: list[str] = []
    attempts, problems, renamed = [], [], testers.renamed_columns(columns)
    for file in files:
        try:
            attempts += testers.read_attempts(file, notices, encoding=encoding, renamed=renamed)
        except SuiteError as error:
            problems += error.problems
    try:
        plan = testers.plan_import(loaded, attempts, defaults, set_aside=bool(set_aside))
    except SuiteError as error:
        problems += error.problems
    if problems:
        raise UsageError(f"{SuiteError(problems)}\nNothing was imported.")

    folder = save or loaded.folder / loaded.fixtures_folder
    if not dry_run:
        fresh = set_aside and plan.without_asks and _write_new(set_aside, export_attempts(plan.without_asks))
        try:
            testers.save_all(plan.new, folder)
        except BaseException:
            if set_aside and fresh:
                set_aside.unlink()
            raise
    return Imported(folder, plan.new, len(plan.known), len(plan.without_asks), notices)


def export_sheet(suite: Path, file: Path, *, save: Path | None = None, dry_run: bool = False) -> int:
    """Write the fixtures to a new CSV file for testers, and say how many there are."""
    loaded = _load(suite, [], save)
    if not dry_run:
        _write_new(file, testers.export_fixtures(loaded))
    return len(loaded.fixtures)


def export_dataset(suite: Path, name: str, *, fixtures: Path | None = None) -> Mapping[Any, int]:
    """Send the fixtures to a LangSmith dataset, and count its examples by what became of them."""
    from aspire_graph.search.langsmith.dataset import export_fixtures

    if not name.strip():
        raise UsageError("--name is empty. Name the dataset.")
    loaded = load_suite(suite, fixtures=fixtures)
    return export_fixtures(loaded, choose_fixtures(loaded), name)


def _load(path: Path, files: list[Path], save: Path | None) -> Suite:
    """The suite, with the fixtures that are already in `save` among its own."""
    try:
        suite = load_suite(path)
    except SuiteError as error:
        strays = {problem.place.file for problem in error.problems if isinstance(problem, StrayFixtures)}
        for file in files:
            if file.name in strays:
                raise UsageError(
                    f"{file}: beside the suite, it would be taken for fixtures that never run. "
                    "Move it to another folder, such as testers/, and import it from there."
                ) from None
        raise
    if save is None or not save.is_dir() or save.resolve() == suite.folder:
        return suite
    others = [
        fixture for fixture in load_suite(path, fixtures=save).fixtures if fixture not in suite.fixtures
    ]
    return suite.model_copy(update={"fixtures": [*suite.fixtures, *others]})


def _write_new(file: Path, content: bytes) -> bool:
    """Whether the file had to be made. One that is there may hold a tester's work."""
    if file.is_file() and file.read_bytes() == content:
        return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as opened:
            opened.write(content)
    except OSError as error:
        raise UsageError(f"{file} cannot be written: {error.strerror}. Name a new file.") from None
    return True
