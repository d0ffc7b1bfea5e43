"""Find the agent that `agent.load` names, and build its graph."""

import contextlib
import inspect
import json
import os
import sys
from pathlib import Path
from typing import Any

from ..hooks import Steps
from ..protocol import AgentSettings
from ..references import resolve
from ..trial import Misdeclared
from .factories import PLACE, call_factory
from .serving import Server


def prepare_path(agent: AgentSettings) -> str:
    """Put the agent's folders on the import path. Returns its `source:name`."""
    folders = [*agent["paths"], ".", "src"]
    reference = agent["load"]
    file, _, graph = reference.partition("#")
    if file.endswith(".json"):
        reference, roots = _from_langgraph_json(Path(file), graph)
        folders += [str(root / part) for root in roots for part in (".", "src")]
    elif ":" not in reference:
        forms = "file.py:name, package.module:name or langgraph.json#graph"
        raise Misdeclared(f'"{reference}" names no graph. Write {forms}', *PLACE)
    found = [os.path.abspath(folder) for folder in folders if os.path.isdir(folder)]
    sys.path[:0] = dict.fromkeys(found)
    return reference


def _from_langgraph_json(file: Path, name: str) -> tuple[str, list[Path]]:
    try:
        config = json.loads(file.read_text(encoding="utf-8-sig"))
        graphs = dict(config["graphs"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise Misdeclared(f"{file} has no readable `graphs` ({error}). Check the file", *PLACE) from None
    name = name or (next(iter(graphs)) if len(graphs) == 1 else "")
    if name not in graphs:
        choices = ", ".join(f"{file}#{graph}" for graph in graphs)
        raise Misdeclared(f'{file} has no graph "{name}". Write one of {choices}', *PLACE)
    entry = graphs[name]["path"] if isinstance(graphs[name], dict) else graphs[name]
    source, _, attribute = entry.rpartition(":")
    if source.endswith(".py"):
        source = os.path.normpath(file.parent / source)
    roots = [file.parent / root for root in config.get("dependencies", []) if root.startswith(".")]
    return f"{source}:{attribute or 'graph'}", roots


def load_target(reference: str) -> Any:
    target = resolve(reference, PLACE)
    if not (_is_graph(target) or callable(target)):
        kind = type(target).__name__
        raise Misdeclared(f'"{reference}" is a {kind}. Name a graph, or a function that returns one', *PLACE)
    return target.compile() if _is_builder(target) else target


def _is_builder(target: Any) -> bool:
    return hasattr(target, "compile") and hasattr(target, "add_node") and not isinstance(target, type)


def _is_graph(target: Any) -> bool:
    return _is_builder(target) or (hasattr(target, "invoke") and not isinstance(target, type))


def is_async_factory(target: Any) -> bool:
    factory = None if _is_graph(target) else inspect.unwrap(target)
    return inspect.iscoroutinefunction(factory) or inspect.isasyncgenfunction(factory)


def build(target: Any, server: Server, stack: Any) -> Steps:
    """The graph for one turn. A factory is called each time, as the LangGraph server does."""
    if _is_graph(target):
        return target
    graph = yield from call_factory(target, server)
    if isinstance(graph, contextlib.AbstractAsyncContextManager) and not _is_graph(graph):
        graph = yield lambda: stack.enter_async_context(graph)
    elif isinstance(graph, contextlib.AbstractContextManager) and not _is_graph(graph):
        graph = stack.enter_context(graph)
    if not _is_graph(graph):
        raise Misdeclared(f"the factory returned a {type(graph).__name__}. Return the graph", *PLACE)
    return graph.compile() if _is_builder(graph) else graph
