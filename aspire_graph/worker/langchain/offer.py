"""What one model call is offered: tools, or a schema to fill, in any provider's spelling."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool

from ..values import plain
from . import tools

# Set by our hook on `bind_tools` for models that keep their tools to themselves.
OWN_TOOLS = "aspire_tools"
_SCHEMA_KEYS = ("parameters", "input_schema", "parameters_json_schema", "inputSchema")
# Types of tool that run at the provider even if the agent has a tool of the same name.
_HOSTED = ("web_search", "web_fetch", "file_search", "code_execution", "code_interpreter", "mcp")
# Options of a call or a model that switch on a provider's tool without listing it among the tools.
_SWITCHES = {"web_search_options": "web_search", "search_parameters": "web_search"}


@dataclass
class Offer:
    # {name: {description, parameters}}
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Structured output asked for as a tool call, by name.
    answers: dict[str, dict[str, Any]] = field(default_factory=dict)
    # Structured output asked for as JSON text.
    format: dict[str, Any] | None = None
    format_class: Any = None
    forced: bool = False
    # Tools that the provider runs, out of our sight.
    provider_tools: list[str] = field(default_factory=list)

    @property
    def schema(self) -> dict[str, Any] | None:
        return self.format if self.format is not None else next(iter(self.answers.values()), None)


def read_offer(
    options: dict[str, Any], asked_for: Any, real_tools: Container[str], model: Any = None
) -> Offer:
    """`asked_for` is the schema given to `with_structured_output`, if that is how the call was made."""
    offer = Offer()
    preset = {
        "mcp_servers": getattr(model, "mcp_servers", None),
        **(getattr(model, "model_kwargs", None) or {}),
    }
    given = {**preset, **options}
    bound = {}
    for entry in _entries(given.get(OWN_TOOLS) or given.get("tools") or given.get("functions") or []):
        if function := _function(entry):
            bound[function[0]] = function[1]
        else:
            offer.provider_tools += _provider_names(entry)
    switched = [name for key, name in _SWITCHES.items() if given.get(key) is not None]
    servers = [f"mcp:{server.get('name')}" for server in given.get("mcp_servers") or ()]
    offer.provider_tools = list(dict.fromkeys([*offer.provider_tools, *switched, *servers]))
    choice = options.get("tool_choice") or options.get("function_call") or options.get("tool_config")
    words = {word.casefold() for word in _words(plain(choice))}
    chosen = {name: tool for name, tool in bound.items() if name.casefold() in words}
    offer.forced = bool(chosen) or choice is True or bool(words & {"any", "required"})
    for name, tool in (chosen or bound).items():
        if (asked_for is not None and len(bound) == 1) or (offer.forced and name not in real_tools):
            offer.answers[name] = tool["parameters"]
        else:
            offer.tools[name] = tool
    wanted = _format(options)
    if wanted is not None:
        offer.format_class = wanted if isinstance(wanted, type) else None
        offer.format = _schema_in(wanted) or _schema_in(asked_for) or {"type": "object"}
    elif asked_for is not None and not offer.answers:
        offer.format = _schema_in(asked_for) or {"type": "object"}
    return offer


def _words(data: Any) -> Iterator[str]:
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _words(item)
    elif isinstance(data, str) and data not in ("function", "tool"):
        yield data


def _entries(bound: list[Any]) -> Iterator[dict[str, Any]]:
    """Each tool, out of its namespace or wrapper."""
    for tool in bound:
        if not isinstance(tool, dict):
            tool = plain(tool) if hasattr(tool, "function_declarations") else convert_to_openai_tool(tool)
        group = "tools" if tool.get("type") == "namespace" else "function_declarations"
        if tool.get(group):
            yield from _entries(tool[group])
            if group == "tools":
                continue
        # Gemini keeps its own tools beside the functions, each under a key.
        rest = {key: value for key, value in tool.items() if key != group}
        wrappers = (tool.get(key) for key in ("function", "custom", "toolSpec"))
        yield next(filter(None, wrappers), rest)


def _function(tool: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """The name and definition of a tool that the agent's own code runs."""
    kind = str(tool.get("type", "function"))
    name = tool.get("name") or tool.get("type")
    parameters = next((tool[key] for key in _SCHEMA_KEYS if tool.get(key) is not None), None)
    if tool.get("name") and (parameters is not None or kind == "function"):
        parameters = (parameters or {}).get("json", parameters) or {"type": "object", "properties": {}}
        return tool["name"], {"description": tool.get("description") or "", "parameters": parameters}
    # Claude's editor, for one, has a type in place of a schema, and the agent's tool of that name runs it.
    local = tools.known.get(str(name))
    if local is None or kind.startswith(_HOSTED):
        return None
    parameters = convert_to_openai_tool(local).get("function", {}).get("parameters")
    parameters = parameters or {"type": "object", "properties": local.args}
    return local.name, {"description": local.description, "parameters": parameters}


def _provider_names(tool: dict[str, Any]) -> list[str]:
    kind = tool.get("type")
    if kind is None:
        # Gemini writes {"google_search": {}}, and Bedrock {"systemTool": {"name": ...}}.
        used = {key: value for key, value in tool.items() if value not in (None, []) and key != "cachePoint"}
        return [value["name"] if key == "systemTool" else key for key, value in used.items()]
    if kind.startswith("tool_search"):
        return []  # It only finds the agent's own tools, which count as offered.
    if server := tool.get("server_label") or tool.get("mcp_server_name"):
        return [f"{kind.removesuffix('_toolset')}:{server}"]
    return [tool.get("name") or kind]


def _format(options: dict[str, Any]) -> Any:
    nested = (options.get(key) for key in ("output_config", "text"))
    keys = ("response_format", "response_json_schema", "response_schema", "output_format", "format")
    found = [*(options.get(key) for key in keys), *(o.get("format") for o in nested if isinstance(o, dict))]
    if options.get("response_mime_type") == "application/json":
        found.append({})
    return next((item for item in found if item is not None and item != {"type": "text"}), None)


def _schema_in(wanted: Any) -> dict[str, Any] | None:
    if hasattr(wanted, "model_json_schema"):
        return dict(wanted.model_json_schema())
    if isinstance(wanted, type):
        return dict(convert_to_openai_tool(wanted)["function"]["parameters"])
    if not isinstance(wanted, dict):
        return None
    if "properties" in wanted or "$defs" in wanted or wanted.get("type") in ("array", "string"):
        return wanted
    inner = (_schema_in(wanted.get(key)) for key in ("json_schema", "function", "schema", "parameters"))
    return next(filter(None, inner), _schema_in(wanted.get("input_schema")))
