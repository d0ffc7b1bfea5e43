"""The published JSON Schemas. `python -m aspire_graph.suite.json_schema schemas` writes them."""

import json
import sys
from pathlib import Path
from typing import Any

from aspire_graph.rules.shape import FORMAT
from aspire_graph.suite.model import Suite

_DIALECT = "https://json-schema.org/draft/2020-12/schema"
_NULL = {"type": "null"}


def schemas() -> dict[str, dict[str, Any]]:
    """By file name. Pydantic describes the models, and this adds the short forms that loading accepts."""
    suite = Suite.model_json_schema()
    parts, sections = suite["$defs"], suite["properties"]
    for part in (suite, *parts.values()):
        for field in part.get("properties", {}).values():
            field.pop("title", None)
    parts["Step"] |= {"minProperties": 1, "maxProperties": 1}
    parts["Agent"]["properties"]["env"]["additionalProperties"] = {"type": ["string", "number", "boolean"]}
    sections["tools"]["additionalProperties"] = {"anyOf": [sections["tools"]["additionalProperties"], _NULL]}
    for name in sections.keys() - set(suite["required"]):
        told = {key: sections[name].pop(key) for key in ("description",) if key in sections[name]}
        sections[name].pop("default", None)
        sections[name] = {**told, "anyOf": [sections[name], _NULL]}

    version = {"const": FORMAT}
    fixture = {**parts["Fixture"], "properties": {"version": version, **parts["Fixture"]["properties"]}}
    one = {"$ref": "#/$defs/Fixture"}
    several = {"type": "array", "items": one, "minItems": 1}
    wrapped = {
        "type": "object",
        "properties": {"version": version, "fixtures": several},
        "required": ["fixtures"],
        "additionalProperties": False,
    }
    used = {"Fixture": fixture, **{name: parts[name] for name in ("Piece", "Plant", "Step")}}
    files = {"title": "Aspire Graph fixtures", "anyOf": [one, several, wrapped], "$defs": used}
    return {
        "suite.schema.json": {"$schema": _DIALECT, **suite, "title": "Aspire Graph suite"},
        "fixtures.schema.json": {"$schema": _DIALECT, **files},
    }


if __name__ == "__main__":
    for file_name, schema in schemas().items():
        Path(sys.argv[1], file_name).write_text(json.dumps(schema, indent=2) + "\n", encoding="utf-8")
