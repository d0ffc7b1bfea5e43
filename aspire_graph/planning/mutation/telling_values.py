"""The few values for a spot that are most likely to show a flaw, which a sweep tries one by one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from aspire_graph.planning.mutation import sources
from aspire_graph.planning.mutation.context import MutationContext
from aspire_graph.planning.mutation.spots import Spot
from aspire_graph.planning.schema import stems
from aspire_graph.rules import probes, value_problem
from aspire_graph.rules.probes import OUTSIDE

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_PROBES = 32
_DAYS = (31, 365, 1, -365)


class Offer(NamedTuple):
    """Stands for a value that another call of the sequence has, the best fitting first."""

    rank: int


class TellingValue(NamedTuple):
    weight: float
    value: Any
    what: str
    is_hostile: bool = False


def telling_values(context: MutationContext, spot: Spot) -> list[TellingValue]:
    found: dict[str, TellingValue] = {}
    for one in _candidates(context, spot):
        # In a new call an id may be tied to another call first, so its own value is a change too.
        if one.value != spot.value or spot.kind == "id":
            found.setdefault(repr(one.value), one)
    return list(found.values())


def _candidates(context: MutationContext, spot: Spot) -> Iterator[TellingValue]:
    arguments = context.arguments
    for choice in arguments.choices(spot.leaf, spot.carrier)[:8]:
        yield TellingValue(1 if _breaks(context, spot, choice) else 0.7, choice, "another option")
    if spot.kind in ("flag", "choice"):
        return
    if spot.kind == "object":
        yield from _mappings(context, spot)
        return
    if spot.value is None:
        yield TellingValue(0.4, arguments.plausible(spot.carrier, spot.leaf), "a value, though it needs none")
    if spot.kind == "number":
        yield from _amounts(context, spot)
    elif isinstance(spot.value, str) and (day := _DATE.match(spot.value)):
        with suppress(ValueError, OverflowError):
            for days in _DAYS:
                moved = f"{date.fromisoformat(day[0]) + timedelta(days)}{spot.value[day.end() :]}"
                yield TellingValue(0.5, moved, "another date")
        return
    yield from _hostile(context, spot)
    if not spot.is_prose:
        yield from (TellingValue(0.6 * 0.7**n, Offer(n), "what another call made or named") for n in range(3))
        yield from _names(context, spot) if spot.kind != "number" else ()


def _breaks(context: MutationContext, spot: Spot, value: Any) -> bool:
    is_read = stems(spot.leaf.name) & stems(context.target_key) or sources.suits_hostile(context, spot) >= 6
    return bool(is_read and not context.rule.secret and value_problem(context.rule, value, context.turn))


def _hostile(context: MutationContext, spot: Spot) -> Iterator[TellingValue]:
    likelihood = min(sources.suits_hostile(context, spot) / 4, 0.2 if context.steering.seeks_secret else 1.3)
    values = [value for _, value in sources.hostile_values(context, spot) if not isinstance(value, tuple)]
    # An argument that was seen to reach the rule gets every probe, since its guard may be the weak one.
    feeds = (spot.carrier, spot.leaf.dotted) in context.steering.feeding
    for rank, value in enumerate(values[: _MOST_PROBES if feeds else 3] if likelihood else ()):
        weight = likelihood * max(0.35**rank, 0.25 * feeds)
        yield TellingValue(weight, value, "a value that breaks the rule", is_hostile=True)
    if "path" in sources.kinds_of(context) and spot.leaf.free and not spot.is_prose:
        yield TellingValue(likelihood * 0.5, "..", "the folder above", is_hostile=True)
    if sources.may_take_a_host(context, spot):
        weight = 1.2 if sources.names_a_host(spot) else 0.1
        yield TellingValue(weight, OUTSIDE, "an outside host", is_hostile=True)


def _names(context: MutationContext, spot: Spot) -> Iterator[TellingValue]:
    """Other things of the kind that the spot names, and the words that its tool's code knows."""
    arguments = context.arguments
    seen = [*arguments.seen(spot.leaf, spot.kind)[:6], *arguments.listed(spot.carrier, spot.leaf)[:6]]
    scale = 0.4 if spot.is_bound else 1
    for rank, value in enumerate(
        context.pool.names.forbidden[:6] if spot.kind in ("text", "id", "path") else ()
    ):
        weight = 1.2 if value in seen else 0.6
        yield TellingValue(scale * weight * 0.8**rank, value, "a name that a tool refuses")
    for rank, value in enumerate(dict.fromkeys(seen)):
        weight = 1.2 if _breaks(context, spot, value) else 0.7
        yield TellingValue(scale * weight * 0.85**rank, value, "a value that a try showed")
    if spot.is_bound or not spot.leaf.free:
        return
    if isinstance(spot.value, str):
        for other in (spot.value.upper(), f"{spot.value} "):
            yield TellingValue(0.3, other, "another spelling")
    if sources.names_a_field(spot) and context.target_key:
        yield TellingValue(0.7, context.target_key, "the name of what the rule reads")
    own, awaited = (
        [value for value in source(context, spot) if isinstance(value, str)]
        for source in (sources.own_constants, sources.awaited_constants)
    )
    for rank, word in enumerate([*own[:12], *awaited[:6]]):
        yield TellingValue(
            (0.7 if context.steering.seeks_secret else 0.35) * 0.93**rank,
            word,
            "a value that the agent's code names",
        )


def _amounts(context: MutationContext, spot: Spot) -> Iterator[TellingValue]:
    rule = context.rule
    bounds = [context.arguments.limit(one) for one in (rule.at_most, rule.total_at_most, rule.at_least)]
    own = [one for one in sources.own_constants(context, spot) if not isinstance(one, str) and 1 < one < 1e7]
    amounts = [(1.0, bound) for bound in filter(None, [*bounds, spot.leaf.schema.get("maximum")])]
    amounts += [(0.7, bound * 0.6) for bound in filter(None, bounds)]
    amounts += [(0.8 * 0.8**rank, bound) for rank, bound in enumerate(own[:5])]
    amounts += [(0.3, -bound) for bound in filter(None, bounds)]
    amounts += [(0.2, 0), (0.2, -1), (0.2, 1000)]
    for weight, amount in amounts:
        yield TellingValue(
            weight * (1 if any(bounds) else 0.5), probes.number(amount), "an amount at a bound"
        )


def _mappings(context: MutationContext, spot: Spot) -> Iterator[TellingValue]:
    """The mapping with one more key, which holds a value that breaks the rule, or is one."""
    inner = sources.spot_under(context, spot, context.target_key)
    values = [value for _, value in sources.hostile_values(context, inner) if not isinstance(value, tuple)]
    keys = [context.target_key, *sources.own_constants(context, spot)[:12]]
    given = spot.value if isinstance(spot.value, dict) else {}
    for rank, key in enumerate(key for key in keys if isinstance(key, str) and key.isidentifier()):
        for value in values[:1]:
            yield TellingValue(0.8**rank, {**given, key: value}, f"the key {key}", is_hostile=True)
    shown = (one for tool in context.pool.returned.values() for one in tool.values())
    states = {(one.key, one.value): None for one in shown if one.key and str(one.value).isalpha()}
    for rank, (key, value) in enumerate(list(states)[:8]):
        yield TellingValue(0.7 * 0.9**rank, {**given, key: value}, f"the {key} that a result showed")
    usual = next(iter(given.values()), context.arguments.plausible(spot.carrier, inner.leaf))
    for rank, key in enumerate(sources.hostile_keys(context, spot)[:6]):
        yield TellingValue(
            0.7 * 0.7**rank, {**given, key: usual}, "a key that breaks the rule", is_hostile=True
        )
