"""`aspire-graph rejudge`."""

from pathlib import Path
from typing import Annotated

import typer

from aspire_graph.cli import options


def rejudge(
    suite: options.SuitePath = options.SUITE,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="FILE|DIR", help="The run to judge again.  [default: the newest under --out]"
        ),
    ] = None,
    fixtures: options.Fixtures = None,
    json: options.Json = None,
    junit: options.Junit = None,
    sarif: options.Sarif = None,
    markdown: options.Markdown = None,
    out: options.Out = options.OUT,
) -> None:
    """Judge a run's saved traces again under the suite's rules as they are now. The agent is not run."""
    from aspire_graph.errors import UsageError
    from aspire_graph.gate import open_run
    from aspire_graph.gate.record import record_suite
    from aspire_graph.gate.rejudge import rejudge_run
    from aspire_graph.lab import Lab
    from aspire_graph.reports.destinations import clear_reports
    from aspire_graph.reports.files import write_reports
    from aspire_graph.reports.gate import print_run
    from aspire_graph.suite import load_suite

    files = {"json": json, "junit": junit, "sarif": sarif, "markdown": markdown}
    clear_reports(files, {"--from": options.result_file(source), "--out": out})
    loaded = load_suite(suite, fixtures=fixtures)
    saved = open_run(source or out)
    if source is None and saved.result.suite.file != record_suite(loaded, saved.result.model).file:
        raise UsageError(
            f"The newest run under {out} is of {saved.result.suite.file}, not {suite}. Use --from."
        )
    with Lab(loaded, out=out, jobs=1) as lab:
        result = rejudge_run(saved, lab)
    write_reports(result, files)
    print_run(result, lab.folder)
    raise typer.Exit(result.exit_code)
