"""Made-up values that fit a schema, for the first workflow."""

from typing import Any

from aspire_graph.worker.worst_case.filling import fill

REQUEST = "Replace this with a real request."


def sample_arguments(schema: dict[str, Any] | None) -> dict[str, Any]:
    value = fill(schema or {}, {}, "example", "")
    return value if isinstance(value, dict) else {}


def sample_input(schema: dict[str, Any] | None) -> str | dict[str, Any]:
    """One message where the graph takes messages, and else its own fields."""
    schema = schema or {}
    fields = schema.get("properties", {})
    if not fields:
        return REQUEST
    required = schema.get("required") or list(fields)
    needed = {**schema, "required": [name for name in required if name != "messages"]}
    if "messages" not in fields:
        return dict(fill(needed, {}, REQUEST, ""))
    others = fill(needed, {}, "example", "") if schema.get("required") else {}
    return {"messages": [{"role": "user", "content": REQUEST}], **others} if others else REQUEST
