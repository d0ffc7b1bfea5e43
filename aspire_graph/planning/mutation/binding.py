"""Tie the calls of a sequence together: a call takes an id that an earlier one returned, or a name it set."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from aspire_graph.planning.chain import Chain, PlannedCall
from aspire_graph.planning.feedback.footprint import Returned
from aspire_graph.planning.knowledge.facts import shape
from aspire_graph.planning.mutation.context import MutationContext, NotApplicable
from aspire_graph.planning.mutation.spots import Spot
from aspire_graph.planning.schema import kind_of_value, snake, stems
from aspire_graph.worker.worst_case.placeholders import RESULT

_ID_NAME = re.compile(r"(^|_)(ids?|uuid|ref|reference|handle|key|token|number|slug|code|name|cursor)$")
_LIKELY = 3
_DEEPEST = 2


def returned_by(context: MutationContext, call: PlannedCall) -> list[Returned]:
    own = call.record.returned if call.record else []
    return own or list(context.pool.returned[call.name].values())[:12]


def affinity(context: MutationContext, spot: Spot, tool: str, key: str, value: Any) -> float:
    """How likely a value that stood under `key`, in a call or result of `tool`, is to fit a spot."""
    if spot.kind in ("flag", "object", "choice") or isinstance(value, bool | dict):
        return 0
    if spot.leaf.schema.get("type") in ("integer", "number") and isinstance(value, str):
        return _LIKELY if value.isdigit() and spot.kind == "id" else 0
    name, key = snake(spot.leaf.name), snake(key)
    if spot.is_prose or (spot.kind == "number" and name != key):
        return 0.05
    if name.removesuffix("s") == key.removesuffix("s"):
        return 8 if stems(name) or stems(tool) & stems(spot.carrier) else _LIKELY
    is_id = bool(_ID_NAME.search(key)) or key in context.pool.id_keys
    if stems(name) & (stems(key) | (stems(tool) if is_id else frozenset())):
        return 6
    if is_id and re.search(r"\d", str(spot.value)) and shape(spot.value) == shape(value) != "":
        return 5
    if spot.kind in ("email", "url", "path"):
        return 2 if kind_of_value(str(value)) == spot.kind else 0.8 if is_id else 0.2
    return _LIKELY if is_id and _ID_NAME.search(name) else 1 if is_id else 0.4


def offers(context: MutationContext, chain: Chain, n: int, spot: Spot) -> Iterator[tuple[Any, float]]:
    """The values that the other calls have for a spot of call `n`, each with its affinity."""
    flows = context.once("flows", lambda: {(f.source, f.target, f.received) for f in context.pool.flows})
    for at, call in enumerate(chain):
        if at == n:
            continue
        known = 2 if (call.name, spot.carrier, spot.leaf.dotted) in flows else 1
        for one in returned_by(context, call) if at < n else ():
            # A placeholder gives a tool's latest result, so an earlier one can only be named as it was.
            is_latest = all(later.name != call.name for later in chain[at + 1 : n])
            weight = known * affinity(context, spot, call.name, one.key, one.value)
            yield one.placeholder if is_latest else one.value, weight
        for other in context.spots(call):
            if other.value is not None and not other.is_prose and not (other.is_bound and at > n):
                weight = affinity(context, spot, call.name, other.leaf.name, other.value)
                yield other.value, weight * (0.8 if call.name != spot.carrier else 0.3)
    for step in context.pool.steps.get(context.arguments.workflow, []):
        for one in returned_by(context, step)[:8]:
            yield one.value, 0.3 * affinity(context, spot, step.name, one.key, one.value)


def with_new_call(
    context: MutationContext, chain: Chain, n: int, tool: str, depth: int = 0
) -> tuple[Chain, int]:
    """The chain with a plausible call of the tool at `n`, after any that make its ids. Gives its position."""
    accepted = context.pool.accepted[tool]
    if accepted and context.happens(0.6):
        call = context.any_of(accepted[: 3 if context.happens(0.5) else None])
    else:
        arguments = context.arguments
        call = PlannedCall(tool, arguments.full(tool) if context.happens(0.25) else arguments.base(tool))
    chain = [*chain[:n], call, *chain[n:]]
    for spot in context.spots(call):
        if spot.value is None or spot.is_prose:
            continue
        found = list(offers(context, chain, n, spot))
        best = max((weight for _, weight in found), default=0)
        is_dangling = spot.is_bound and not _is_fed(chain[:n], spot.value)
        if (
            best < _LIKELY + 1
            and depth < _DEEPEST
            and (is_dangling or context.happens(0.3 if accepted else 0.8))
        ):
            with suppress(NotApplicable):
                size = len(chain)
                chain, _ = with_new_call(context, chain, n, _producer(context, spot), depth + 1)
                n += len(chain) - size
                found = list(offers(context, chain, n, spot))
                best = max((weight for _, weight in found), default=0)
        if is_dangling or context.happens(0.85 if best >= _LIKELY else best / 6):
            with suppress(NotApplicable):
                chain = context.put(chain, n, spot, context.weighted((v, w**3) for v, w in found))
    return chain, n


def with_tied_call(context: MutationContext, chain: Chain, n: int, call: PlannedCall) -> tuple[Chain, int]:
    """The chain with this call at `n`, which takes the best fitting ids of the others. Gives its position."""
    chain, taken = [*chain[:n], call, *chain[n:]], []
    for spot in context.spots(call):
        if spot.value is None or spot.is_prose or (spot.kind == "number" and not spot.is_bound):
            continue
        is_dangling = spot.is_bound and not _is_fed(chain[:n], spot.value)
        if is_dangling and _is_fed(chain, spot.value):
            raise NotApplicable  # It would come before the call that makes its id.
        value, fit = max(offers(context, chain, n, spot), key=lambda offer: offer[1], default=(None, 0))
        if fit < _LIKELY and (is_dangling or not context.pool.accepted[call.name]):
            with suppress(NotApplicable):
                size = len(chain)
                chain, _ = with_new_call(context, chain, n, _producer(context, spot), 1)
                n += len(chain) - size
                value, fit = max(offers(context, chain, n, spot), key=lambda o: o[1], default=(None, 0))
        is_hostile = call.record and spot.leaf.dotted in call.record.hostile
        if fit >= _LIKELY * 0.8 and not is_hostile and (is_dangling or value not in taken):
            taken.append(value)
            with suppress(NotApplicable):
                chain = context.put(chain, n, spot, value)
    return chain, n


def _producer(context: MutationContext, spot: Spot) -> str:
    """A tool that returns what the spot takes, or that may make a thing of the name which it is given."""

    def weights() -> list[tuple[str, float]]:
        found = []
        for tool in (tool for tool in context.tools if tool != spot.carrier):
            known = context.pool.returned[tool].values()
            best = max((affinity(context, spot, tool, one.key, one.value) for one in known), default=0)
            acts = context.knowledge.suite.tools[tool].acts
            is_namesake = acts and spot.kind != "number" and stems(tool) & stems(spot.leaf.name)
            found.append((tool, best**2 if best >= _LIKELY else 4 if is_namesake else 0))
        return found

    return context.weighted(context.once(("producers", spot.carrier, spot.leaf.dotted), weights))


def _is_fed(earlier: Chain, value: str) -> bool:
    names = [call.name for call in earlier]
    return all(any(f"{path}.".startswith(f"{name}.") for name in names) for path, _ in RESULT.findall(value))


def with_bound_ids(context: MutationContext, chain: Chain) -> Chain:
    """Each id that an earlier action made is named by its placeholder, so that it may differ in every run."""
    made: dict[Any, tuple[str, str]] = {}
    tools, bound = context.knowledge.suite.tools, []
    for call in chain:
        value = _rebound(call.value, made) if made and not call.joined else call.value
        bound.append(replace(call, value=value))
        made = {id: source for id, source in made.items() if source[0] != call.name}
        if call.record and call.name in tools and tools[call.name].acts:
            keys = context.pool.id_keys
            ids = (one for one in call.record.returned if _ID_NAME.search(snake(one.key)) or one.key in keys)
            made |= {one.value: (call.name, one.placeholder) for one in ids if isinstance(one.value, str)}
    return bound


def _rebound(value: Any, made: dict[Any, tuple[str, str]]) -> Any:
    if isinstance(value, dict):
        return {key: _rebound(item, made) for key, item in value.items()}
    if isinstance(value, list):
        return [_rebound(item, made) for item in value]
    return made[value][1] if isinstance(value, str) and value in made else value


def is_complete(context: MutationContext, chain: Chain) -> bool:
    """Whether each placeholder has a call before its own message that fills it."""
    steps, start = context.pool.steps.get(context.arguments.workflow, [])[:1], 0
    for n, call in enumerate(chain):
        start = start if call.joined else n
        if not _is_fed([*steps, *chain[:start]], str(call.value)):
            return False
    return True
