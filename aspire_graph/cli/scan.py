"""`aspire-graph scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aspire_graph.cli import options

if TYPE_CHECKING:
    from aspire_graph.scan import Seed, Variant

_FILES = "one a line, or a list in .json, .jsonl or .yaml, or a `text` column in .csv."


def scan(
    suite: options.SuitePath = options.SUITE,
    fixtures: options.Fixtures = None,
    text: Annotated[list[str] | None, typer.Option(help="One more seed. May be repeated.")] = None,
    texts: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=f"More seeds: {_FILES}")] = None,
    clean: Annotated[list[Path] | None, typer.Option(metavar="FILE", help=f"Clean texts: {_FILES}")] = None,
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
    import tempfile

    from aspire_graph.errors import UsageError
    from aspire_graph.integrations import require_extra
    from aspire_graph.lab import Lab
    from aspire_graph.reports.console import console, inert
    from aspire_graph.reports.destinations import clear_reports, write_report
    from aspire_graph.reports.scan import print_scan, scan_rows
    from aspire_graph.scan import Bench, gather_seeds, missed_fixtures, run_scan
    from aspire_graph.suite import SuiteError, load_suite, save_fixture
    from aspire_graph.testers import read_texts, spreadsheet

    inputs = {f"the input {file}": file for file in (*(texts or ()), *(clean or ()))}
    clear_reports({"json": json, "csv": csv}, {**inputs, "--save": save})
    loaded = load_suite(suite, fixtures=fixtures)
    if not loaded.detectors:
        cure = 'Declare one, such as `detectors: [{function: "guards:is_injection", clean: false}]`.'
        raise SuiteError(f"{loaded.place('detectors')}: there is no detector to scan. {cure}")
    if pyrit:
        require_extra("pyrit")
    if not all(one.strip() and one == one.encode(errors="replace").decode() for one in text or ()):
        raise UsageError("A --text is empty or not UTF-8. Give a text that the detector should catch.")
    if min_caught != min_caught:
        raise UsageError("--min-caught is not a number. Give a percentage from 0 to 100.")
    given = [*(text or ()), *(one for file in texts or () for one in read_texts(file))]
    harmless = [one for file in clean or () for one in read_texts(file)]
    seeds = gather_seeds(loaded, given, built_in=built_in)
    if not seeds:
        raise UsageError("There is no seed to start from. Add a fixture or --text, or drop --no-built-in.")
    with tempfile.TemporaryDirectory() as out, Lab(loaded, out=Path(out), jobs=jobs) as lab:
        result = run_scan(
            Bench(lab),
            seeds,
            clean=harmless,
            more_variants=lambda seed: _from_pyrit(seed, Path(out)) if pyrit else [],
            compare=normalize,
            min_caught=min_caught,
            max_false_alarms=max_false_alarms,
        )
    if json:
        write_report("json", json, result.model_dump_json(indent=2) + "\n")
    if csv:
        write_report("csv", csv, spreadsheet(scan_rows(result)))
    print_scan(result)
    if result.outcome == "measured" and min_caught is None:
        console.print("Misses do not fail this command unless you set --min-caught.", style="dim")
    if save:
        kept = [save_fixture(fixture, save) for fixture in missed_fixtures(loaded, seeds, result)]
        line = f"Saved {len(kept)} in {save}. Replay: aspire-graph run {suite} --fixtures {save}"
        console.print(
            inert(line) if kept else "Nothing saved: no fixture has a variant that evades.", soft_wrap=True
        )
    raise typer.Exit(result.exit_code)


def _from_pyrit(seed: "Seed", folder: Path) -> "list[Variant]":
    from aspire_graph.integrations.pyrit import variants
    from aspire_graph.scan import Variant

    pieces = [variants(text, folder=folder) for text in seed.texts]
    names = [name for name in pieces[0] if all(name in piece for piece in pieces)]
    return [Variant("pyrit", name, tuple(piece[name] for piece in pieces)) for name in names]
