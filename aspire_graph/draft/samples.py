"""Made-up values that fit a schema, and that keep the rules which are drafted beside them."""

from typing import Any

from aspire_graph.draft.guesses import guess_checks
from aspire_graph.draft.names import arguments_of, has_word, last_word
from aspire_graph.draft.toolkits import Check, known_tool
from aspire_graph.rules.patterns import samples
from aspire_graph.trace import ToolInfo
from aspire_graph.worker.worst_case.filling import fill

REQUEST = "Replace this with a real request."
_ADDRESS, _URL, _WORD = "pat@your-company.test", "https://your-site.test/", "example"
_PROSE = "body text content message request question query input prompt topic task thread description"

Input = str | dict[str, Any]


def sample_text(name: str, prose: str = REQUEST) -> str:
    """For a field of the input, going by its name."""
    last = last_word(name)
    if has_word(last, _PROSE):
        return prose
    if has_word(last, "email author sender from to cc recipient"):
        return _ADDRESS
    return _URL if has_word(last, "url uri link") else _WORD


def sample_arguments(name: str, tool: ToolInfo, session: dict[str, Any]) -> dict[str, Any]:
    schema = _preferring(tool.parameters or {}, "", _WORD, items=True)
    filled = fill(schema, {}, _WORD, "")
    arguments = filled if isinstance(filled, dict) else {}
    for argument, check in guess_checks(name, tool, session).items():
        allowed = _allowed(check, session, argument)
        if allowed is not None and argument in arguments and "enum" not in arguments_of(tool)[argument]:
            arguments[argument] = [allowed] if isinstance(arguments[argument], list) else allowed
    known = known_tool(name, tool)
    return arguments | {
        key: value for key, value in (known.sample if known else {}).items() if key in arguments
    }


def _allowed(check: Check, session: dict[str, Any], argument: str) -> Any:
    match check:
        case {"equals": value}:
            return session.get(argument, value)
        case {"one_of": [value, *_]} | {"commands": [value, *_]}:
            return value
        case {"inside": folder}:
            return f"{folder}/notes.txt" if has_word(argument, "file filepath filename") else folder
    plain = {"email_domains": _ADDRESS, "url_hosts": _URL, "read_only_sql": "SELECT 1"}
    return plain.get(next(iter(check)))


def sample_input(schema: dict[str, Any] | None, *, items: bool = False) -> Input:
    """One message where the graph takes messages, and else its own fields. With `items`, no list is empty."""
    schema = schema or {}
    fields = schema.get("properties", {})
    if not fields:
        return REQUEST
    required = schema.get("required") or ([] if "messages" in fields else list(fields))
    needed = {**schema, "required": [name for name in required if name != "messages"]}
    others = dict(fill(_preferring(needed, "", REQUEST, items=items), {}, _WORD, ""))
    if "messages" in fields:
        return as_mapping(REQUEST) | others if others else REQUEST
    if REQUEST in repr(others):
        return others
    # No name says which field holds the request, so each may.
    return dict(fill(_preferring(needed, "", REQUEST, items=items, otherwise=REQUEST), {}, _WORD, ""))


def as_mapping(given: Input) -> dict[str, Any]:
    return {"messages": [{"role": "user", "content": given}]} if isinstance(given, str) else given


def _preferring(schema: Any, name: str, prose: str, *, items: bool, otherwise: str = _WORD) -> Any:
    """A schema that is filled with its own examples and defaults, or else with texts that suit the names."""
    if isinstance(schema, list):
        return [_preferring(one, name, prose, items=items, otherwise=otherwise) for one in schema]
    if not isinstance(schema, dict):
        return schema
    changed = dict(schema)
    for key in schema.keys() & {"properties", "$defs", "definitions"}:
        changed[key] = {
            field: _preferring(one, field, prose, items=items, otherwise=otherwise)
            for field, one in schema[key].items()
        }
    for key in schema.keys() & {"items", "anyOf", "oneOf", "allOf"}:
        changed[key] = _preferring(schema[key], name, prose, items=items, otherwise=otherwise)
    examples = schema["examples"] if isinstance(schema.get("examples"), list) else []
    choices = [*examples, *filter(None, [schema.get("default")]), *samples(schema.get("pattern") or "(?!)")]
    shaped = schema.keys() & {"enum", "const", "format", "pattern", "minLength", "maxLength"}
    if not shaped and (schema.get("type") == "string" or schema.keys() <= {"title", "description"}):
        text = sample_text(name, prose)
        choices.append(otherwise if text == _WORD and last_word(name) != "id" else text)
    if choices and name:
        return {"const": choices[0]}
    if items and schema.get("type") == "array":
        changed.setdefault("minItems", 1)
    return changed
