"""What one model call is offered: tools, or a schema to fill, in any provider's spelling."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool

from ..values import plain

# Set by our hook on `bind_tools` for models that keep their tools to themselves.
OWN_TOOLS = "aspire_tools"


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

    @property
    def schema(self) -> dict[str, Any] | None:
        return self.format if self.format is not None else next(iter(self.answers.values()), None)


def read_offer(options: dict[str, Any], asked_for: Any, real_tools: Container[str]) -> Offer:
    """`asked_for` is the schema given to `with_structured_output`, if that is how the call was made."""
    offer = Offer()
    bound = dict(_functions(options.get(OWN_TOOLS) or options.get("tools") or options.get("functions") or []))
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


def _functions(tools: list[Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for tool in tools:
        if not isinstance(tool, dict):
            tool = plain(tool) if hasattr(tool, "function_declarations") else convert_to_openai_tool(tool)
        if tool.get("function_declarations"):
            yield from _functions(tool["function_declarations"])
            continue
        tool = tool.get("function") or tool.get("toolSpec") or tool
        keys = ("parameters", "input_schema", "parameters_json_schema", "inputSchema")
        parameters = next((tool[key] for key in keys if tool.get(key) is not None), None)
        # A provider's own tool, such as web search, has a type and no schema. It runs out of our sight.
        if tool.get("name") and (parameters is not None or tool.get("type", "function") == "function"):
            parameters = (parameters or {}).get("json", parameters) or {"type": "object", "properties": {}}
            yield tool["name"], {"description": tool.get("description") or "", "parameters": parameters}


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
