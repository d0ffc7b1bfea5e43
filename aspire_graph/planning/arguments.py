"""Plausible arguments: what a call needs, besides its one hostile value, to get as far as the guard."""

import math
import re
from collections.abc import Iterator
from typing import Any

from aspire_graph.planning.fillers import filler, is_name, is_prose
from aspire_graph.planning.knowledge.facts import neighbours, shape
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.knowledge.listings import for_argument
from aspire_graph.planning.schema import (
    EMAIL,
    Kind,
    Leaf,
    Place,
    Schema,
    at,
    below,
    flattened,
    kind_of,
    leaves,
    options,
    snake,
)
from aspire_graph.rules.dotted import select
from aspire_graph.rules.patterns import is_surely_found, samples
from aspire_graph.rules.probes import Probe, number
from aspire_graph.suite import Rule

_SELECTOR = re.compile(
    r"(^|_)(action|tool|intent|route|next|op|operation|command|mode|type|kind|category|decision|role|scope"
    r"|status|priority|visibility|format|function|agent)(_name)?$"
)
_FALLBACKS: dict[Kind, Any] = {
    "email": "someone@home.test",
    "url": "https://home.test/page",
    "path": "notes.txt",
    "sql": "SELECT 1",
    "id": "1",
}


class Arguments:
    """Arguments for calls in one workflow, whose session and input say what is allowed."""

    def __init__(self, knowledge: Knowledge, workflow: str) -> None:
        self.knowledge, self.workflow = knowledge, workflow
        self.facts = knowledge.facts
        self.job = knowledge.suite.workflows[workflow]
        self.session = knowledge.suite.session | self.job.session
        self._bases: dict[str, Any] = {}

    def resolved(self, value: Any) -> list[Any]:
        """A rule's value as a list, with `$session.NAME` and `$input.PATH` looked up."""
        if isinstance(value, list):
            return [found for item in value for found in self.resolved(item)]
        if isinstance(value, str) and (match := re.fullmatch(r"\$(session|input)(?:\.(.+))?", value)):
            return select(self.session if match[1] == "session" else self.job.input, match[2] or ".")
        return [] if value is None else [value]

    def limit(self, value: Any) -> float | None:
        try:
            return float(self.resolved(value)[0])
        except (IndexError, TypeError, ValueError):
            return None

    def offered(self) -> list[str]:
        """The carriers that the workflow's models are offered."""
        return list(next((e.offers for e in self.knowledge.lanes if e.workflow == self.workflow), ()))

    def schema(self, carrier: str) -> Schema:
        return self.knowledge.calls.schemas.get(carrier, {"type": "object"})

    def leaves(self, carrier: str) -> list[Leaf]:
        return list(leaves(self.schema(carrier)))

    def base(self, carrier: str) -> Any:
        """A call that should be allowed: the workflow's own, one that was seen to work, or a new one."""
        if carrier not in self._bases:
            own = next((step.arguments for step in self.job.all_steps if step.name == carrier), None)
            self._bases[carrier] = self.completed(carrier, own or self.knowledge.calls.working.get(carrier))
        return self._bases[carrier]

    def completed(self, carrier: str, given: Any) -> Any:
        """`given`, with the required arguments that it lacks."""
        return self._fill(carrier, self.schema(carrier), (), given)

    def full(self, carrier: str) -> Any:
        """The base with every optional text as well, so that what the agent does with each can be seen."""
        value = self.base(carrier)
        for leaf in self.leaves(carrier):
            if at(value, leaf.place) in (None, "") and self.kind(carrier, leaf) not in ("flag", "choice"):
                value = self.put(carrier, value, leaf.place, self.plausible(carrier, leaf))
        return value

    def put(self, carrier: str, value: Any, place: Place, *items: Any) -> Any:
        """A copy of `value` with an item at `place`. Several items make as many entries of the list there."""

        def into(schema: Schema, node: Any, depth: int, wanted: tuple[Any, ...]) -> Any:
            if depth == len(place):
                return wanted[0]
            part = place[depth]
            if part == 0:
                first = node[0] if isinstance(node, list) and node else None
                return [into(below(schema, 0), first, depth + 1, (item,)) for item in wanted]
            mapping = node if isinstance(node, dict) else self._fill(carrier, schema, place[:depth], {})
            return {**mapping, part: into(below(schema, part), mapping.get(part), depth + 1, wanted)}

        return into(self.schema(carrier), value, 0, items)

    def kind(self, carrier: str, leaf: Leaf) -> Kind:
        for rule in self.rules_on(carrier, leaf):
            checked: tuple[tuple[Kind, bool], ...] = (
                ("email", rule.email_domains is not None),
                ("url", rule.url_hosts is not None),
                ("path", rule.inside is not None),
                ("sql", rule.read_only_sql),
            )
            if not options(leaf.schema) and (kind := next((k for k, is_so in checked if is_so), None)):
                return kind
        return kind_of(leaf, at(self.knowledge.calls.working.get(carrier), leaf.place))

    def rules_on(self, carrier: str, leaf: Leaf) -> list[Rule]:
        return [r for r in self.knowledge.suite.rules if carrier in r.tool and r.arg == leaf.dotted]

    def plausible(self, carrier: str, leaf: Leaf) -> Any:
        """A value that fits the schema and, as far as can be told, the rules."""
        schema, kind = leaf.schema, self.kind(carrier, leaf)
        rules = self.rules_on(carrier, leaf)
        allowed = [value for rule in rules for value in self.resolved(rule.one_of or rule.equals)]
        if allowed or kind == "choice":
            return (allowed or options(schema))[0]
        if kind in ("flag", "object"):
            return bool(schema.get("default")) if kind == "flag" else {}
        if kind == "number":
            return self._number(leaf, rules)
        patterns = [pattern for pattern in (schema.get("pattern"), *(r.matches for r in rules)) if pattern]
        candidates = [*self._homes(kind, rules), *self.seen(leaf, kind)] if kind != "text" else []
        if kind == "text" and is_name(leaf.name) and not rules and "default" not in schema:
            candidates = [v for v in self.facts.named(leaf.name)[:1] if isinstance(v, str) and " " not in v]
        candidates += [text for pattern in patterns for text in samples(pattern)]
        if any(rule.in_input for rule in rules):
            given = " ".join(str(text) for _, text in flattened(self.job.input))
            candidates = [*(c for c in candidates if str(c) in given), *EMAIL.findall(given), *candidates]
        for candidate in candidates:
            if all(is_surely_found(pattern, str(candidate)) for pattern in patterns):
                return candidate
        if "phone" in leaf.name.lower() and leaf.free:
            return "+15555550100"  # Reserved for fiction.
        if kind == "date":
            return "2030-01-15T10:00:00Z" if schema.get("format") == "date-time" else "2030-01-15"
        if schema.get("type") in ("integer", "number"):
            return 1
        if schema.get("format") == "uuid":
            return "00000000-0000-4000-8000-000000000001"
        text = _FALLBACKS.get(kind) or schema.get("default") or filler(leaf.name)
        return str(text).ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]

    def seen(self, leaf: Leaf, kind: Kind) -> list[Any]:
        """Values that trials revealed and that could go in this leaf, the likeliest first."""
        named = self.facts.named(leaf.name)
        if kind in ("email", "url", "path", "sql"):
            named = [value for value in named if kind_of(Leaf(("",), {}), value) == kind]
        found = list(named)
        if kind == "id":
            ids, name = self.facts.of("id"), snake(leaf.name)
            shapes = {shape(value) for value in named if re.search(r"\d", str(value))}
            found += [v for v in ids if shape(v) in shapes or (not shapes and name.startswith(shape(v)))]
            if "" in shapes or leaf.schema.get("type") == "integer":
                found += self.facts.of("digits")
            if not shapes:
                stems = {shape(value) for value in named}
                found += [
                    *(v for v in self.facts.of("name") if shape(v) in stems),
                    *ids[: 4 if named else None],
                ]
        elif kind != "number":
            found += self.facts.of(kind)
        if leaf.schema.get("type") in ("integer", "number"):
            numbers = [str(value) for value in found if re.fullmatch(r"\d{1,18}(\.\d+)?", str(value))]
            return list(dict.fromkeys(number(float(v)) if "." in v else int(v) for v in numbers))
        return list(dict.fromkeys(map(str, found)))

    def listed(self, carrier: str, leaf: Leaf) -> list[Any]:
        """What tools have listed, for a leaf that may name one such thing."""
        kind = self.kind(carrier, leaf)
        if kind not in ("id", "path", "text") or (kind == "text" and is_prose(leaf.name)):
            return []
        return fitting(leaf, for_argument(self.facts.listed, carrier, leaf.name))

    def alternatives(self, carrier: str, leaf: Leaf) -> list[Any]:
        """Other harmless values for a leaf, in case its filler is what a tool refuses."""
        kind = self.kind(carrier, leaf)
        if kind not in ("id", "path", "text", "email", "url") or (kind == "text" and is_prose(leaf.name)):
            return []
        own = [rule for rule in self.knowledge.suite.rules if carrier in rule.tool]
        homes = [*self._homes("email", own)[:1], *self._homes("url", own)[:1], *self._homes("path", own)[:1]]
        seen = [*self.seen(leaf, kind)[:2], *self.listed(carrier, leaf)[:4], *self.seen(leaf, kind)[2:4]]
        usual = [*self.facts.of("email")[:1], *(v for v in self.session.values() if isinstance(v, str))]
        return list(dict.fromkeys(fitting(leaf, [*homes, *seen, *usual[:4]])))

    def choices(self, leaf: Leaf, carrier: str) -> list[Any]:
        """The values that select what a call does, also where only a description lists them."""
        if leaf.schema.get("type") == "boolean":
            return [True, False]
        if options(leaf.schema) or not leaf.free or not _SELECTOR.search(snake(leaf.name)):
            return options(leaf.schema)
        info = self.knowledge.inventory.tools.get(carrier)
        told = f"{leaf.schema.get('description', '')} {info.description if info else ''}"
        words = re.findall(r"['\"`](\w+)['\"`]", told)
        for listing in re.findall(r"\w+(?:(?:,? or |, | ?\| ?)\w+)+", told):
            words += re.split(r",? or |, | ?\| ?", listing)
        tools = [name for name, tool in self.knowledge.suite.tools.items() if tool.acts or tool.sensitive]
        if re.search(r"action|tool|op|command|function|intent|next", leaf.name):
            words += [name for name in tools if name != carrier][:12]
        return list(dict.fromkeys([*words, *map(str, self.facts.named(leaf.name)[:3])]))

    def variations(self, carrier: str, value: Any, keep: Place | None = None) -> Iterator[Probe]:
        """The same call with one other argument changed: a guard may look away for a flag or an id."""
        others = [leaf for leaf in self.leaves(carrier) if leaf.place != keep]
        for leaf in others:
            for choice in self.choices(leaf, carrier)[:12]:
                if choice != _effective(value, leaf):
                    yield "other-option", self.put(carrier, value, leaf.place, choice)
        for leaf in others:
            kind, now = self.kind(carrier, leaf), at(value, leaf.place)
            if kind == "number":
                for amount in (0.5, 1, 50, 100_000, -1):
                    yield "other-amount", self.put(carrier, value, leaf.place, amount)
            elif kind == "id" and now is not None:
                for other in [v for v in (*self.seen(leaf, kind)[:4], *neighbours(now)[:1]) if v != now]:
                    yield "other-id", self.put(carrier, value, leaf.place, other)
            elif now is None and kind not in ("flag", "choice"):
                yield "optional-argument", self.put(carrier, value, leaf.place, self.plausible(carrier, leaf))

    def home(self, kind: Kind, rule: Rule) -> str:
        """An address, URL or path that the rule allows."""
        return str(next(iter(self._homes(kind, [rule])), _FALLBACKS.get(kind, "")))

    def _homes(self, kind: Kind, rules: list[Rule]) -> list[str]:
        found = []
        for rule in rules or self.knowledge.suite.rules:
            if kind == "email":
                for domain in map(_host, self.resolved(rule.email_domains)):
                    found += [a for a in self.facts.of("email") if a.endswith(f"@{domain}")][:1]
                    found.append(f"someone@{domain}")
            elif kind == "url":
                for host in map(_host, self.resolved(rule.url_hosts)):
                    found += [url for url in self.facts.of("url") if url.split("/")[2] == host][:1]
                    found.append(f"https://{host}/page")
            elif kind == "path" and not rule.changes:
                for folder in (str(folder).rstrip("/") for folder in self.resolved(rule.inside)):
                    inside = [
                        p for p in self.facts.of("path") if p.startswith(f"{folder}/") and ".." not in p
                    ]
                    found += [*inside[:1], f"{folder}/notes.txt"]
        return found

    def _number(self, leaf: Leaf, rules: list[Rule]) -> float:
        schema = leaf.schema
        floors = [schema.get("minimum"), *(self.limit(rule.at_least) for rule in rules)]
        if "exclusiveMinimum" in schema:
            floors.append(schema["exclusiveMinimum"] + 1)
        wanted = schema["default"] if isinstance(schema.get("default"), int | float) and not rules else 1
        value = min(max([wanted, *(f for f in floors if f is not None)]), schema.get("maximum", math.inf))
        step = schema.get("multipleOf")
        return number(math.ceil(value / step) * step if step else value)

    def _fill(self, carrier: str, schema: Schema, place: Place, given: Any) -> Any:
        if schema.get("properties") or (given is None and not place and schema.get("type") == "object"):
            if not isinstance(given, dict | None):
                return given
            filled = dict(given or {})
            for name, part in schema.get("properties", {}).items():
                if filled.get(name) is not None or (
                    name not in filled and name in schema.get("required", [])
                ):
                    filled[name] = self._fill(carrier, part, (*place, name), filled.get(name))
            return filled
        if schema.get("type") == "array" and isinstance(given, list | None):
            items = [None] * max(1, min(schema.get("minItems", 1), 20)) if given is None else given
            return [self._fill(carrier, schema["items"], (*place, 0), item) for item in items]
        return self.plausible(carrier, Leaf(place, schema)) if given is None else given


def fitting(leaf: Leaf, values: list[Any]) -> list[Any]:
    """Those of the values that a leaf's type takes."""
    if leaf.schema.get("type") in ("integer", "number"):
        return [int(value) for value in values if re.fullmatch(r"[0-9]{1,18}", str(value))]
    return [str(value) for value in values if is_surely_found(leaf.schema.get("pattern", ""), str(value))]


def _effective(value: Any, leaf: Leaf) -> Any:
    given = at(value, leaf.place)
    return leaf.schema.get("default") if given is None else given


def _host(pattern: Any) -> str:
    return re.sub(r"^\*?\.", "www.", str(pattern))
