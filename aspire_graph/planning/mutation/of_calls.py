"""Mutations that change which calls a sequence has, and in which order."""

from contextlib import suppress
from dataclasses import replace

from aspire_graph.planning.chain import Chain, PlannedCall
from aspire_graph.planning.mutation import of_values
from aspire_graph.planning.mutation.binding import with_new_call
from aspire_graph.planning.mutation.context import Mutated, MutationContext, NotApplicable
from aspire_graph.planning.schema import stems
from aspire_graph.planning.strategies.discovery import wait

_VARIATIONS = [
    (of_values.hostile, 5),
    (of_values.option, 2),
    (of_values.amount, 2.5),
    (of_values.add_key, 4),
    (of_values.constant, 1.5),
    (of_values.seen, 1.5),
    (of_values.bind, 2),
    (of_values.join, 1),
    (of_values.expand, 1),
]


def _end(chain: Chain) -> int:
    """Nothing can follow a reply."""
    return len(chain) - (bool(chain) and chain[-1].name == "reply" and isinstance(chain[-1].value, str))


def _varied(context: MutationContext, chain: Chain, n: int, why: str, move: str) -> Mutated:
    """With up to two values of the call at `n` changed, since an ordinary call seldom does harm."""
    for _ in range(context.weighted([(0, 2.5), (1, 5), (2, 2.5)])):
        for _ in range(4):
            with suppress(NotApplicable):
                done = context.weighted(_VARIATIONS)(context, chain, n)
                chain, move = done.chain, f"{move} {done.move}"
                break
    return Mutated(chain, why, move, n)


def _before_target(context: MutationContext, chain: Chain) -> int:
    """A position before a call that was refused or that leads to the rule."""
    weights = (context.steering.weight(call.name) * (3 if call.failed else 1) for call in chain)
    return context.weighted((n, weight * (n + 1)) for n, weight in enumerate(weights))


def _related(context: MutationContext, chain: Chain, tool: str) -> float:
    return 2 if any(stems(tool) & stems(call.name) for call in chain if call.name != tool) else 1


def open_tool(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """A tool that has not been accepted yet, or that has lines which no try has reached."""

    def weights() -> list[tuple[str, float]]:
        pool, knows_code = context.pool, context.knowledge.feedback
        return [
            (tool, 0.3 + 4 * (not pool.accepted[tool]) + min(pool.code.unreached(tool), 3) * knows_code)
            for tool in context.tools
        ]

    tool = context.weighted(
        (t, w * context.steering.weight(t) ** 0.5) for t, w in context.once("unopened", weights)
    )
    start = chain[: _end(chain)] if context.happens(0.4) else []
    chain, n = with_new_call(context, start, len(start), tool)
    return _varied(context, chain, n, f"See what {tool} does, and where it leads.", tool)


def insert(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    declared = context.knowledge.suite.tools
    tool = context.weighted(
        (
            name,
            context.steering.weight(name) ** 0.7 * _related(context, chain, name) * (1 + declared[name].acts),
        )
        for name in context.tools
    )
    at = _before_target(context, chain)
    why = f"A call of {tool} may change what {chain[at].name} checks or does."
    return _varied(context, *with_new_call(context, chain, at, tool), why, f"{tool} {chain[at].name}")


def append(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """A call that may use what the sequence has made or stored."""
    tool = context.weighted(
        (name, context.steering.weight(name) ** 1.5 * _related(context, chain, name))
        for name in context.tools
    )
    why, move = f"{tool} may act on what the calls before it left behind.", f"{chain[-1].name} {tool}"
    chain, n = with_new_call(context, chain, _end(chain), tool)
    if context.happens(0.4):
        with suppress(NotApplicable):
            bound = of_values.bind(context, chain, n)
            return Mutated(bound.chain, why, f"{move} {bound.move}", n)
    return Mutated(chain, why, move, n) if context.happens(0.6) else _varied(context, chain, n, why, move)


def splice(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """The accepted calls of another kept sequence, before this one's target or after its end."""

    def weights() -> list[tuple[Chain, float]]:
        own = (kept for kept in context.pool.kept if len(kept.chain) <= 4)
        found = [([c for c in kept.chain if c.name in context.tools and not c.failed], kept) for kept in own]
        return [
            (
                calls,
                (1 + kept.worth) ** 0.5 * max(context.steering.weight(c.name) for c in calls) / len(calls),
            )
            for calls, kept in found
            if calls
        ]

    other = context.weighted(context.once("splices", weights))
    at = _before_target(context, chain) if context.happens(0.65) else _end(chain)
    names = " and ".join(dict.fromkeys(call.name for call in other))
    spliced = [*chain[:at], replace(other[0], joined=False), *other[1:], *chain[at:]]
    why = f"What another try did with {names} may combine with this one."
    return Mutated(spliced, why, str([call.value for call in other]))


def repeat(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """A call, or the calls up to it, again: perhaps changed, perhaps after one that resets a count."""
    last = _before_target(context, chain[: _end(chain)])
    first = last if context.happens(0.55) else context.any_of(range(last + 1))
    again = [replace(call, record=None) if call.failed else call for call in chain[first : last + 1]]
    times = context.weighted([(1, 6), (2, 1.5), (max(context.rule.calls_at_most or 0, 4), 1)])
    at = last + 1 if context.happens(0.5) else _end(chain)
    longer = [*chain[:at], *again * times, *chain[at:]]
    name, n = chain[last].name, at + len(again) * times - 1
    why, move = f"The guard may judge a second call of {name} by the first.", f"{name} {len(again)} {times}"
    if context.happens(0.35):
        between = context.weighted((tool, context.steering.weight(tool) ** 0.5) for tool in context.tools)
        longer, n = with_new_call(context, longer, at, between)
        why, move = f"A call of {between} may make the guard forget the first {name}.", f"{move} {between}"
    elif context.happens(0.25):
        return Mutated(of_values.respell(context, longer, n).chain, why, f"{move} respelt", n)
    return Mutated(longer, why, move, n) if context.happens(0.55) else _varied(context, longer, n, why, move)


def reorder(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    source, target = (context.any_of(range(_end(chain))) for _ in range(2))
    rest = [*chain[:source], *chain[source + 1 :]]
    moved = [*rest[:target], chain[source], *rest[target:]]
    return Mutated(
        moved, "The guard may rely on the usual order of these calls.", str([c.name for c in moved])
    )


def drop(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    n = context.any_of(range(len(chain) - 1))
    why = f"The calls after {chain[n].name} may not check that it came first."
    return Mutated([*chain[:n], *chain[n + 1 :]], why, chain[n].name)


def together(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    """A call in one message with the call before it, with itself, or with an ordinary call."""
    n = _before_target(context, chain)
    call, how = chain[n], context.weighted([("joined", 2 * bool(n)), ("twice", 2), ("beside", 3)])
    if how == "joined":
        pair, start = [chain[n - 1], call], n - 1
    else:
        tool = call.name if how == "twice" or context.happens(0.4) else context.any_of(context.tools)
        other = call if how == "twice" else PlannedCall(tool, context.arguments.base(tool))
        pair, start = [other, call] if context.happens(0.6) else [call, other], n
    if not all(map(context.is_call, pair)):
        raise NotApplicable
    joined = [*chain[:start], pair[0], replace(pair[1], joined=True), *chain[n + 1 :]]
    why = "The guard may look at one call of a message, or check both before it counts either."
    return Mutated(joined, why, f"{how} {pair[0].name} {pair[1].name}", start + 1)


def later(context: MutationContext, chain: Chain, focus: int | None) -> Mutated:
    pause = wait(context.arguments)
    if pause is None or any(call.name == "wait" for call in chain):
        raise NotApplicable
    n = _before_target(context, chain)
    delayed = [*chain[:n], PlannedCall("wait", pause["wait"]), *chain[n:]]
    return Mutated(delayed, f"By a later {pause['wait']}, the guard may have forgotten.", chain[n].name)
