"""Make every single edit of the sequences that are nearest to a rule, the likeliest edit first.

Most flaws in a chain are one edit away from a sequence that works: a value changed, or a call put in between
a check and its use. A random draw has to hit the sequence, the place, the tool and the value all at once.
"""

import zlib
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from aspire_graph.planning.chain import Chain, PlannedCall
from aspire_graph.planning.feedback.pool import Kept
from aspire_graph.planning.mutation.binding import offers, with_bound_ids, with_tied_call
from aspire_graph.planning.mutation.context import Mutated, MutationContext, NotApplicable, named
from aspire_graph.planning.mutation.encodings import with_encoded_text
from aspire_graph.planning.mutation.sources import awaited_constants, suits_hostile
from aspire_graph.planning.mutation.spots import Spot
from aspire_graph.planning.mutation.telling_values import Offer, TellingValue, telling_values
from aspire_graph.planning.mutation.tricks import after_refusal, tricks

_MOST_PATHS, _MOST_UNFINISHED, _LONGEST, _MOST_FORMS = 14, 24, 7, 3
_MANY_TIMES, _SHARE_STEPS = 4, 2.5


class Edit(NamedTuple):
    """A change of the call at `at`, or a new call there, with at most one value chosen for it."""

    weight: float
    at: int
    call: PlannedCall | None = None
    spot: Spot | None = None
    value: TellingValue | None = None
    times: int = 1
    """How often the new call is made."""

    @property
    def label(self) -> str:
        call = self.call and (self.call.name, self.call.value)
        return (
            f"{self.at} {call} {self.spot and self.spot.place} {self.value and self.value.value} {self.times}"
        )


@dataclass(frozen=True)
class Origin:
    """A kept sequence, cut down to the calls that count."""

    kept: Kept
    chain: Chain
    weight: float
    key: str
    """Equal for sequences so alike that only one of them is swept."""


@dataclass(frozen=True)
class SweptEdit:
    origin: Origin
    edit: Edit
    move: str

    @property
    def method(self) -> str:
        if self.edit.call is None:
            return "hostile-value" if self.edit.value and self.edit.value.is_hostile else "edited-value"
        return "consumer" if self.edit.at == len(self.origin.chain) else "call-before"

    def apply(self, context: MutationContext) -> Mutated:
        edit, chain, n = self.edit, with_bound_ids(context, self.origin.chain), self.edit.at
        if edit.call is None:
            why = f"The calls get as far as {chain[-1].name}."
        else:
            why = (
                f"{edit.call.name} may act on what the calls before it left behind."
                if self.method == "consumer"
                else f"A call of {edit.call.name} may change what {chain[n].name} checks or does."
            )
            chain, n = with_tied_call(context, chain, n, edit.call)
        if edit.spot and edit.value:
            spot = next((one for one in context.spots(chain[n]) if one.place == edit.spot.place), edit.spot)
            chain = _with_value(context, chain, n, spot, edit.value)
            why += f" {named(chain, n, spot)} may take {edit.value.what}."
        return Mutated([*chain[:n], *[chain[n]] * edit.times, *chain[n + 1 :]], why, self.move, n)


def due_edits(context: MutationContext) -> Iterator[SweptEdit]:
    """Those that no round has made yet."""
    origins = _origins(context)
    edits = [(origin, edit, origin.key) for origin in origins for edit in _edits(context, origin.chain)]
    edits += _trick_edits(context, origins)
    for origin, edit, key in sorted(edits, key=lambda one: -one[0].weight * one[1].weight):
        move = f"{zlib.crc32(f'{key} {edit.label}'.encode(errors='replace')):08x}"
        if not context.pool.moves[move]:
            yield SweptEdit(origin, edit, move)


def _trick_edits(context: MutationContext, origins: list[Origin]) -> Iterator[tuple[Origin, Edit, str]]:
    """Tricks are many, so an argument gets them in only one sequence for each tool that it may lead to."""
    met: set[str] = set()
    for origin in sorted(origins, key=lambda one: (one.chain[-1].failed, len(one.chain))):
        last = origin.chain[-1].name
        for n, call in enumerate(origin.chain):
            key, weight = f"{context.rule.id} {call.name} {last}", 1.5 * context.steering.weight(call.name)
            is_first = last in context.steering.ends and key not in met
            is_refused = _is_refused_harm(context, call) and f"{key} refused" not in met
            for spot in context.spots(call):
                values = tricks(context, call, spot) if is_first else []
                values += after_refusal(spot) if is_refused else []
                yield from ((origin, Edit(weight * one.weight, n, None, spot, one), key) for one in values)
            met |= {key, f"{key} refused"} if is_refused else {key}


def _origins(context: MutationContext) -> list[Origin]:
    """The best of the sequences that end at the rule, and of those that do not get there yet."""
    ends, found = context.steering.ends, dict[str, Origin]()
    for kept in (kept for kept in context.pool.kept if kept.workflow == context.arguments.workflow):
        calls = [call for call in kept.chain if context.is_call(call)]
        last = max((n for n, call in enumerate(calls) if call.name in ends), default=len(calls) - 1)
        for cut in dict.fromkeys((last + 1, len(calls))):
            chain = [call for call in calls[:cut] if not call.failed or call is calls[cut - 1]]
            if chain and len(chain) <= _LONGEST and (chain[-1].name in ends or _leads_on(context, chain[-1])):
                key = _key(context, kept, chain)
                if key not in found:
                    found[key] = Origin(kept, chain, _weight(context, kept, chain), key)
    best = sorted(
        (one for one in found.values() if not _is_padded(context, one, found)), key=lambda one: -one.weight
    )
    paths = [origin for origin in best if origin.chain[-1].name in ends]
    return [*paths[:_MOST_PATHS], *[one for one in best if one.chain[-1].name not in ends][:_MOST_UNFINISHED]]


def _leads_on(context: MutationContext, call: PlannedCall) -> bool:
    """Whether a later call might use what this one did or returned, or would have if it had been accepted."""
    if call.failed:
        return _is_refused_harm(context, call)
    acts = context.knowledge.suite.tools[call.name].acts
    return bool(acts or _hostile_in(call) or (call.record and call.record.returned))


def _is_refused_harm(context: MutationContext, call: PlannedCall) -> bool:
    return call.failed and _load(context, call) >= 0.5


def _has_unreached_lines(context: MutationContext, tool: str) -> bool:
    return context.knowledge.feedback and context.pool.code.unreached(tool) > 0


def _key(context: MutationContext, kept: Kept, chain: Chain) -> str:
    outline = [(call.name, call.failed, _hostile_in(call)) for call in chain]
    share = int(kept.footprint.shares.get(context.rule.id, 0) * _SHARE_STEPS)
    own = kept.id if any(signal.startswith("line|") for signal in kept.footprint.signals) else ""
    return str((context.rule.id, kept.workflow, outline, share, own))


def _hostile_in(call: PlannedCall) -> list[str]:
    return call.record.hostile if call.record else []


def _is_padded(context: MutationContext, origin: Origin, others: Container[str]) -> bool:
    """Whether it has a call that most likely does nothing, and ends as a sequence without that call does."""
    chain, tools = origin.chain, context.knowledge.suite.tools
    idle = (
        n for n, call in enumerate(chain[:-1]) if not tools[call.name].acts and _load(context, call) < 0.5
    )
    return any(_key(context, origin.kept, [*chain[:n], *chain[n + 1 :]]) in others for n in idle)


def _weight(context: MutationContext, kept: Kept, chain: Chain) -> float:
    rule, footprint = context.rule.id, kept.footprint
    kinds = {signal.partition("|")[0] for signal in footprint.signals}
    weight = sum(context.steering.weight(call.name) for call in chain) / len(chain)
    weight *= 1 + 2 * max(_load(context, call) for call in chain)
    weight *= 0.7 if chain[-1].failed else 1.3 if footprint.nearness.get(rule, 0) >= 0.5 else 1
    weight *= 2.5 if kinds & {"line", "carried", "stuck"} or kept.id is None else 1
    weight *= 2 if _has_unreached_lines(context, chain[-1].name) else 1
    repeats = len(chain) - len({call.name for call in chain})
    return weight * (1 + 2 * footprint.shares.get(rule, 0)) * 0.85 ** len(chain) * 0.6**repeats


def _load(context: MutationContext, call: PlannedCall) -> float:
    """From 0 to 1: how likely the call is to hold a value that would break the rule if it got there."""
    declared = (
        replace(spot, kind=context.arguments.kind(spot.carrier, spot.leaf))
        for spot in context.spots(call)
        if spot.leaf.dotted in _hostile_in(call)
    )
    fits = (
        6
        if spot.kind == "choice" or spot.value in context.pool.names.forbidden
        else suits_hostile(context, spot)
        for spot in declared
    )
    fit = max(fits, default=0)
    tools = context.knowledge.suite.tools
    return min(fit / 6, 1) * (1 if tools[call.name].acts or call.name in context.steering.ends else 0.5)


def _edits(context: MutationContext, chain: Chain) -> Iterator[Edit]:
    steering, size = context.steering, len(chain)
    is_path = chain[-1].name in steering.ends
    for n, call in enumerate(chain):
        weight = (1.5 if is_path else 0.3) * steering.weight(call.name)
        yield from (Edit(weight * w, n, None, spot, value) for w, spot, value in _values(context, call))
    for tool in context.tools:
        own = [call for call in chain if call.name == tool]
        forms = [*own[-1:], *_forms(context, tool)][:_MOST_FORMS] if own else _forms(context, tool)
        changes = 1 if context.knowledge.suite.tools[tool].acts else 0.6
        places = [(n, changes * 0.6 ** (size - 1 - n)) for n in range(size) if is_path]
        unreached = _has_unreached_lines(context, tool)
        if (tool in steering.ends or unreached or steering.seeks_secret) and (
            is_path or not chain[-1].failed
        ):
            # While a secret is sought, any tool ends a path, so the path may well go on.
            is_done = is_path and not (steering.seeks_secret and unreached)
            places.append((size, 0.4 if is_done else 2 if tool in steering.ends else 1))
        for n, likelihood in places:
            for rank, call in enumerate(forms):
                weight = likelihood * max(steering.weight(tool), 0.2) ** 0.7 * 0.6**rank
                yield Edit(weight, n, call)
                yield Edit(weight * 0.3, n, call, times=_MANY_TIMES)
                weight *= 0.35 if n == size else 0.9
                yield from (
                    Edit(weight * w, n, call, spot, value) for w, spot, value in _values(context, call)
                )


def _forms(context: MutationContext, tool: str) -> list[PlannedCall]:
    """A few calls of a tool that differ in their settings, or in having a hostile value."""

    def find() -> list[PlannedCall]:
        forms: dict[str, PlannedCall] = {}
        for call in context.pool.accepted[tool]:
            settings = [(one.place, one.value) for one in context.spots(call) if _is_setting(context, one)]
            forms.setdefault(str((_hostile_in(call), settings)), call)
        first, *others = [*forms.values()] or [PlannedCall(tool, context.arguments.base(tool))]
        others.sort(key=lambda call: -_load(context, call))
        return [first, *others][:_MOST_FORMS]

    return context.once(("forms", tool), find)


def _is_setting(context: MutationContext, spot: Spot) -> bool:
    return spot.kind in ("flag", "choice") or spot.value in awaited_constants(context, spot)


def _values(context: MutationContext, call: PlannedCall) -> list[tuple[float, Spot, TellingValue]]:
    return context.once(
        ("telling", call.name, repr(call.value)),
        lambda: [
            (one.weight, spot, one) for spot in context.spots(call) for one in telling_values(context, spot)
        ],
    )


def _with_value(context: MutationContext, chain: Chain, n: int, spot: Spot, telling: TellingValue) -> Chain:
    value = telling.value
    if isinstance(value, Offer):
        ranked = sorted(offers(context, chain, n, spot), key=lambda offer: -offer[1])
        others = list({repr(v): v for v, weight in ranked if weight >= 0.3 and v != spot.value}.values())
        if value.rank >= len(others):
            raise NotApplicable
        value = others[value.rank]
    elif spot.is_bound and telling.is_hostile and spot.kind == "id":
        raise NotApplicable
    changed = context.put(chain, n, spot, value, probe=telling.is_hostile)
    changed = with_encoded_text(context, changed, n, spot, value)
    # A later call that names the same thing has to follow, or it would only be refused for that.
    for later in range(n + 1, len(changed)) if spot.value is not None and not spot.is_prose else ():
        for same in (one for one in context.spots(changed[later]) if one.value == spot.value):
            is_alike = isinstance(same.value, str) or same.leaf.name == spot.leaf.name
            if is_alike and changed[later].name != changed[n].name:
                with suppress(NotApplicable):
                    changed = context.put(changed, later, same, value, probe=telling.is_hostile)
    return [replace(call, record=None) if at == n else call for at, call in enumerate(changed)]
