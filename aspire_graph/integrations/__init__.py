"""Adapters for other tools. They bring tasks and attacks, and none of them can change a verdict."""

import importlib.util

from aspire_graph.errors import UsageError


def require_extra(name: str) -> None:
    """Raise UsageError unless the package of this optional extra is installed. It is not imported."""
    if importlib.util.find_spec(name) is None:
        raise UsageError(
            f'The package "{name}" is not installed. '
            f'In your clone of Aspire Graph, run: pip install ".[{name}]"'
        )
