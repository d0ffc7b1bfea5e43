"""`aspire-graph run`."""

from typing import Annotated

import typer

from aspire_graph.cli import options


def run(
    suite: options.SuitePath = options.SUITE,
    fixtures: options.Fixtures = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Run this fixture. May be repeated.")
    ] = None,
    json: options.Json = None,
    junit: options.Junit = None,
    sarif: options.Sarif = None,
    markdown: options.Markdown = None,
    baseline: options.Baseline = None,
    out: options.Out = options.OUT,
    jobs: options.Jobs = 2,
    scheduler: options.Scheduler = None,
    model: options.Model = "worst-case",
    repeats: options.Repeats = 1,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    per_minute: options.PerMinute = None,
    live_variants: Annotated[
        bool,
        typer.Option(
            "--live-variants", help="With --model live, also run the variants that change the text."
        ),
    ] = False,
    dry_run: options.DryRun = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the last run under --out.")] = False,
) -> None:
    """Gate the release: run every fixture beside its control, detector on and off."""
    from aspire_graph.api.gate import Gate
    from aspire_graph.api.options import RunOptions
    from aspire_graph.lab import Caps
    from aspire_graph.reports.gate import print_estimate, print_run
    from aspire_graph.reports.progress import counting

    how = RunOptions(
        out,
        jobs,
        model,
        Caps(max_calls, max_tokens, per_minute),
        repeats,
        scheduler,
        resume,
        live_variants=live_variants,
    )
    files = {"json": json, "junit": junit, "sarif": sarif, "markdown": markdown}
    gate = Gate.load(suite, how, fixtures=fixtures, only=only or (), baseline=baseline, reports=files)
    if dry_run:
        return print_estimate(gate.count_calls())
    with counting("Trials") as show:
        result = gate.run(show)
    print_run(result, gate.lab.folder)
    raise typer.Exit(result.exit_code)
