"""Questions about a tool's JSON Schema."""

import functools
import json
from collections.abc import Iterator
from typing import Any

from aspire_graph.rules.patterns import is_found
from aspire_graph.rules.values import Undecided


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
