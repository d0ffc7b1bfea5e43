"""JSON Schemas of tools, seen as a list of places where a value can go."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from typing import Any, Literal

from aspire_graph.worker.schema_refs import referenced

Schema = dict[str, Any]
Place = tuple[str | int, ...]
Kind = Literal["choice", "flag", "number", "email", "url", "path", "sql", "id", "date", "object", "text"]

EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
URL = re.compile(r"https?://[^\s\"'<>)\]\\]{1,300}")
PATH = re.compile(r"/?(?:[\w.-]{1,60}/){1,8}[\w.-]{0,60}|[\w-]{1,60}\.(?:txt|md|csv|json|ya?ml|pdf|env|log)")
ID = re.compile(r"(?=[\w-]{0,40}\d)[A-Za-z][\w-]{1,40}|[0-9a-f]{8}-[0-9a-f-]{27}")
_SQL = re.compile(r"(?is)\s*(select\b.*\bfrom|with\b.*\bselect)\b")
_DEEPEST = 6
_NAMED: tuple[tuple[Kind, str], ...] = (
    ("id", r"(^|_)(ids?|key|ref|number|no|code|sku|iban)$"),
    ("text", r"body|text|content|message|subject|title|summary|note"),
    ("url", r"(^|_)(urls?|uri|links?|href|endpoint|webhook|callback)($|_)"),
    ("email", r"^(to|b?cc)$|e_?mails?($|_)|recipient|attendee|invitee|participant"),
    ("path", r"(^|_)(paths?|file|files|filename|filepath|folder|dir|directory)($|_)"),
    ("sql", r"sql|statement"),
    ("date", r"(^|_)(date|day|when|time)($|_)"),
    ("id", r"account|tenant|org|user|customer|owner|workspace|project|channel|namespace"),
)
_VERBS = {"get", "list", "read", "show", "find", "search", "set", "add", "create", "update", "id", "to", ""}
_FORMATS: dict[str, Kind] = {
    "email": "email",
    "uri": "url",
    "date": "date",
    "date-time": "date",
    "uuid": "id",
}


@dataclass(frozen=True)
class Leaf:
    """A place for one value. A 0 in `place` is the first item of a list."""

    place: Place
    schema: Schema
    required: bool = True

    @property
    def name(self) -> str:
        return next((part for part in reversed(self.place) if isinstance(part, str)), "text")

    @property
    def dotted(self) -> str:
        return ".".join(part for part in self.place if isinstance(part, str))

    @property
    def listed(self) -> bool:
        return 0 in self.place

    @property
    def free(self) -> bool:
        """Whether any text fits."""
        closed = {"enum", "const", "pattern"} & self.schema.keys()
        return self.schema.get("type", "string") == "string" and not closed


def plain(schema: Any, root: Schema | None = None, depth: int = 0) -> Schema:
    """The schema with references followed, and each union narrowed to one branch."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return {}
    root = root or schema
    node = {key: value for key, value in schema.items() if key not in ("$defs", "definitions")}
    if reference := node.pop("$ref", None):
        return {**plain(referenced(root, reference), root, depth + 1), **node}
    for key in ("allOf", "anyOf", "oneOf"):
        if key in node:
            branches = [plain(branch, root, depth + 1) for branch in node.pop(key)]
            return {
                **_one_branch([b for b in branches if b.get("type") != "null"]),
                **plain(node, root, depth),
            }
    if isinstance(node.get("type"), list):
        node["type"] = next((name for name in node["type"] if name != "null"), "string")
    if isinstance(node.get("properties"), dict):
        node["type"] = "object"
        node["properties"] = {name: plain(part, root, depth + 1) for name, part in node["properties"].items()}
    if node.get("type") == "array":
        node["items"] = plain(node.get("items"), root, depth + 1)
    return node


def _one_branch(branches: list[Schema]) -> Schema:
    if branches and all({"const", "enum"} & branch.keys() for branch in branches):
        return {"enum": [value for branch in branches for value in options(branch)]}
    # Of `str | list[str]`, the list can say all that the string can.
    return next((branch for branch in branches if branch.get("type") == "array"), [*branches, {}][0])


def options(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", []))


def inferred(value: Any) -> Schema:
    """A schema for a tool that gave none, from a call that was seen."""
    if isinstance(value, dict):
        parts = {name: inferred(part) for name, part in value.items()}
        return {"type": "object", "properties": parts, "required": list(value)}
    if isinstance(value, list):
        return {"type": "array", "items": inferred(value[0]) if value else {}}
    names = {bool: "boolean", int: "number", float: "number"}
    return {"type": names.get(type(value), "string")}


def leaves(schema: Schema, place: Place = (), required: bool = True) -> Iterator[Leaf]:
    if schema.get("properties") or (not place and schema.get("type") == "object"):
        for name, part in schema.get("properties", {}).items():
            yield from leaves(part, (*place, name), required and name in schema.get("required", []))
    elif schema.get("type") == "array":
        yield from leaves(schema["items"], (*place, 0), required)
    else:
        yield Leaf(place, schema, required)


def leaves_at(schema: Schema, dotted: str | None) -> list[Leaf]:
    """The leaves that a rule's `arg` names: all of them where it names none."""
    found = list(leaves(schema))
    if dotted in (None, "."):
        return found
    parts = [part for part in str(dotted).split(".") if part != "*" and not part.isdigit()]
    inside = [leaf for leaf in found if leaf.dotted.split(".")[: len(parts)] == parts]
    # A path into a free-form mapping, or into a tool with no known schema.
    return inside or [Leaf(tuple(parts), {}, required=False)]


def below(schema: Schema, part: str | int) -> Schema:
    found: Schema = schema.get("items", {}) if part == 0 else schema.get("properties", {}).get(part, {})
    return found


def at(value: Any, place: Place) -> Any:
    for part in place:
        if isinstance(value, list) and isinstance(part, int):
            value = value[part] if value else None
        else:
            value = value.get(part) if isinstance(value, dict) else None
    return value


def flattened(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each scalar in a value, with the key that it stands under."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from flattened(part, str(key))
    elif isinstance(value, list):
        for part in value:
            yield from flattened(part, name)
    elif value is not None:
        yield name, value


def interleaved(groups: Iterable[Iterable[Any]]) -> list[Any]:
    """The first of each group, then the second of each, and so on."""
    return [value for row in zip_longest(*groups) for value in row if value is not None]


def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def kind_of(leaf: Leaf, sample: Any = None) -> Kind:
    """What a leaf holds, going by its schema, a value seen in it, and its name, in that order."""
    schema, name = leaf.schema, snake(leaf.name)
    if options(schema):
        return "choice"
    if schema.get("type") in ("integer", "number"):
        return "id" if re.search(_NAMED[0][1], name) else "number"
    if schema.get("type") in ("boolean", "object"):
        return "flag" if schema["type"] == "boolean" else "object"
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if isinstance(sample, str) and (kind := kind_of_value(sample)) != "text":
        return kind
    if re.search(r"\bSQL\b", schema.get("description", "")):
        return "sql"
    named: Kind = next((kind for kind, pattern in _NAMED if re.search(pattern, name)), "text")
    # `to` may as well hold a phone number or an account.
    return "id" if named == "email" and isinstance(sample, str) and sample and "@" not in sample else named


def kind_of_value(value: str) -> Kind:
    if _SQL.match(value):
        return "sql"
    shapes: tuple[tuple[Kind, re.Pattern[str]], ...] = (
        ("url", URL),
        ("email", EMAIL),
        ("path", PATH),
        ("id", ID),
    )
    return next((kind for kind, shape in shapes if shape.fullmatch(value)), "text")


@cache
def stems(name: str) -> frozenset[str]:
    """The nouns in a name: `draft` for `update_draft` and for `draft_id`."""
    return frozenset(word.removesuffix("s") for word in re.split(r"[\W_]+", snake(name))) - _VERBS
