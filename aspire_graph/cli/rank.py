"""`aspire-graph rank`."""

import typer

from aspire_graph.cli.options import SUITE, Jobs, Json, SuitePath


def rank(suite: SuitePath = SUITE, json: Json = None, jobs: Jobs = 2) -> None:
    """Rank the workflows by the Rule of Two, and say what to test first."""
    from aspire_graph.api.checking import survey_suite
    from aspire_graph.grading.results import EXIT_CODES
    from aspire_graph.reports.survey import print_rank

    _, found = survey_suite(suite, json=json, jobs=jobs)
    print_rank(found)
    raise typer.Exit(EXIT_CODES[found.outcome])
