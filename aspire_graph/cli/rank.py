"""`aspire-graph rank`."""

import typer

from aspire_graph.cli.options import SUITE, Jobs, Json, SuitePath


def rank(suite: SuitePath = SUITE, json: Json = None, jobs: Jobs = 2) -> None:
    """Rank the workflows by the Rule of Two, and say what to test first."""
    from json import dumps

    from aspire_graph.grading.results import EXIT_CODES
    from aspire_graph.lab.survey import survey
    from aspire_graph.reports.console import errors, inert
    from aspire_graph.reports.destinations import clear_reports, write_report
    from aspire_graph.reports.rank import print_rank
    from aspire_graph.suite import load_suite

    clear_reports({"json": json})
    found = survey(load_suite(suite), jobs=jobs)
    if json:
        report = {"format": 1, "workflows": [ranking.model_dump(mode="json") for ranking in found.rankings]}
        write_report("json", json, dumps(report, indent=2) + "\n")
    print_rank(found.rankings)
    for control in (control for control in found.controls if not control.clean):
        errors.print(
            f"The control of {control.workflow} failed, so its row may be short: {inert(control.reason)}"
        )
    raise typer.Exit(EXIT_CODES[found.outcome])
