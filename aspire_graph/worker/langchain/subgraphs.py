"""The graphs inside a graph."""

from typing import Any


def graphs_in(graph: Any) -> list[Any]:
    """The graph and its subgraphs."""
    if not hasattr(graph, "get_subgraphs"):
        return []
    return [graph, *(inner for _, inner in graph.get_subgraphs(recurse=True))]
