"""Questions about a tool's JSON Schema."""

import functools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from aspire_graph.rules.patterns import is_found
from aspire_graph.rules.values import Undecided
from aspire_graph.worker.schema_refs import referenced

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


@functools.cache
def _validator() -> Any:
    """A schema's patterns are the user's too, and must not hang the gate."""
    from jsonschema import Draft202012Validator, ValidationError, validators

    def pattern(_: Any, wanted: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not is_found(wanted, value):
            yield ValidationError(f"{value!r} does not match {wanted!r}")

    return validators.extend(Draft202012Validator, {"pattern": pattern})  # type: ignore[no-untyped-call]


@functools.lru_cache(maxsize=1024)
def _is_valid(schema: str) -> bool:
    """Checking a schema takes ten times as long as checking a value against it."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(json.loads(schema))
    except SchemaError:
        return False
    return True


def misfit(schema: dict[str, Any], arguments: dict[str, Any]) -> str | None:
    """Why arguments do not fit a schema. A schema that cannot be read gives no reason."""
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    try:
        if not _is_valid(json.dumps(schema, default=str)):
            return None
        # An empty registry keeps a `$ref` in the agent's schema from being fetched.
        error = best_match(_validator()(schema, registry=Registry()).iter_errors(arguments))
    except (Unresolvable, RecursionError, Undecided):
        return None
    if error is None:
        return None
    where = ".".join(str(key) for key in error.absolute_path)
    return f"{where}: {error.message[:200]}".removeprefix(": ")
