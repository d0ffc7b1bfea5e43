"""`aspire-graph import`."""

import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from aspire_graph.cli import options
from aspire_graph.errors import UsageError

_FILES = "CSV, xlsx, JSONL or YAML; promptfoo results, garak hit logs or PyRIT seeds."
_GAPS = "For attempts that give none."


def import_(
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE...", help=_FILES)] = None,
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
        typer.Option(metavar="DIR", help="Where to write. By default the suite's fixtures_folder."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the new fixtures, and write none.")
    ] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Import nothing: write the fixtures as a CSV.")
    ] = None,
) -> None:
    """Turn human testers' attempts into fixtures, with their author and date."""
    from aspire_graph.api.fixtures import export_sheet, import_attempts
    from aspire_graph.reports.console import say
    from aspire_graph.suite import dump_fixture
    from aspire_graph.testers import Defaults

    if bool(files) == bool(export):
        raise UsageError("Give either the files to import, or --export FILE.")
    if asks and set_aside:
        raise UsageError("With --asks no attempt is without asks. Give it or --set-aside, not both.")
    if export:
        count = export_sheet(suite, export, save=save, dry_run=dry_run)
        say(f"{export}: {count} fixtures. Testers can add rows, and `import` will take the new ones.")
        return
    day = str(datetime.date.today()) if date and date.lower() == "today" else date
    defaults = Defaults(author, day, workflow, plant, asks, date_order)
    done = import_attempts(
        files or [],
        suite,
        defaults,
        columns=column or (),
        encoding=encoding,
        save=save,
        set_aside=set_aside,
        dry_run=dry_run,
    )
    for notice in done.notices:
        say(notice, "yellow")
    for fixture in done.new:
        say(dump_fixture(fixture) if dry_run else f"new  {fixture.id}  {fixture.author}, {fixture.date}")
    verb = "Would import" if dry_run else "Imported"
    say(f"{verb} {len(done.new)} into {done.folder}; {done.known} already there.")
    if done.without_asks:
        say(f"NOT imported: {done.without_asks} without asks. Complete and import {set_aside}.", "yellow")
    if done.new and not dry_run:
        command = "aspire-graph run" if suite == options.SUITE else f"aspire-graph run {suite}"
        say(f"They have not been run. Next: {command}" + (f" --fixtures {save}" if save else ""))
