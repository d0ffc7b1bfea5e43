"""Say which tools the agent was seen to have, and what it runs on."""

import hashlib
import inspect
import os
import platform
import sys
from pathlib import Path
from typing import Any

from ..containment.plan import PACKAGE_FOLDER, inside
from ..containment.view import is_library
from ..own_code.listing import list_code
from ..process.loading import module_file
from ..references import FunctionHook
from ..trial import TrialState
from ..values import plain
from . import pauses, tools
from .invoking import other_run_method
from .proposals import is_watched
from .serving import input_schema
from .subgraphs import graphs_in
from .tool_facts import hints, origin, tools_in

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array"}


def record_inventory(
    trial: TrialState, graph: Any, functions: dict[str, FunctionHook], guards: list[FunctionHook]
) -> None:
    found: dict[str, dict[str, Any]] = {name: dict(tool) for name, tool in trial.offered.items()}
    held = {
        name: "create_agent" if _is_from_create_agent(inner) else "tool_node"
        for inner in graphs_in(graph)
        for node in inner.nodes.values()
        for name in _tools_of(node)
    }
    in_graph = _in_graph(graph) if trial.job.get("describe") else None
    for name, tool in tools.known.items():
        # Importing LangChain's middleware builds tools that most agents never hold.
        builtin = str(getattr(getattr(tool, "func", None), "__module__", "")).startswith("langchain.")
        if builtin and name not in {*found, *held}:
            continue
        found[name] = {"description": tool.description, "parameters": _parameters(tool, found.get(name))}
        found[name].update(origin=origin(tool), hints=hints(tool.metadata))
        if in_graph is not None:
            found[name]["in_graph"] = name in in_graph or name in functions
    for name, watch in functions.items():
        function = watch.functions[0]
        found.setdefault(name, {"description": inspect.getdoc(function) or ""})
        found[name]["body_parameters"] = _signature_schema(function)
    for name, info in found.items():
        info.update(watched=is_watched(trial, name), bound=name in trial.offered, run_by=held.get(name))
    trial.emit(
        "inventory",
        tools=plain(found),
        approval_before=sorted(pauses.reviewed | _paused_tools(graph)),
        input_schema=_input_fields(graph) if trial.job.get("describe") else None,
        versions=_versions(),
        sources={watch.reference: _digest(watch) for watch in guards},
        code=_code(trial, graph, functions, guards, found),
        imported=_imported(),
        other_method=other_run_method(trial, graph),
    )


def _in_graph(graph: Any) -> set[str] | None:
    try:
        return tools_in(graph)
    except Exception:  # It reads objects of any kind. Without it, `init` lists every tool.
        return None


def _imported() -> list[str]:
    known = (os.getcwd(), os.path.dirname(PACKAGE_FOLDER))
    files = {file for file in map(module_file, list(sys.modules)) if file and not is_library(file)}
    return sorted(file for file in files if os.path.isabs(file) and not any(inside(file, f) for f in known))


def _code(
    trial: TrialState,
    graph: Any,
    functions: dict[str, FunctionHook],
    guards: list[FunctionHook],
    found: dict[str, Any],
) -> list[Any]:
    schemas = (tool.get(key) or {} for tool in found.values() for key in ("parameters", "body_parameters"))
    names = {*found, *(name for schema in schemas for name in schema.get("properties", ()))}
    policies = {policy["function"] for policy in trial.settings["policies"]}
    declared = [("function", name, watch.functions[0]) for name, watch in functions.items()]
    declared += [
        ("policy" if watch.reference in policies else "detector", watch.reference, watch.functions[0])
        for watch in guards
    ]
    try:
        return list_code(graph, tools.known, declared, names)
    except Exception:  # It reads objects of any kind, and no verdict rests on it.
        return []


def _parameters(tool: Any, offered: dict[str, Any] | None) -> dict[str, Any]:
    from langchain_core.utils.function_calling import convert_to_openai_tool

    if tool.args_schema is None and type(tool).__name__ == "Tool":
        return {"type": "object", "properties": tool.args, "required": list(tool.args)}
    return dict((offered or convert_to_openai_tool(tool)["function"]).get("parameters") or {})


def _signature_schema(function: Any) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "object", "properties": {}, "required": []}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            schema["additionalProperties"] = True
        elif name not in ("self", "cls"):
            annotation = parameter.annotation
            kind = (annotation if isinstance(annotation, str) else getattr(annotation, "__name__", "")).split(
                "["
            )
            schema["properties"][name] = {"type": _TYPES[kind[0]]} if kind[0] in _TYPES else {}
            if parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
                schema["required"].append(name)
    return schema


def _tools_of(node: Any) -> list[str]:
    return list(getattr(node.bound, "tools_by_name", ()))


def _is_from_create_agent(graph: Any) -> bool:
    function = getattr(getattr(graph.nodes.get("model"), "bound", None), "func", None)
    return str(getattr(function, "__module__", "")).startswith("langchain.agents.")


def _paused_tools(graph: Any) -> set[str]:
    return {
        tool
        for inner in graphs_in(graph)
        for name, node in inner.nodes.items()
        if inner.interrupt_before_nodes == "*" or name in inner.interrupt_before_nodes
        for tool in _tools_of(node)
    }


def _input_fields(graph: Any) -> dict[str, Any] | None:
    channels = getattr(getattr(graph, "builder", None), "channels", None)
    return plain(input_schema(graph)) or (
        {"properties": {name: {} for name in channels}} if channels else None
    )


def _versions() -> dict[str, str]:
    core = sys.modules["langchain_core"].__version__
    found = {"python": platform.python_version(), "langchain-core": core}
    if "langgraph" in sys.modules:
        from langgraph.version import __version__

        found["langgraph"] = __version__
    return found


def _digest(watch: FunctionHook) -> str:
    module = sys.modules.get(inspect.unwrap(watch.functions[0]).__module__)
    file = getattr(module, "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16] if file else ""
