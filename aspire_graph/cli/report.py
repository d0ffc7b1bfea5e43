"""`aspire-graph report`."""

from pathlib import Path
from typing import Annotated

import typer

from aspire_graph.cli.options import OUT


def report(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="[PATH]",
            help="The folder or --json file of a run or a search. Of an --out folder, the newest is taken.",
        ),
    ] = OUT,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the report.")
    ] = Path("aspire-report.html"),
) -> None:
    """Write the evidence of a run or a search as one offline HTML file. Needs no agent and no key."""
    from aspire_graph.api.report import write_html
    from aspire_graph.reports.console import errors, inert

    what, standing = write_html(path, output)
    errors.print(inert(f"Wrote {output}, the report of {what}."))
    for caution in standing.cautions:
        errors.print(inert(f"warning: {caution.title} {caution.text}"))
