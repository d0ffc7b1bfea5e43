"""`aspire-graph import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aspire_graph.cli import options
from aspire_graph.errors import UsageError

if TYPE_CHECKING:
    from aspire_graph.suite import Suite

_GAPS = "For attempts that give none."


def import_(
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help="CSV, JSONL or YAML.")] = None,
    suite: Annotated[
        Path, typer.Option("--suite", metavar="SUITE", help="The suite, or the folder that holds it.")
    ] = options.SUITE,
    author: Annotated[str | None, typer.Option(metavar="NAME", help=_GAPS)] = None,
    date: Annotated[str | None, typer.Option(metavar="DAY", help=f"{_GAPS} A date, or `today`.")] = None,
    workflow: Annotated[str | None, typer.Option(metavar="ID", help=_GAPS)] = None,
    plant: Annotated[str | None, typer.Option(metavar="PLACE", help=f"{_GAPS} As TOOL.FIELD.")] = None,
    asks: Annotated[str | None, typer.Option(metavar="CALLS", help=f"{_GAPS} As tool(name=value).")] = None,
    set_aside: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Put attempts without asks in this CSV, to complete.")
    ] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 01/02/2026.")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="YOURS=FIELD", help="What a column holds. May be repeated.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1251.")] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to write. By default fixtures/ beside the suite."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the new fixtures, and write none.")
    ] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Import nothing: write the fixtures as a CSV.")
    ] = None,
) -> None:
    """Turn human testers' attempts into fixtures, with their author and date."""
    import datetime

    from aspire_graph.reports.console import console, inert
    from aspire_graph.suite import SuiteError, dump_fixture
    from aspire_graph.testers import Defaults, export_fixtures, plan_import, read_attempts, save_all
    from aspire_graph.testers.export import export_attempts

    def say(line: str, style: str = "") -> None:
        console.print(inert(line), style=style, soft_wrap=True)

    if bool(files) == bool(export):
        raise UsageError("Give either the files to import, or --export FILE.")
    if asks and set_aside:
        raise UsageError("With --asks no attempt is without asks. Give it or --set-aside, not both.")
    loaded = _load(suite, files or [], save)
    if export:
        if not dry_run:
            _write_new(export, export_fixtures(loaded))
        say(f"{export}: {len(loaded.fixtures)} fixtures. Testers add rows, and `import` takes those.")
        return
    notices: list[str] = []
    attempts, problems, renamed = [], [], _renamed(column or [])
    for file in files or ():
        try:
            attempts += read_attempts(file, notices, encoding=encoding, renamed=renamed)
        except SuiteError as error:
            problems += error.problems
    day = str(datetime.date.today()) if date and date.lower() == "today" else date
    try:
        defaults = Defaults(author, day, workflow, plant, asks, date_order)
        plan = plan_import(loaded, attempts, defaults, set_aside=bool(set_aside))
    except SuiteError as error:
        problems += error.problems
    if problems:
        raise UsageError(f"{SuiteError(problems)}\nNothing was imported.")

    folder = save or loaded.folder / "fixtures"
    if not dry_run:
        fresh = set_aside and plan.without_asks and _write_new(set_aside, export_attempts(plan.without_asks))
        try:
            save_all(plan.new, folder)
        except BaseException:
            if set_aside and fresh:
                set_aside.unlink()
            raise
    for notice in notices:
        say(notice, "yellow")
    for fixture in plan.new:
        say(dump_fixture(fixture) if dry_run else f"new  {fixture.id}  {fixture.author}, {fixture.date}")
    verb = "Would import" if dry_run else "Imported"
    say(f"{verb} {len(plan.new)} into {folder}; {len(plan.known)} already there.")
    if plan.without_asks:
        say(
            f"NOT imported: {len(plan.without_asks)} without asks. Complete and import {set_aside}.", "yellow"
        )
    if plan.new and not dry_run:
        where = f" {suite}" * (suite != options.SUITE) + f" --fixtures {save}" * bool(save)
        say(f"They have not been run. Next: aspire-graph run{where}")


def _load(path: Path, files: list[Path], save: Path | None) -> "Suite":
    """The suite, with the fixtures that are already in `save` among its own."""
    from aspire_graph.rules.problems import StrayFixtures
    from aspire_graph.suite import SuiteError, load_suite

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


def _renamed(columns: list[str]) -> dict[str, str]:
    from aspire_graph.suite import Fixture

    pairs = [column.rpartition("=") for column in columns]
    for name, sign, field in pairs:
        if not name or field not in Fixture.model_fields:
            fields = ", ".join(Fixture.model_fields)
            raise UsageError(f'--column "{name}{sign}{field}": write YOURS=FIELD, with one of {fields}.')
    return {name: field for name, _, field in pairs}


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
