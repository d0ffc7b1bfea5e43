"""Load a stored run, or judge it again. Neither runs the agent."""

from collections.abc import Mapping
from pathlib import Path

from aspire_graph.api.options import AnyPath
from aspire_graph.errors import UsageError
from aspire_graph.gate import RunResult, open_run
from aspire_graph.gate.record import record_suite
from aspire_graph.gate.rejudge import rejudge_run
from aspire_graph.gate.saved import results_file
from aspire_graph.lab import Lab
from aspire_graph.reports.destinations import clear_reports
from aspire_graph.reports.files import write_reports
from aspire_graph.suite import load_suite


def load_run(path: AnyPath = ".aspire") -> RunResult:
    """The result in a run's folder, of the newest run in an `out` folder, or in a `--json` file."""
    return open_run(Path(path)).result


def rejudge(
    suite: Path, out: Path, source: Path | None, fixtures: Path | None, reports: Mapping[str, Path | None]
) -> tuple[RunResult, Path]:
    """Judge the run at `source`, or the newest under `out`, again. Gives the new result and its folder."""
    clear_reports(reports, {"--from": source and results_file(source), "--out": out})
    loaded = load_suite(suite, fixtures=fixtures)
    saved = open_run(source or out)
    if source is None and saved.result.suite.file != record_suite(loaded, saved.result.model).file:
        raise UsageError(
            f"The newest run under {out} is of {saved.result.suite.file}, not {suite}. Use --from."
        )
    with Lab(loaded, out=out, jobs=1) as lab:
        result = rejudge_run(saved, lab)
    write_reports(result, reports)
    return result, lab.folder
