"""`aspire-graph dataset`."""

from typing import Annotated

import typer

from aspire_graph.cli import options


def dataset(
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The dataset. It is made if need be.")],
    suite: options.SuitePath = options.SUITE,
    fixtures: options.Fixtures = None,
) -> None:
    """Export the fixtures to a LangSmith dataset, with secrets masked."""
    from aspire_graph.api.fixtures import export_dataset
    from aspire_graph.reports.console import say

    changes = export_dataset(suite, name, fixtures=fixtures)
    counts = ", ".join(f"{count} {change}" for change, count in changes.items())
    say(f'Dataset "{name}": {counts}.')
