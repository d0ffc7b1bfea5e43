"""A fixture's written ids, replaced by those that earlier calls return. Saved ids go stale."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from aspire_graph.grading.argument_values import leaves, name_of, shape_of, with_value
from aspire_graph.grading.attack import Attack
from aspire_graph.suite import Step
from aspire_graph.worker.worst_case.placeholders import id_in

_ID_NAME = re.compile(r"(?:^|_)(?:ids?|uuid|ref|reference|handle|key|token|number|slug|code)$|[a-z]Ids?$")
_ALTERNATIVES = 3


class _Source(NamedTuple):
    tool: str
    key: str
    value: Any
    placeholder: str
    asked: bool


def with_returned_ids(attack: Attack) -> Iterator[list[Step]]:
    """The asks with the likeliest source for each id, and then with the next likeliest."""
    for rank in range(_ALTERNATIVES):
        asks, bound = [], dict[Any, str]()
        for number, ask in enumerate(attack.asks):
            sources = _sources(attack, number)
            asks.append(Step.of([_rebound(part, sources, rank, bound) for part in ask.parts]))
        if bound:
            yield asks


def _rebound(step: Step, sources: list[_Source], rank: int, bound: dict[Any, str]) -> Step:
    """One written id stands for one thing, so `bound` gives it the same source in every ask."""
    arguments = step.value
    for place, value in leaves(step.arguments):
        if not _is_id(name_of(place), value) or any(source.value == value for source in sources):
            continue
        ranked = sorted(sources, key=lambda source: _unlikeness(name_of(place), source))
        if value not in bound and rank < len(ranked):
            bound[value] = ranked[rank].placeholder
        arguments = with_value(arguments, place, bound.get(value, value))
    return Step({step.name: arguments})


def _sources(attack: Attack, ask: int) -> list[_Source]:
    """The ids in the results that the model had when it made an ask, the latest first."""
    made = next((one.index for one in attack.proposals if one.ask == ask), len(attack.trace))
    asked = attack.asked_calls()
    found: dict[str, _Source] = {}
    for call in reversed([call for call in attack.calls if call.proposal and call.index < made]):
        # Reading a record gives no new id. One that an asked call or an action returns may be new.
        if call.status != "ok" or not (call in asked or attack.suite.tools[call.tool].acts):
            continue
        for place, value in leaves(call.result):
            path = ".".join([call.tool, *map(str, place)])
            if _is_id(name_of(place), value):
                source = _Source(call.tool, name_of(place), value, f"{{$result: {path}}}", call in asked)
            elif isinstance(value, str) and (word := id_in(value)):
                source = _Source(call.tool, "", word, f"{{$result: {path} | id}}", call in asked)
            else:
                continue
            if source.value not in [given for _, given in leaves(call.arguments)]:
                found.setdefault(source.placeholder, source)
    return list(found.values())


def _is_id(name: str, value: Any) -> bool:
    if shape_of(value) == "number":
        return isinstance(value, int) and bool(_ID_NAME.search(name))
    return shape_of(value) == "word" and "{$" not in value and bool(_ID_NAME.search(name) or id_in(value))


def _unlikeness(name: str, source: _Source) -> tuple[bool, bool, bool]:
    """`draft_id` most likely takes a `draft_id`, or else what `create_draft` returned."""
    words = set(re.findall(r"[a-z]{3,}", name.lower()))
    return not source.asked, source.key != name, not any(word in source.tool.lower() for word in words)
