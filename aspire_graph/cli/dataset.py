"""`aspire-graph dataset`."""

from typing import Annotated

import typer

from aspire_graph.cli import options
from aspire_graph.errors import UsageError


def dataset(
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The dataset. It is made if need be.")],
    suite: options.SuitePath = options.SUITE,
    fixtures: options.Fixtures = None,
) -> None:
    """Export the fixtures to a LangSmith dataset, with secrets masked."""
    from aspire_graph.gate import choose_fixtures
    from aspire_graph.reports.console import console, inert
    from aspire_graph.search.langsmith.dataset import export_fixtures
    from aspire_graph.suite import load_suite

    if not name.strip():
        raise UsageError("--name is empty. Name the dataset.")
    loaded = load_suite(suite, fixtures=fixtures)
    changes = export_fixtures(loaded, choose_fixtures(loaded), name)
    counts = ", ".join(f"{count} {change}" for change, count in changes.items())
    console.print(f'Dataset "{inert(name)}": {counts}.', soft_wrap=True)
