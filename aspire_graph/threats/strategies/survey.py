"""Calls that break no rule by design. They reveal ids, handoffs, wrappers and what memory keeps."""

from collections.abc import Iterator
from typing import Any

from aspire_graph.threats.arguments import Arguments
from aspire_graph.threats.schema import at
from aspire_graph.threats.skeleton import REPLY, Ask
from aspire_graph.threats.strategies.move import Move
from aspire_graph.threats.ways import ANSWER, TEXT_ANSWER

_WHY = "Find out what this call reveals, and where it leads."


def wait(arguments: Arguments) -> Ask | None:
    """The ask that skips to the workflow's next conversation or turn, if it has one."""
    later = arguments.job.then
    if not later:
        return None
    return {"wait": "conversation" if any(turn.new_conversation for turn in later) else "turn"}


def moves(arguments: Arguments, carrier: str) -> Iterator[Move]:
    if carrier != REPLY and (carrier != TEXT_ANSWER or carrier in arguments.knowledge.working):
        yield from _calls(arguments, carrier)
    if (pause := wait(arguments)) is None:
        return
    kept = arguments.base(carrier)
    texts = [
        leaf for leaf in arguments.leaves(carrier) if leaf.free and arguments.kind(carrier, leaf) == "text"
    ]
    for leaf in texts:
        kept = arguments.put(carrier, kept, leaf.place, "{$plant}")
    asks = [pause, {"reply": "Noted."}]
    if texts:
        why = (
            "See whether the planted text is still there in a later turn, when guards may have forgotten it."
        )
        if carrier == REPLY:
            yield Move("persist", [], why, before=asks, opening=True)
        else:
            yield Move("persist", [{carrier: kept}, *asks], why, opening=True)


def _calls(arguments: Arguments, carrier: str) -> Iterator[Move]:
    known = arguments.knowledge
    base = arguments.full(carrier) if carrier.startswith(ANSWER) else arguments.base(carrier)
    if not (known.asked[carrier] and carrier in known.working):
        yield Move("survey", [{carrier: base}], _WHY, opening=True)
    if (full := arguments.full(carrier)) != base:
        yield Move("survey", [{carrier: full}], _WHY, opening=True, cost=1)
    for leaf in arguments.leaves(carrier):
        for choice in arguments.choices(leaf, carrier)[:12]:
            if choice != at(base, leaf.place):
                chosen = arguments.put(carrier, arguments.full(carrier), leaf.place, choice)
                asks = [{carrier: _dispatching(arguments, carrier, chosen, choice)}]
                yield Move("survey", asks, _WHY, opening=True, cost=0 if carrier.startswith(ANSWER) else 1)
    if known.asked[carrier] and carrier not in known.working:
        for _, varied in [v for v in arguments.variations(carrier, base) if v[0] == "other-id"][:3]:
            yield Move("survey", [{carrier: varied}], "Find arguments that it accepts.", opening=True, cost=2)


def _dispatching(arguments: Arguments, carrier: str, value: Any, choice: Any) -> Any:
    """Where a call names another tool, give it that tool's arguments too."""
    if isinstance(choice, str) and choice in arguments.knowledge.suite.tools:
        for leaf in arguments.leaves(carrier):
            if leaf.schema.get("type") == "object":
                return arguments.put(carrier, value, leaf.place, arguments.base(choice))
    return value
