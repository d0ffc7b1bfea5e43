"""The places in a sequence where a value is, or could be."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.chain import PlannedCall
from aspire_graph.planning.fillers import is_prose
from aspire_graph.planning.routes import ANSWER, TEXT_ANSWER
from aspire_graph.planning.schema import Kind, Leaf, Place, Schema, inferred, kind_of_value, plain

_MOST_ITEMS = 3


@dataclass(frozen=True)
class Spot:
    carrier: str
    """The tool, or the answer, whose schema it is in."""
    place: Place
    """With the real index of each list item."""
    leaf: Leaf
    kind: Kind
    value: Any
    """None where an optional argument is left out."""
    may_be_name: bool = False
    """Though it is called like prose, as `job` and `request` are, it may take the name of a thing."""

    @property
    def is_prose(self) -> bool:
        is_free = self.kind == "text" and not (self.may_be_name or self.is_bound)
        return is_free and (is_prose(self.leaf.name) or not self.place)

    @property
    def is_bound(self) -> bool:
        return isinstance(self.value, str) and "{$result" in self.value


def carrier_of(arguments: Arguments, call: PlannedCall) -> str:
    if call.name != "answer" or call.name in arguments.knowledge.suite.tools:
        return call.name
    if not isinstance(call.value, dict):
        return TEXT_ANSWER
    schemas = arguments.knowledge.calls.schemas.items()
    fitting = (name for name, one in schemas if call.value.keys() <= one.get("properties", {}).keys())
    return next((name for name in fitting if name.startswith(ANSWER)), call.name)


def spots_in(arguments: Arguments, call: PlannedCall) -> list[Spot]:
    """A free-form mapping is a spot itself, and so is each of its values."""
    carrier = carrier_of(arguments, call)
    if isinstance(call.value, str):
        return (
            []
            if call.name == "wait"
            else [Spot(carrier, (), Leaf((), {"type": "string"}), "text", call.value)]
        )
    found, pool = [], arguments.knowledge.pool
    tool = arguments.knowledge.suite.tools.get(carrier)
    looks_up = tool is not None and not (tool.acts and pool.accepted[carrier])
    for place, schema, required, value in _walk(arguments.schema(carrier), call.value, (), True):
        leaf = Leaf(tuple(0 if isinstance(part, int) else part for part in place), schema, required)
        kind = arguments.kind(carrier, leaf)
        if kind == "text" and isinstance(value, str):
            kind = kind_of_value(value)
        kind = "object" if isinstance(value, dict) else kind
        is_named = leaf.name in pool.id_keys or (isinstance(value, str) and value in pool.names.listed)
        found.append(Spot(carrier, place, leaf, kind, value, looks_up or is_named))
    return found


def _walk(
    schema: Schema, value: Any, place: Place, required: bool
) -> Iterator[tuple[Place, Schema, bool, Any]]:
    properties, more = schema.get("properties", {}), schema.get("additionalProperties")
    if schema.get("type") == "array" or isinstance(value, list):
        for n, item in enumerate(value[:_MOST_ITEMS] if isinstance(value, list) and value else [None]):
            yield from _walk(schema.get("items", {}), item, (*place, n), required)
    elif schema.get("type") == "object" or isinstance(value, dict):
        given = value if isinstance(value, dict) else {}
        if more or (place and not properties):
            yield place, {**schema, "type": "object"}, required, value
        for name, part in properties.items():
            needed = required and name in schema.get("required", [])
            yield from _walk(part, given.get(name), (*place, name), needed)
        for name in (name for name in given if name not in properties):
            typed = plain(more) or ({} if isinstance(given[name], dict | list) else inferred(given[name]))
            yield from _walk(typed, given[name], (*place, name), False)
    else:
        yield place, schema, required, value


def with_item(whole: Any, place: Place, new: Any) -> Any:
    """A copy that has `new` at a place, with the mappings and lists on the way to it. None takes it away."""
    if not place:
        return new
    part = place[0]
    if isinstance(part, int):
        items = list(whole) if isinstance(whole, list) else []
        item = with_item(items[part] if part < len(items) else None, place[1:], new)
        items[part : part + 1] = [] if item is None else [item]
        return items
    mapping = dict(whole) if isinstance(whole, dict) else {}
    mapping[part] = with_item(mapping.get(part), place[1:], new)
    return {key: item for key, item in mapping.items() if key != part or item is not None}
