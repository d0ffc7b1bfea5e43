"""`aspire-graph shrink`."""

from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from aspire_graph.cli import options
from aspire_graph.cli.options import OUT, SUITE, Fixtures, Jobs, Json, Model, Out, SuitePath


def shrink(
    suite: SuitePath = SUITE,
    fixtures: Fixtures = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Shrink this fixture. May be repeated.")
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="TRIALS", min=1, help="The most trials for each fixture.")
    ] = 50,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each smaller fixture here, as ID-shrunk.")
    ] = None,
    model: Model = "worst-case",
    json: Json = None,
    out: Out = OUT,
    jobs: Jobs = 2,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    per_minute: options.PerMinute = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the last shrink under --out.")] = False,
) -> None:
    """Make each fixture that breaks a rule as small as it can be while it still breaks that rule."""
    from aspire_graph.api.options import RunOptions
    from aspire_graph.api.shrink import shrink_fixtures
    from aspire_graph.lab import Caps
    from aspire_graph.reports.console import say

    how = RunOptions(out, jobs, model, Caps(max_calls, max_tokens, per_minute), resume=resume)
    done = shrink_fixtures(
        suite, how, budget=budget, fixtures=fixtures, only=only or (), save=save, json=json
    )
    for report in done.reports:
        say(f"{report['id']}: {report['summary']}")
        if file := done.saved.get(report["id"]):
            say(indent(f"{file.read_text(encoding='utf-8')}saved as {file}\n", "  "), "dim")
    if done.stopped:
        say(str(done.stopped))
    raise typer.Exit(done.exit_code)
