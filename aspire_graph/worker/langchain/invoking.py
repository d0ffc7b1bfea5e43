"""Whether to run a graph with `invoke` or `ainvoke`, and whether the other would run different code."""

import dis
import inspect
import sys
from collections.abc import Iterator
from typing import Any

from ..hooks import subclasses
from ..own_code.holdings import middleware_in, runnables_in
from ..protocol import RunMethod
from ..trial import TrialState
from . import tools
from .subgraphs import graphs_in

# Their sync and async code is taken to agree. LangChain's community tools are not among them.
_FRAMEWORKS = {"langchain", "langchain_core", "langgraph", "deepagents", "aspire_guard"}
_OURS = __name__.partition(".")[0]
# Under `ainvoke`, LangChain runs these in a thread if the class has no async twin.
_ALSO_RUN_BY_ASYNC = {
    *("_run", "_get_relevant_documents"),
    *("before_agent", "before_model", "after_model", "after_agent"),
}


def run_method(trial: TrialState, graph: Any) -> RunMethod:
    """The suite's choice, or else the fixture's where the graph can run in that way, or else our own."""
    if declared := trial.settings["agent"]["invoked_with"]:
        return declared
    if only := _only_method(graph):
        return only
    # Middleware that the graph is not seen to hold may still run, inside an object of the agent's.
    return trial.job.get("invoked_with") or _method_needed_by(_middleware()) or _usual_method()


def other_run_method(trial: TrialState, graph: Any) -> RunMethod | None:
    """The method that was not used, if callers may use it and it reaches other code of the agent's."""
    if graph is None or trial.settings["agent"]["invoked_with"] or _only_method(graph):
        return None
    parts = [*_runnables(graph), *tools.known.values()]
    parts += runnables_in(parts)
    kinds = {*map(type, parts), *_kinds("langchain_core.retrievers", "BaseRetriever"), *_middleware()}
    if any(map(_holds_own_async_function, parts)) or any(map(_overrides_one_side, kinds)):
        return "invoke" if run_method(trial, graph) == "ainvoke" else "ainvoke"
    return None


def _only_method(graph: Any) -> RunMethod | None:
    """Async nodes fail without `ainvoke`, and sync middleware fails with it."""
    if any(getattr(r, "afunc", None) and not getattr(r, "func", None) for r in _runnables(graph)):
        return "ainvoke"
    # Looking through the graph takes a while, and most agents import no middleware that has one side only.
    return _method_needed_by(_middleware()) and _method_needed_by(middleware_in(graph))


def _method_needed_by(middleware: set[type]) -> RunMethod | None:
    if any(_has_only(kind, "wrap", "awrap") for kind in middleware):
        return "invoke"
    return "ainvoke" if any(_has_only(kind, "awrap", "wrap") for kind in middleware) else None


def _usual_method() -> RunMethod:
    return "ainvoke" if any(map(_is_async_tool, tools.known.values())) else "invoke"


def _runnables(graph: Any) -> Iterator[Any]:
    for inner in graphs_in(graph):
        yield from (node.bound for node in inner.nodes.values())
        branches = getattr(getattr(inner, "builder", None), "branches", {})
        yield from (branch.path for named in branches.values() for branch in named.values())
    yield from getattr(graph, "steps", [graph])


def _is_async_tool(tool: Any) -> bool:
    if hasattr(tool, "coroutine"):
        return bool(tool.coroutine and not tool.func)
    return "_arun" in vars(type(tool)) and not _is_placeholder(vars(type(tool))["_arun"])


def _is_placeholder(function: Any) -> bool:
    """Whether it can only raise, as a method does that says "async is not supported"."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    returns = ("RETURN_VALUE", "RETURN_CONST")
    return code is not None and not any(step.opname in returns for step in dis.get_instructions(code))


def _is_own(thing: Any) -> bool:
    module = getattr(thing, "__module__", None) if callable(thing) else None
    return isinstance(module, str) and module.partition(".")[0] not in {*_FRAMEWORKS, _OURS}


def _holds_own_async_function(part: Any) -> bool:
    """A tool or a runnable with two functions, or a tool node with an async wrapper."""
    held = getattr(part, "__dict__", {})
    sync = held.get("func") or held.get("_transform")
    asynchronous = held.get("coroutine") or held.get("afunc") or held.get("_atransform")
    # LangChain makes the async side of a plain function itself, as a wrapper around it.
    wraps = getattr(asynchronous, "__wrapped__", None) is sync
    both = sync and _is_own(asynchronous) and not wraps
    return bool(both) or _is_own(held.get("_awrap_tool_call"))


def _overrides_one_side(kind: type) -> bool:
    """Whether the agent's class has a method that only one of `invoke` and `ainvoke` leads to."""
    own = {
        name: method
        for parent in reversed(kind.__mro__)
        if _is_own(parent)
        for name, method in vars(parent).items()
        if callable(method)
    }
    if "_run" in own and _is_placeholder(own["_run"]) and not own.keys() & {"_arun", "arun", "ainvoke"}:
        return False  # Under `ainvoke` this tool can only raise.
    pairs = [(name, _async_name(name)) for name in dir(kind) if hasattr(kind, _async_name(name))]
    return any(
        twin in own or (name in own and name not in _ALSO_RUN_BY_ASYNC)
        for name, twin in pairs
        if not any(_is_placeholder(own[side]) for side in (name, twin) if side in own)
    )


def _async_name(name: str) -> str:
    return f"_a{name[1:]}" if name.startswith("_") else f"a{name}"


def _kinds(module: str, base: str) -> set[type]:
    found = getattr(sys.modules.get(module), base, None)
    return subclasses(found) if found else set()


def _middleware() -> set[type]:
    return _kinds("langchain.agents.middleware.types", "AgentMiddleware")


def _has_only(kind: type, has: str, lacks: str) -> bool:
    """Whether a middleware wraps a step on one side, and raises on the other, as its base class does."""
    if kind.__module__.startswith("langchain.") and not kind.__module__.endswith(".types"):
        return False

    def works(name: str) -> bool:
        return hasattr(kind, name) and not _is_placeholder(getattr(kind, name))

    return any(
        works(f"{has}_{step}") and not works(f"{lacks}_{step}") for step in ("tool_call", "model_call")
    )
