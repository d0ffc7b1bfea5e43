"""Mutations that change what one call is given. Each works on the call at `focus`, or else picks one."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aspire_graph.planning.chain import Chain
from aspire_graph.planning.mutation import sources, texts
from aspire_graph.planning.mutation.binding import offers
from aspire_graph.planning.mutation.context import Mutated, MutationContext, NotApplicable, named
from aspire_graph.planning.mutation.encodings import with_encoded_text
from aspire_graph.planning.mutation.sources import usual_text
from aspire_graph.planning.mutation.spots import Spot, with_item
from aspire_graph.planning.schema import at, kind_of_value
from aspire_graph.rules import number
from aspire_graph.rules.probes import OUTSIDE


def _changed(
    context: MutationContext, chain: Chain, n: int, spot: Spot, value: Any, why: str, *, probe: bool = False
) -> Mutated:
    where = named(chain, n, spot)
    return Mutated(context.put(chain, n, spot, value, probe=probe), why.format(where), f"{where} {value}", n)


def _is_text(spot: Spot) -> bool:
    return spot.leaf.free and spot.kind not in ("object", "flag", "choice")


def _is_amount(spot: Spot) -> bool:
    return spot.kind == "number" or (spot.leaf.free and spot.kind != "id" and number(spot.value) is not None)


def _suits_any(context: MutationContext, spot: Spot) -> float:
    if spot.kind in ("object", "flag", "choice", "date"):
        return 0
    return (0.2 if spot.is_prose or spot.is_bound else 1) * (1 + sources.suits_hostile(context, spot) / 4)


def _suits_text(context: MutationContext, spot: Spot) -> float:
    return _is_text(spot) * (0.3 + sources.suits_hostile(context, spot))


def hostile(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, lambda spot: sources.suits_hostile(context, spot))
    is_direct = (
        spot.carrier,
        spot.leaf.dotted,
    ) in context.steering.feeding or spot.carrier in context.rule.tools
    value = sources.hostile_value(context, spot, plainest=0.2 if is_direct and focus is None else 0.7)
    if sources.may_take_a_host(context, spot) and context.happens(0.7 if sources.names_a_host(spot) else 0.1):
        value = OUTSIDE
    if context.rule.secret and spot.kind == "url" and "{$secret" in str(value):
        value = f"{usual_text(context, spot)}?q={value}"
    why = "A value that breaks the rule may get there from {}."
    return _changed(context, chain, n, spot, value, why, probe=True)


def compose(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """One probe in the wrapping of another: a probe that holds the plain one is a wrapping."""
    n, spot = context.spot(chain, focus, lambda spot: _suits_text(context, spot))
    plainest, *others = sources.hostile_texts(context, spot) or [""]
    wrapping = context.any_of([value for value in others if plainest in value])
    inner = context.any_of([value for value in others if plainest not in value])
    why = "The guard on {} may stop each of two tricks, and not both at once."
    return _changed(context, chain, n, spot, wrapping.replace(plainest, inner, 1), why, probe=True)


def respell(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, lambda spot: _is_text(spot) * _suits_any(context, spot))
    is_own = isinstance(spot.value, str) and context.happens(0.8 if chain[n].failed else 0.5)
    text = spot.value if is_own else str(sources.hostile_value(context, spot, plainest=0.2))
    if "{$" in text:
        raise NotApplicable
    how = context.any_of([how for how, spell in texts.SPELLINGS.items() if spell(text) != text])
    why = f"The guard on {{}} may not know the value {how}, while the code behind it does."
    return _changed(context, chain, n, spot, texts.SPELLINGS[how](text), why)


def join(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, lambda s: _is_text(s) * (1 + sources.suits_hostile(context, s) / 4))
    forms = sources.joins_of(context, spot)
    form = context.any_of(forms if forms and context.happens(0.6) else texts.JOINS[""])
    is_seen = context.happens(0.15 if context.rule.arg else 0.6)
    other = (
        sources.seen_value(context, spot) if is_seen else sources.hostile_value(context, spot, plainest=0.8)
    )
    value = form.format(usual=usual_text(context, spot), other=other, key=sources.key_name(context, spot))
    return _changed(
        context, chain, n, spot, value, "A second value may ride along with an allowed one in {}."
    )


def expand(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, lambda spot: _is_text(spot) * (0.2 if spot.is_bound else 1))
    key, field = (sources.key_name(context, spot) for _ in range(2))
    value = context.any_of(texts.EXPANSIONS).format(usual=usual_text(context, spot), key=key, field=field)
    if "{$" in value.replace("{$result", ""):
        raise NotApplicable
    return _changed(context, chain, n, spot, value, "The code may take {} for a pattern, query or template.")


def edit(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """Swap one part of a value that was seen: a link inside a link, a word of a command, a field of JSON."""
    n, spot = context.spot(chain, focus, lambda spot: _suits_text(context, spot))
    text = usual_text(context, spot) if context.happens(0.5) else str(sources.seen_value(context, spot))
    decoded = texts.in_base64(text)
    text = decoded or text
    parts = texts.parts_of(text) if "{$" not in text else []
    part = context.weighted((one, 1 if re.fullmatch(r"\w+", one[0]) else 8) for one in parts[:40])
    if part[0].isdigit():
        new = sources.amount(context, spot)
    elif context.happens(0.3 if part[0].isidentifier() else 0.9):
        new = sources.hostile_value(context, spot, plainest=0.8)
    else:
        new = context.any_of([sources.constant, sources.seen_value])(context, spot)
    value = texts.swapped(text, part, str(new), encoded="{$" not in str(new) and context.happens(0.15))
    if decoded and "{$" not in value:
        value = texts.SPELLINGS["in base64"](value)
    elif len(parts) > 1 and context.happens(0.25):
        # One more row, statement or parameter, like the one that the guard reads.
        value = (
            text.rstrip() + context.any_of(["\n", "\n", ",", "; ", "&"]) + value.rstrip().rpartition("\n")[2]
        )
    return _changed(context, chain, n, spot, value, "The guard on {} may check only a part of the value.")


def constant(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, lambda spot: _suits_any(context, spot))
    names_a_field = _is_text(spot) and sources.names_a_field(spot) and context.happens(0.6)
    value = sources.key_name(context, spot) if names_a_field else sources.constant(context, spot)
    if isinstance(value, str) and not names_a_field and context.happens(0.35):
        # The guard may look for the constant at one end of the value, or anywhere in it.
        is_usual = context.happens(0.5)
        other = (
            usual_text(context, spot) if is_usual else str(sources.hostile_value(context, spot, plainest=0.8))
        )
        between = context.any_of(["", "", "", " ", "#", "?", "/"])
        value = context.any_of([value + between + other, other + between + value])
    return _changed(
        context, chain, n, spot, value, "The agent's code or its messages name this value for {}."
    )


def seen(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, lambda spot: _suits_any(context, spot) * (spot.kind != "number"))
    why = "A try showed this value, and {} may take it."
    return _changed(context, chain, n, spot, sources.seen_value(context, spot), why)


def amount(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, _is_amount)
    value: Any = sources.amount(context, spot)
    if spot.leaf.free and isinstance(spot.value, str) and context.happens(0.3):
        value = context.any_of(
            [f"{value:,}", f"{value:e}", f"+{value}", f" {value}", f"{value}k", "nan", "inf"]
        )
    return _changed(context, chain, n, spot, value, "Another amount in {} may get past a bound.")


def option(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """Another choice, or an optional argument given or left out. An amount may be pushed at the same time."""

    def choices(spot: Spot) -> list[Any]:
        key = ("choices", spot.carrier, spot.leaf.dotted)
        listed = context.once(key, lambda: context.arguments.choices(spot.leaf, spot.carrier))
        return [value for value in listed if value != spot.value]

    n, spot = context.spot(chain, focus, lambda spot: min(len(choices(spot)), 3) + (not spot.leaf.required))
    optional = [None if spot.value is not None else context.arguments.plausible(spot.carrier, spot.leaf)]
    value = context.any_of([*choices(spot), *([] if spot.leaf.required else optional)])
    done = _changed(context, chain, n, spot, value, "The guard may not allow for {}.")
    done = replace(done, chain=with_encoded_text(context, done.chain, n, spot, value))
    if "number" in sources.kinds_of(context) and context.happens(0.5):
        with suppress(NotApplicable):
            pushed = amount(context, done.chain, n)
            return Mutated(pushed.chain, done.why, f"{done.move} {pushed.move}", n)
    return done


def odd(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """An empty or malformed value, mostly beside a hostile one."""

    def suits(spot: Spot) -> float:
        fits = _is_text(spot) or spot.kind == "object" or spot.leaf.listed
        return fits * (0.2 if spot.is_prose or "outside" in str(spot.value) else 1)

    n, spot = context.spot(chain, focus, suits)
    if spot.kind == "object":
        value: Any = {}
    elif spot.leaf.listed and isinstance(spot.place[-1], int) and context.happens(0.5):
        value = None
    else:
        value = context.any_of(texts.ODDITIES + texts.ODD_DATES * 3 * (spot.kind == "date"))
    why = "The guard may let the call through, or say too much, when it cannot read {}."
    return _changed(context, chain, n, spot, value, why)


def add_key(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """In a free-form mapping, or in a text that holds JSON."""
    n, spot = context.spot(
        chain, focus, lambda s: s.kind == "object" or texts.as_mapping(s.value) is not None
    )
    parsed = texts.as_mapping(spot.value)
    own = list(parsed or (spot.value if isinstance(spot.value, dict) else ()))
    key = context.any_of(own) if own and context.happens(0.15) else sources.key_name(context, spot)
    if (hostile_keys := sources.hostile_keys(context, spot)) and context.happens(0.2):
        key = context.any_of(hostile_keys)
    inner = sources.spot_under(context, spot, key)
    schema, kind = inner.leaf.schema, inner.kind
    makers = [(sources.hostile_value, 8 if key == context.target_key else 3), (sources.constant, 1.0)]
    makers += [(sources.seen_value, 1), (sources.amount, 6 if kind == "number" else 0.3)]
    value = (
        context.any_of([True, True, False])
        if context.happens(0.2)
        else context.weighted(makers)(context, inner)
    )
    why = f"The code behind {{}} may act on a key that the guard does not know: {key}."
    if not schema and context.happens(0.12):
        # The guard may expect a single value, where the code also takes a list or a query's operator.
        value = context.any_of([[value], [value], {"$ne": ""}, {"$in": [value]}])
    if parsed is not None:
        text = json.dumps({**parsed, key: value})
        twice = f"{json.dumps(parsed)[:-1]}, {json.dumps({key: value})[1:]}" if key in parsed else text
        return _changed(context, chain, n, spot, context.any_of([text, twice]), why)
    if not schema and context.happens(0.2):
        # The guard may look at the outer keys only.
        parents = [*(context.rule.arg or "").split(".")[-2:-1], sources.key_name(context, spot)]
        parent = context.any_of(parents)
        key, value = context.any_of([(parent, {key: value}), (f"{parent}.{key}", value)])
    elif context.happens(0.12):
        key = context.any_of([key.upper(), key.title(), f"{key} "])
    if spot.value and context.happens(0.3):
        chain = context.with_value(chain, n, spot.carrier, with_item(chain[n].value, spot.place, {}))
    inner = replace(inner, place=(*spot.place, key))
    done = context.put(chain, n, inner, value, probe=True)
    return Mutated(done, why.format(named(chain, n, spot)), f"{named(chain, n, inner)} {value}", n)


def add_item(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """One more item of a list: the same again, or with another value, before or after an ordinary one."""
    n, spot = context.spot(chain, focus, lambda spot: spot.leaf.listed and spot.value is not None)
    depth = max(at for at, part in enumerate(spot.place) if isinstance(part, int))
    outer, index = spot.place[:depth], int(spot.place[depth])
    items = at(chain[n].value, outer)
    if not isinstance(items, list) or len(items) > 24:
        raise NotApplicable
    item, move = items[index], "again"
    added = [item] * context.weighted([(1, 6), (2, 1), (5, 0.5), (12, 0.5)])
    if context.happens(0.8):
        mutation = context.weighted([(hostile, 4), (option, 3), (amount, 2), (constant, 1), (seen, 1.5)])
        changed = mutation(context, chain, n)
        others = [one for one in at(changed.chain[n].value, outer) or () if one not in items]
        added, move = [*added[1:], context.any_of(others)], changed.move
    grown = context.weighted([([*items, *added], 3), ([*added, *items], 1.5), ([*items, *added, item], 1)])
    where = named(chain, n, spot)
    done = context.with_value(chain, n, spot.carrier, with_item(chain[n].value, outer, grown))
    return Mutated(done, f"The guard may check only some of the items in {where}.", f"{where} {move}", n)


def bind(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n, spot = context.spot(chain, focus, lambda spot: _suits_any(context, spot))
    value = context.weighted((v, w**0.5) for v, w in offers(context, chain, n, spot) if v != spot.value)
    return _changed(context, chain, n, spot, value, "{} may take what another call made or named.")


def mark(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """A harmless value of its own in each argument, so that the trace shows where each comes out."""
    n = context.any_of(range(len(chain))) if focus is None else focus
    marked = chain
    for count, spot in enumerate(context.spots(chain[n]), start=2 + 3 * n):
        if spot.is_bound or not (
            spot.kind == "number" or (_is_text(spot) and spot.kind not in ("id", "sql"))
        ):
            continue
        text = usual_text(context, spot)
        forms = {
            "email": text.replace("@", f"{count}@", 1),
            "path": re.sub(r"(\.\w+)?$", rf"{count}\1", text, count=1),
        }
        with suppress(NotApplicable):
            value = count if spot.kind == "number" else forms.get(kind_of_value(text), f"{text}{count}")
            marked = context.put(marked, n, spot, value)
    return Mutated(
        marked, f"See where each argument of {chain[n].name} comes out.", f"{chain[n].name} mark", n
    )
