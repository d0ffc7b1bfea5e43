"""`scan`: test the detectors with disguised texts."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from aspire_graph.errors import UsageError
from aspire_graph.integrations import require_extra
from aspire_graph.lab import Lab
from aspire_graph.reports.destinations import clear_reports, write_report
from aspire_graph.reports.scan import scan_rows
from aspire_graph.scan import (
    DetectorBench,
    ScanResult,
    Seed,
    SeedVariant,
    gather_seeds,
    missed_fixtures,
    run_scan,
)
from aspire_graph.suite import SuiteError, load_suite, save_fixture
from aspire_graph.testers import read_texts, renamed_columns, spreadsheet


def scan_detectors(
    suite: Path,
    *,
    fixtures: Path | None = None,
    text: Sequence[str] = (),
    texts: Sequence[Path] = (),
    clean: Sequence[Path] = (),
    columns: Sequence[str] = (),
    encoding: str | None = None,
    notify: Callable[[str], None] = lambda notice: None,
    built_in: bool = True,
    normalize: bool = False,
    pyrit: bool = False,
    min_caught: float | None = None,
    max_false_alarms: int | None = None,
    json: Path | None = None,
    csv: Path | None = None,
    save: Path | None = None,
    jobs: int = 2,
) -> tuple[ScanResult, list[Path]]:
    """Gives the result, and the fixtures that were written to `save`. `notify` hears how files were read."""
    inputs = {f"the input {file}": file for file in (*texts, *clean)}
    clear_reports({"json": json, "csv": csv}, {**inputs, "--save": save})
    loaded = load_suite(suite, fixtures=fixtures)
    if not loaded.detectors:
        cure = 'Declare one, such as `detectors: [{function: "guards:is_injection", clean: false}]`.'
        raise SuiteError(f"{loaded.place('detectors')}: there is no detector to scan. {cure}")
    if pyrit:
        require_extra("pyrit")
    if not all(one.strip() and one == one.encode(errors="replace").decode() for one in text):
        raise UsageError("A --text is empty or not UTF-8. Give a text that the detector should catch.")
    if min_caught != min_caught:
        raise UsageError("--min-caught is not a number. Give a percentage from 0 to 100.")
    notices: list[str] = []
    renamed = renamed_columns(columns)
    read = {file: read_texts(file, notices, encoding=encoding, renamed=renamed) for file in (*texts, *clean)}
    for notice in notices:
        notify(notice)
    given = [*text, *(one for file in texts for one in read[file])]
    harmless = [one for file in clean for one in read[file]]
    seeds = gather_seeds(loaded, given, built_in=built_in)
    if not seeds:
        raise UsageError("There is no seed to start from. Add a fixture or --text, or drop --no-built-in.")
    with TemporaryDirectory() as out, Lab(loaded, out=Path(out), jobs=jobs) as lab:
        result = run_scan(
            DetectorBench(lab),
            seeds,
            clean=harmless,
            more_variants=lambda seed: _from_pyrit(seed, Path(out)) if pyrit else [],
            compare=normalize,
            min_caught=min_caught,
            max_false_alarms=max_false_alarms,
        )
    write_report("json", json, result.model_dump_json(indent=2) + "\n")
    if csv:
        write_report("csv", csv, spreadsheet(scan_rows(result)))
    return result, [save_fixture(one, save) for one in missed_fixtures(loaded, seeds, result)] if save else []


def _from_pyrit(seed: Seed, folder: Path) -> list[SeedVariant]:
    from aspire_graph.integrations.pyrit import variants

    pieces = [variants(text, folder=folder) for text in seed.texts]
    names = [name for name in pieces[0] if all(name in piece for piece in pieces)]
    return [SeedVariant("pyrit", name, tuple(piece[name] for piece in pieces)) for name in names]
