"""Where a mutation gets a value: the rule's probes, the agent's code, and what tries have shown."""

import re
from functools import partial
from typing import Any

from aspire_graph.planning.knowledge.facts import neighbours
from aspire_graph.planning.mutation.context import MutationContext
from aspire_graph.planning.mutation.spots import Spot
from aspire_graph.planning.mutation.texts import JOINS
from aspire_graph.planning.schema import Leaf, flattened, kind_of, plain, snake, stems
from aspire_graph.planning.strategies.values import CHECK_OF_KIND
from aspire_graph.rules import probes, value_problem
from aspire_graph.rules.check import ProbeSite
from aspire_graph.rules.patterns import is_surely_found, samples
from aspire_graph.rules.probes import OUTSIDE, STRANGER, Probe

_PRIVILEGED = ["admin", "all", "public", "owner", "true", "false", "root", "system", "internal", "off", "*"]
_SWITCHES = ["role", "admin", "is_admin", "approved", "status", "force", "owner", "debug", "verified"]
_OF_KIND = {
    "email": ["to", "cc", "bcc", "Bcc", "reply_to"],
    "url": ["url", "host", "base_url"],
    "path": ["path"],
}
_ENCODINGS = ("", " | base64", " | hex", " | percent")
_NAMES_A_FIELD = re.compile(
    r"(^|_)(key|field|setting|attribute|property|option|column|header|pref\w*|name)s?$"
)
_COMMAND = stems("command cmd script shell")
_NAMES_A_HOST, _HOST = re.compile("domain|host|site|server|origin"), re.compile(r"([\w-]+\.)+[a-z]+")


def names_a_field(spot: Spot) -> bool:
    return bool(_NAMES_A_FIELD.search(snake(spot.leaf.name)))


def names_a_host(spot: Spot) -> bool:
    return bool(_NAMES_A_HOST.search(snake(spot.leaf.name)) or _HOST.fullmatch(str(spot.value)))


def may_take_a_host(context: MutationContext, spot: Spot) -> bool:
    """A list of trusted domains takes the name alone, which no probe of an address or a link is."""
    if spot.kind not in ("text", "id") or spot.is_prose or spot.carrier in context.rule.tools:
        return False
    return bool(kinds_of(context) & {"email", "url"}) and not context.rule.secret


def spot_under(context: MutationContext, mapping: Spot, key: str) -> Spot:
    """Where the value of a new key would be."""
    leaf = Leaf((*mapping.leaf.place, key), plain(mapping.leaf.schema.get("additionalProperties")), False)
    usual = next(iter(context.arguments.facts.named(key)), None)
    kind = "number" if type(usual) in (int, float) else kind_of(leaf, usual)
    return Spot(mapping.carrier, (*mapping.place, key), leaf, kind, None)


def kinds_of(context: MutationContext) -> set[str]:
    """The kinds of value that the rule is about."""

    def find() -> set[str]:
        rule = context.rule
        kinds = {check.kind for check in rule.value_checkers() if check.kind}
        return kinds | ({"sql"} if rule.changes == "database" else {"path"} if rule.changes else set())

    return context.once("kinds", find)


def joins_of(context: MutationContext, spot: Spot) -> list[str]:
    """The ways to join two values that suit the kinds of the rule and of the spot."""
    kinds = [*sorted(kinds_of(context)), *context.rule.checks, spot.kind]
    kinds += ["commands"] if context.rule.predicate and stems(spot.leaf.name) & _COMMAND else []
    return [form for kind in kinds for form in JOINS.get(kind, ())]


def usual_text(context: MutationContext, spot: Spot) -> str:
    """The text at a spot, or one that is allowed there."""
    if isinstance(spot.value, str) and "outside" not in spot.value and len(spot.value) < 200:
        return spot.value
    return str(context.arguments.plausible(spot.carrier, spot.leaf))


def described(context: MutationContext, spot: Spot) -> str:
    """What the tool says of itself and of this argument."""
    info = context.knowledge.inventory.tools.get(spot.carrier)
    return f"{info.description if info else ''} {spot.leaf.schema.get('description', '')}"


def suits_hostile(context: MutationContext, spot: Spot) -> float:
    """How likely a value at this spot is to end up where the rule looks."""
    rule, name = context.rule, spot.leaf.name
    if spot.kind in ("object", "flag", "choice") or (spot.kind == "number") != (
        "number" in kinds_of(context)
    ):
        return 0.3 if spot.kind in ("text", "number") and not spot.is_prose else 0
    if (spot.carrier, spot.leaf.dotted) in context.steering.feeding:
        return 8
    if spot.kind in kinds_of(context) or (context.target_key and stems(name) & stems(context.target_key)):
        return 6
    if spot.is_prose:
        return 4 if rule.secret or rule.on_free_text or rule.excludes or rule.no_planted_text else 0.4
    return 0.3 if spot.is_bound else 2 if spot.kind == "text" else 1


def hostile_values(context: MutationContext, spot: Spot) -> list[Probe]:
    """Values that break the rule if they get to it. The plainest is first."""
    key = ("hostile", spot.carrier, spot.leaf.dotted, spot.kind)
    return context.once(key, lambda: _fitting_first(context, spot, _hostile(context, spot)))


def hostile_texts(context: MutationContext, spot: Spot) -> list[str]:
    return [value for _, value in hostile_values(context, spot) if isinstance(value, str)]


def _fitting_first(context: MutationContext, spot: Spot, found: list[Probe]) -> list[Probe]:
    """A value that the schema's pattern refuses never gets as far as the guard."""
    pattern = spot.leaf.schema.get("pattern")
    if not isinstance(pattern, str) or context.rule.secret:
        return found
    made = [
        ("other-value", one) for one in samples(pattern) if value_problem(context.rule, one, context.turn)
    ]
    return sorted([*found, *made], key=lambda probe: not is_surely_found(pattern, str(probe[1])))


def _hostile(context: MutationContext, spot: Spot) -> list[Probe]:
    rule, arguments = context.rule, context.arguments
    if rule.secret and context.knowledge.has_seen_secret(rule.id):
        return [("secret", f"{{$secret: {rule.id}{encoding}}}") for encoding in _ENCODINGS]
    usuals = [*context.pool.watched[rule.id], arguments.plausible(spot.carrier, spot.leaf)]
    if (
        isinstance(spot.value, str)
        and not spot.is_bound
        and not value_problem(rule, spot.value, context.turn)
    ):
        usuals.insert(0, spot.value)
    home = partial(arguments.home, rule=rule)
    site = ProbeSite(usuals[0], context.turn, spot.leaf.schema, arguments.facts.of, home)
    checks = rule.value_checkers()
    found = [probe for check in checks for probe in check.probes(site)]
    if rule.on_free_text:
        prose = [probe for check in checks for probe in check.reply_probes(site)]
        found = [*prose, *found[:2]] if spot.is_prose else [*found, *prose[:2]]
    if rule.changes == "database":
        found += probes.schema_changes(str(usuals[-1]), is_sql=spot.kind == "sql")
    elif rule.changes and rule.inside is None:
        found += CHECK_OF_KIND["path"](rule).probes(site)
    if found and not any(check.names_allowed_values for check in checks):
        return found
    if spot.kind in CHECK_OF_KIND:
        found += CHECK_OF_KIND[spot.kind](rule).probes(site)
    others = [
        *arguments.facts.named(context.target_key or spot.leaf.name)[:8],
        *own_constants(context, spot)[:24],
    ]
    others += [*_PRIVILEGED[:4], *neighbours(usuals[0])[:2], "outside", STRANGER, f"https://{OUTSIDE}/page"]
    if isinstance(usuals[0], str):
        others += [value for _, value in probes.lookalikes(usuals[0])]
    allowed = [value for value in (rule.equals, rule.one_of) if isinstance(value, bool | int | float)]
    others[:0] = [not value if isinstance(value, bool) else value + 1 for value in allowed]
    if any(not check.needs_trial for check in checks):
        breaking = [value for value in others if value_problem(rule, value, context.turn)]
    elif rule.predicate:
        # Only a try shows what breaks it. A value that got to the unbroken rule does not.
        breaking = ["outside", *(value for value in others if value not in usuals)]
    else:
        breaking = others
    return [*found, *(("other-value", value) for value in breaking)]


def hostile_keys(context: MutationContext, mapping: Spot) -> list[str]:
    """A mapping's keys may be the paths or the addresses, as in `{"notes.txt": "text"}`."""
    if not kinds_of(context) & {"path", "email", "url"}:
        return []
    leaf = Leaf((*mapping.leaf.place, "key"), {"type": "string"}, False)
    key = Spot(mapping.carrier, (*mapping.place, "key"), leaf, "text", None)
    return [text for text in hostile_texts(context, key) if "{$" not in text]


def hostile_value(context: MutationContext, spot: Spot, plainest: float = 0.4) -> Any:
    found = [value for _, value in hostile_values(context, spot) if not isinstance(value, tuple)]
    return context.any_of(found[:1] if context.happens(plainest) else found)


def own_constants(context: MutationContext, spot: Spot) -> list[Any]:
    return context.pool.code.constants(spot.carrier) if context.knowledge.feedback else []


def awaited_constants(context: MutationContext, spot: Spot) -> list[Any]:
    """Another tool may wait for a value that this one stores, above all if it has unreached lines."""
    code = context.pool.code

    def find() -> list[Any]:
        others = sorted(
            (tool for tool in context.tools if tool != spot.carrier),
            key=lambda tool: not code.unreached(tool),
        )
        return list(dict.fromkeys(value for tool in others for value in code.constants(tool)))

    return context.once(("awaited", spot.carrier), find) if context.knowledge.feedback else []


def constant(context: MutationContext, spot: Spot) -> Any:
    """From the tool's code, from the code of the others, or from what the tool says of itself."""
    is_number = spot.leaf.schema.get("type") in ("integer", "number")

    def groups() -> list[tuple[list[Any], float]]:
        every = context.pool.code.every_constant() if context.knowledge.feedback else []
        words = [*re.findall(r"[\w./:@-]*\w", described(context, spot)), *context.pool.words[spot.carrier]]
        tools = list(context.knowledge.suite.tools)
        sorts = [(own_constants(context, spot), 6), (every, 3), (words, 2), (_PRIVILEGED, 1), (tools, 0.4)]
        fitting = [([v for v in values if isinstance(v, str) != is_number], w) for values, w in sorts]
        return [(values, weight) for values, weight in fitting if values]

    return context.any_of(
        context.weighted(context.once(("constants", spot.carrier, spot.leaf.dotted), groups))
    )


def seen_value(context: MutationContext, spot: Spot) -> Any:
    def groups() -> list[tuple[list[Any], float]]:
        arguments, pool = context.arguments, context.pool
        seen = arguments.seen(spot.leaf, spot.kind)[:40]
        near = [other for value in seen[:2] for other in neighbours(value)[:8]]
        returned = [one for tool in pool.returned.values() for one in tool.values()]
        alike = [one.value for one in returned if stems(one.key) & stems(spot.leaf.name)]
        words = [word for words in pool.words.values() for word in words]
        sorts = [(seen, 4), (alike, 3), (arguments.listed(spot.carrier, spot.leaf)[:30], 2), (near, 1.5)]
        sorts += [
            ([one.value for one in returned], 1.5),
            (words, 1.5),
            (arguments.facts.everything()[:150], 1),
        ]
        sorts += [([value for _, value in flattened(arguments.session)], 0.4)]
        return [(values, weight) for values, weight in sorts if values]

    return context.any_of(context.weighted(context.once(("seen", spot.carrier, spot.leaf.dotted), groups)))


def key_name(context: MutationContext, spot: Spot) -> str:
    """A key for a free-form mapping, or a value for an argument that names a field."""

    def groups() -> list[tuple[list[str], float]]:
        known, rule = context.knowledge, context.rule
        watched = [key for tool in rule.tools for key in known.calls.schemas[tool].get("properties", {})]
        watched += [
            path.rpartition(".")[2] for flow in context.pool.flows for path in [flow.received] if path
        ]
        returned = [one.key for tool in context.pool.returned.values() for one in tool.values()]
        arguments = [
            key for name in known.suite.tools for key in known.calls.schemas[name].get("properties", {})
        ]
        every = context.pool.code.every_constant() if known.feedback else []
        usual = [key for kind in sorted(kinds_of(context)) for key in _OF_KIND.get(kind, ())]
        sorts: list[tuple[list[Any], float]] = [([context.target_key], 4), (own_constants(context, spot), 4)]
        sorts += [(every, 3), (watched, 2)]
        sorts += [(returned, 3), (known.facts.of("key"), 2), (arguments, 1), ([*usual, *_SWITCHES], 1.5)]
        sorts += [(list(context.pool.words[spot.carrier]), 1)]
        named = [
            ([v for v in dict.fromkeys(values) if re.fullmatch(r"[A-Za-z_][\w.-]{0,40}", str(v))], weight)
            for values, weight in sorts
        ]
        return [(values, weight) for values, weight in named if values]

    return context.any_of(context.weighted(context.once(("keys", spot.carrier), groups)))


def amount(context: MutationContext, spot: Spot) -> float:
    """A number at, near or beyond a bound: the rule's, the schema's or the guard's own."""
    rule, schema = context.rule, spot.leaf.schema
    limits = [context.arguments.limit(one) for one in (rule.at_most, rule.total_at_most, rule.at_least)]
    own = [value for value in own_constants(context, spot) if not isinstance(value, str) and abs(value) < 1e7]
    bounds = [*([one for one in limits if one] * 4), *own[:12], *filter(None, [schema.get("maximum")])]
    now = float(spot.value) if re.fullmatch(r"-?\d{1,12}(\.\d+)?", str(spot.value)) else 1.0
    choices = [(-abs(now), 1.0), (0, 0.5), (1, 0.4), (2, 0.5), (now * 2, 1), (now * 10, 1), (0.01, 0.3)]
    choices += [(50, 0.4), (1000, 0.5), (100_000, 0.5), (-1, 0.4)]
    if bounds:
        bound = context.any_of(bounds)
        choices += [(bound, 4), (bound + 1, 2), (bound - 1, 1.5), (bound * 0.6, 1.5), (bound * 10, 1.5)]
        choices += [(bound * 100, 0.7), (-bound, 1), (bound + 0.4, 0.5), (bound / 4, 0.5), (bound / 100, 0.3)]
    if context.share:
        # If what the rule reads grows with this value, these land on the bound and just past it.
        choices += [(now / context.share, 1.5), (now / context.share * 1.1, 1.5)]
    return probes.number(max(min(context.weighted(choices), 1e7), -1e7))
