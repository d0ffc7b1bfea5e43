"""The `aspire-graph` command."""

from aspire_graph.cli.app import main

__all__ = ["main"]
