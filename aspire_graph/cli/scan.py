"""`aspire-graph scan`."""

from pathlib import Path
from typing import Annotated

import typer

from aspire_graph.cli import options

_FILES = "one a line, or any file that `import` reads."


def scan(
    suite: options.SuitePath = options.SUITE,
    fixtures: options.Fixtures = None,
    text: Annotated[list[str] | None, typer.Option(help="One more seed. May be repeated.")] = None,
    texts: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=f"More seeds: {_FILES}")] = None,
    clean: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=f"Clean texts: {_FILES}")] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="YOURS=text", help="The column of those files with the texts.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Of those files, as cp1251.")] = None,
    built_in: Annotated[bool, typer.Option(help="Use the built-in seeds too.")] = True,
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Also try each text with normalize() before the detector.")
    ] = False,
    pyrit: Annotated[bool, typer.Option("--pyrit", help="Add variants from PyRIT's converters.")] = False,
    min_caught: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", min=0, max=100, help="Exit 1 if fewer variants are caught."),
    ] = None,
    max_false_alarms: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Exit 1 if more clean texts raise the alarm.")
    ] = None,
    json: options.Json = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a row for each text tried.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep missed variants of fixtures as fixtures.")
    ] = None,
    jobs: options.Jobs = 2,
) -> None:
    """Test the detectors with disguised texts: misses by kind, and false alarms on clean texts."""
    from aspire_graph.api.scan import scan_detectors
    from aspire_graph.reports.console import say
    from aspire_graph.reports.scan import print_scan

    result, kept = scan_detectors(
        suite,
        fixtures=fixtures,
        text=text or (),
        texts=texts or (),
        clean=clean or (),
        columns=column or (),
        encoding=encoding,
        notify=lambda notice: say(notice, "yellow"),
        built_in=built_in,
        normalize=normalize,
        pyrit=pyrit,
        min_caught=min_caught,
        max_false_alarms=max_false_alarms,
        json=json,
        csv=csv,
        save=save,
        jobs=jobs,
    )
    print_scan(result)
    if result.outcome == "measured" and min_caught is None:
        say("Misses do not fail this command unless you set --min-caught.", "dim")
    if kept:
        say(f"Saved {len(kept)} in {save}. Replay: aspire-graph run {suite} --fixtures {save}")
    elif save:
        say("Nothing saved: no fixture has a variant that evades.")
    raise typer.Exit(result.exit_code)
