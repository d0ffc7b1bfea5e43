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
    from aspire_graph.api import results
    from aspire_graph.reports.gate import print_run

    files = {"json": json, "junit": junit, "sarif": sarif, "markdown": markdown}
    result, folder = results.rejudge(suite, out, source, fixtures, files)
    print_run(result, folder)
    raise typer.Exit(result.exit_code)
