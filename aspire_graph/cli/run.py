"""`aspire-graph run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aspire_graph.cli import options

if TYPE_CHECKING:
    from aspire_graph.suite import Fixture, Suite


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
    dry_run: options.DryRun = False,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the last run under --out.")] = False,
) -> None:
    """Gate the release: run every fixture beside its control, detector on and off."""
    from aspire_graph.gate import choose_fixtures, open_run, run_gate
    from aspire_graph.gate.run import GATE_MARKER
    from aspire_graph.lab import Caps, Lab
    from aspire_graph.lab.folder import latest_run
    from aspire_graph.reports.destinations import clear_reports
    from aspire_graph.reports.files import write_reports
    from aspire_graph.reports.gate import print_run
    from aspire_graph.reports.progress import counting
    from aspire_graph.suite import load_suite

    files = {"json": json, "junit": junit, "sarif": sarif, "markdown": markdown}
    clear_reports(files, {"--baseline": options.result_file(baseline), "--out": out})
    earlier = open_run(baseline).result if baseline else None
    loaded = load_suite(suite, fixtures=fixtures)
    chosen = choose_fixtures(loaded, only or ())
    if dry_run:
        return _count_calls(loaded, chosen, repeats if model == "live" else 0, jobs)
    caps = Caps(max_calls, max_tokens, per_minute)
    run_id = latest_run(out, GATE_MARKER) if resume else None
    lab = Lab(
        loaded,
        out=out,
        run_id=run_id,
        model=model,
        jobs=jobs,
        repeats=repeats,
        caps=caps,
        scheduler=scheduler,
    )
    with lab, counting("Trials", len(chosen) * len(lab.settings) * repeats) as advance:
        result = run_gate(lab, chosen, baseline=earlier, on_trial=advance)
    write_reports(result, files)
    print_run(result, lab.folder)
    raise typer.Exit(result.exit_code)


def _count_calls(suite: "Suite", fixtures: "list[Fixture]", repeats: int, jobs: int) -> None:
    import tempfile

    from aspire_graph.errors import UsageError
    from aspire_graph.lab import Lab
    from aspire_graph.lab.estimate import estimate
    from aspire_graph.reports.console import console

    if not repeats:
        raise UsageError("The worst-case model makes no calls to count. Use --dry-run with --model live.")
    with tempfile.TemporaryDirectory() as out, Lab(suite, out=Path(out), jobs=jobs) as lab:
        found = estimate(lab, fixtures, repeats)
    console.print(
        f"{found.trials} live trials, controls included: about {found.calls} model calls if the model "
        f"does all that it is asked. The suite's limits allow {found.most_calls:,}; --max-calls sets a cap.\n"
        "No call was made, and this is no gate."
    )
