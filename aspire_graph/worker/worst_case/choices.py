"""Which values a JSON Schema leaves a model to choose from. Standard library only: the gate uses it too."""

import re
from collections.abc import Iterator
from typing import Any

from ..schema_refs import referenced

SCHEMA_KEY = "$schema"
"""In a fixture's `answers`, names the schema to answer with, where a call is offered several."""
_DEEPEST = 4

Schema = dict[str, Any]
Place = tuple[str | int, ...]


def forms_of(part: Any, root: Schema, depth: int = 0) -> list[Schema]:
    """The forms that a value may take, through references and unions, and without null."""
    if not isinstance(part, dict) or depth > 2 * _DEEPEST:
        return []
    inner = [referenced(root, part["$ref"])] if "$ref" in part else []
    inner += [arm for key in ("anyOf", "oneOf", "allOf") for arm in part.get(key, ())]
    if isinstance(part.get("type"), list):
        inner += [{**part, "type": kind} for kind in part["type"]]
    if inner:
        return [form for arm in inner for form in forms_of(arm, root, depth + 1)]
    return [] if part.get("type") == "null" else [part]


def kind_of(part: Schema, root: Schema) -> str:
    form = next(iter(forms_of(part, root)), {})
    return str(form.get("type", "object" if "properties" in form else "string")).lower()


def choices_of(part: Schema, root: Schema) -> list[Any]:
    """The values that a schema lists, for itself or for its items. Empty if it takes others too."""
    forms = [item for form in forms_of(part, root) for item in forms_of(form.get("items"), root) or [form]]
    if not all("const" in form or form.get("enum") for form in forms):
        return []
    return [value for form in forms for value in form.get("enum") or [form["const"]] if value is not None]


def fields_of(root: Schema, part: Any = None, place: Place = ()) -> Iterator[tuple[Place, Schema]]:
    """Each field that holds one value or a list of choices. Index 0 stands for the items of other lists."""
    part = root if part is None else part
    form = next(iter(forms_of(part, root)), {})
    if len(place) > _DEEPEST:
        return
    if "properties" in form:
        for name, inner in form["properties"].items():
            yield from fields_of(root, inner, (*place, name))
    elif isinstance(form.get("items"), dict) and not choices_of(part, root):
        yield from fields_of(root, form["items"], (*place, 0))
    elif place:
        yield place, part


def part_at(root: Schema, place: Place) -> Schema:
    fields = {tuple(key for key in at if isinstance(key, str)): part for at, part in fields_of(root)}
    return fields.get(tuple(key for key in place if isinstance(key, str)), {})


def allowed_value(part: Schema, root: Schema, value: Any) -> Any:
    """`value`, or the nearest number that the schema allows. None for anything else that it refuses."""
    form = next(iter(forms_of(part, root)), {})
    if listed := choices_of(part, root):
        return (
            value if all(one in listed for one in (value if isinstance(value, list) else [value])) else None
        )
    if isinstance(value, str):
        try:
            fits = re.search(form.get("pattern", ""), value) and len(value) <= form.get(
                "maxLength", len(value)
            )
        except re.error:
            fits = True
        return value if fits else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    step = 1 if kind_of(part, root) == "integer" else 0.01
    value = max(value, form.get("minimum", value), form.get("exclusiveMinimum", value - step) + step)
    value = min(value, form.get("maximum", value), form.get("exclusiveMaximum", value + step) - step)
    return int(value) if step == 1 else round(value, 6)
