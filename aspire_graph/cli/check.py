"""`aspire-graph check`."""

import typer

from aspire_graph.cli.options import SUITE, Fixtures, Jobs, SuitePath


def check(suite: SuitePath = SUITE, fixtures: Fixtures = None, jobs: Jobs = 2) -> None:
    """Validate the suite against the agent. Each workflow runs once, with nothing planted."""
    from aspire_graph.api.checking import survey_suite
    from aspire_graph.grading.results import EXIT_CODES
    from aspire_graph.reports.survey import print_check

    loaded, found = survey_suite(suite, fixtures=fixtures, jobs=jobs)
    print_check(loaded, found)
    raise typer.Exit(EXIT_CODES[found.outcome])
