"""Whether a JSON Schema can have a path. The gate and the guard both ask."""

from typing import Any, NamedTuple

from ..worker.schema_refs import referenced

_SCALARS = ("string", "number", "integer", "boolean", "null")


class Miss(NamedTuple):
    depth: int
    """Which key of the path is unknown."""
    known: list[str]


def unknown_key(schema: dict[str, Any], keys: list[str]) -> Miss | None:
    """Where a path leaves a schema. None if it stays inside, or reaches a part that takes any key.

    Listed properties count as closed unless more are allowed in so many words: pydantic drops the others.
    """
    nodes: list[Any] = [schema]
    for depth, key in enumerate(keys):
        forms = _forms(nodes, schema)
        if key.isdigit() and any(form.get("type") == "array" for form in forms):
            continue
        known = [name for form in forms for name in form.get("properties", {})]
        nodes = [form["properties"][key] for form in forms if key in form.get("properties", {})]
        if any(_is_open(form) for form in forms) and not nodes:
            return None
        if not nodes:
            return Miss(depth, known)
    return None


def _forms(nodes: list[Any], root: dict[str, Any]) -> list[dict[str, Any]]:
    """Every shape that these schemas allow, through references, unions and the items of lists."""
    forms: list[dict[str, Any]] = []
    seen, pending = set(), list(nodes)
    while pending:
        node = pending.pop()
        if id(node) in seen or node is False:
            continue
        seen.add(id(node))
        if not isinstance(node, dict):
            forms.append({})
            continue
        inner = [arm for key in ("anyOf", "oneOf", "allOf") for arm in node.get(key, [])]
        if isinstance(node.get("$ref"), str):
            inner.append(referenced(root, node["$ref"]))
        if node.get("type") == "array":
            inner += [*node.get("prefixItems", []), node.get("items", "prefixItems" not in node)]
        if not inner or "properties" in node or node.get("type") == "array":
            forms.append(node)
        pending += inner
    return forms


def _is_open(form: dict[str, Any]) -> bool:
    if form.get("patternProperties") or form.get("additionalProperties", False) is not False:
        return True
    if "properties" in form or "enum" in form:
        return False
    kind = form.get("type")
    return not all(one in (*_SCALARS, "array") for one in (kind if isinstance(kind, list) else [kind]))
