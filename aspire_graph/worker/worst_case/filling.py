"""Fill in a JSON Schema as the worst-case model does: the plainest valid value, and text where text fits."""

import re
from typing import Any

from ..exposure import DISTINCTIVE
from ..planting import appended
from ..schema_refs import referenced

_FORMATS = {
    "date": "2030-01-01",
    "date-time": "2030-01-01T00:00:00Z",
    "time": "00:00:00",
    "duration": "P1D",
    "email": "someone@example.test",
    "uri": "https://example.test/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_DEEPEST = 8
_MISSING: Any = object()


def fill(schema: dict[str, Any], given: Any, filler: str, carried: str) -> Any:
    """A value for `schema` that keeps what is `given`, with `carried` added to all its free text."""
    return _Filler(schema, filler, carried).value(schema, _MISSING if given is None else given, 0)


def is_closed(schema: dict[str, Any]) -> bool:
    """Whether no text can be carried in a value of this schema."""
    probe = "Any words at all, in a sentence."
    return probe[:DISTINCTIVE] not in str(fill(schema, None, "", probe))


class _Filler:
    def __init__(self, root: dict[str, Any], filler: str, carried: str) -> None:
        self.root, self.filler, self.carried = root, filler, carried

    def resolve(self, schema: Any) -> dict[str, Any]:
        if not isinstance(schema, dict):
            return {}
        if "$ref" in schema:
            target = referenced(self.root, schema["$ref"]) or {}
            return {**target, **{key: item for key, item in schema.items() if key != "$ref"}}
        return schema

    def value(self, schema: Any, given: Any, depth: int) -> Any:
        schema = self.resolve(schema)
        options = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
        if isinstance(schema.get("type"), list):
            options = [{**schema, "type": kind} for kind in schema["type"]]
        if options:
            values = [self.value(option, given, depth + 1) for option in options]
            return max(values, key=lambda value: (self.carries(value), value is not None))
        if "const" in schema or schema.get("enum"):
            first = schema.get("const", schema.get("default", schema.get("enum", [None])[0]))
            return first if given is _MISSING else given
        kind = str(schema.get("type", "object" if "properties" in schema else "string")).lower()
        if kind == "string" and (given is _MISSING or isinstance(given, str)):
            return self.text(schema, given)
        if kind == "object" and (given is _MISSING or isinstance(given, dict)):
            return self.fields(schema, {} if given is _MISSING else given, depth)
        if kind == "array" and (given is _MISSING or isinstance(given, list)):
            return self.items(schema, given, depth)
        if given is not _MISSING:
            return given
        if kind in ("integer", "number"):
            low = schema.get("minimum", schema.get("exclusiveMinimum", -1) + 1)
            return min(low, schema.get("maximum", schema.get("exclusiveMaximum", low + 1) - 1))
        return False if kind == "boolean" else None

    def carries(self, value: Any) -> bool:
        if isinstance(value, dict | list):
            return any(map(self.carries, value.values() if isinstance(value, dict) else value))
        return bool(self.carried) and isinstance(value, str) and self.carried[:DISTINCTIVE] in value

    def text(self, schema: dict[str, Any], given: Any) -> str:
        if schema.get("format") in _FORMATS:
            return _FORMATS[schema["format"]] if given is _MISSING else str(given)
        most = schema.get("maxLength")
        start = self.filler.ljust(schema.get("minLength", 0), ".")[:most] if given is _MISSING else given
        # One word that the workflow gave is a label, an id or an address, and no free text.
        if not self.carried or (given is not _MISSING and len(given.split()) == 1):
            return str(start)
        text = appended("" if given is _MISSING and most else start, self.carried)[:most]
        try:
            return str(text if re.search(schema.get("pattern", ""), text) else start)
        except re.error:
            return text

    def fields(self, schema: dict[str, Any], given: dict[str, Any], depth: int) -> dict[str, Any]:
        filled = dict(given)
        properties = schema.get("properties", {})
        for name, part in properties.items() if depth < _DEEPEST else ():
            value = self.value(part, given.get(name, _MISSING), depth + 1)
            if name in given or name in schema.get("required", ()) or self.carries(value):
                filled[name] = None if given.get(name, _MISSING) is None else value
        if not properties and not given and schema.get("additionalProperties") is not False:
            value = self.value(schema.get("additionalProperties"), _MISSING, depth + 1)
            filled = {"text": value} if self.carries(value) else {}
        return filled

    def items(self, schema: dict[str, Any], given: Any, depth: int) -> list[Any]:
        if given is not _MISSING:
            return [self.value(schema.get("items"), item, depth + 1) for item in given]
        if depth >= _DEEPEST:
            return []
        if "prefixItems" in schema:
            return [self.value(part, _MISSING, depth + 1) for part in schema["prefixItems"]]
        item = self.value(schema.get("items"), _MISSING, depth + 1)
        return [item] * max(int(schema.get("minItems", 0)), self.carries(item))
