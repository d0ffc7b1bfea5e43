"""`aspire-graph prune`."""

from typing import Annotated

import typer

from aspire_graph.cli import options


def prune(
    out: options.Out = options.OUT,
    keep: Annotated[int, typer.Option(metavar="N", min=0, help="Keep the N newest runs of each kind.")] = 10,
    older_than: Annotated[
        int, typer.Option(metavar="DAYS", min=0, help="Also keep every run that was written to since then.")
    ] = 0,
    findings: Annotated[
        bool, typer.Option("--findings", help="Also delete old searches that hold findings.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs, and delete none.")] = False,
) -> None:
    """Delete old runs and searches, with their traces. The search's memory stays."""
    from aspire_graph.api.prune import prune_runs
    from aspire_graph.reports.console import counted, say

    old = prune_runs(out, keep=keep, older_than=older_than, findings=findings, dry_run=dry_run)
    verb = "Would delete" if dry_run else "Deleted"
    for run in old:
        say(f"Kept {run.folder}: {run.spared}." if run.spared else f"{verb} {run.folder}")
    sizes = [run.size for run in old if not run.spared]
    say(f"{verb} {counted(len(sizes), 'run')}, {sum(sizes) / 1e6:.1f} MB.")
