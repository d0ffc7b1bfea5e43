"""`aspire-graph run`."""

from typing import Annotated

import typer

from aspire_graph.cli.options import OUT, SUITE, Fixtures, Jobs, Json, Model, Out, SuitePath, clear_report


def run(
    suite: SuitePath = SUITE,
    fixtures: Fixtures = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Run this fixture. May be repeated.")
    ] = None,
    model: Model = "worst-case",
    json: Json = None,
    out: Out = OUT,
    jobs: Jobs = 2,
) -> None:
    """Gate the release: run every fixture beside its control, detector on and off."""
    from aspire_graph.gate import Lab, choose_fixtures, run_gate
    from aspire_graph.reports.console import console
    from aspire_graph.reports.gate import print_run
    from aspire_graph.reports.progress import counting
    from aspire_graph.suite import load_suite

    clear_report(json)
    loaded = load_suite(suite, fixtures=fixtures)
    chosen = choose_fixtures(loaded, only or ())
    with Lab(loaded, out=out, model=model, jobs=jobs) as lab:
        with counting("Fixtures", len(chosen)) as advance:
            result = run_gate(lab, chosen, on_result=lambda _: advance())
        if json:
            json.write_text(result.model_dump_json(indent=2) + "\n", encoding="utf-8")
        print_run(loaded, result, lab.trace, replay=f"--fixtures {fixtures}" if fixtures else "")
        console.print(f"Traces    {lab.folder}", style="dim", soft_wrap=True)
    raise typer.Exit(result.exit_code)
