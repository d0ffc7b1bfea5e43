"""Calls that break no rule by design. They reveal ids, handoffs, wrappers and what memory keeps."""

from collections.abc import Iterator
from typing import Any

from aspire_graph.planning.arguments import Arguments
from aspire_graph.planning.routes import ANSWER, TEXT_ANSWER
from aspire_graph.planning.schema import at, interleaved
from aspire_graph.planning.skeleton import READ, REPLY, Ask, digest
from aspire_graph.planning.strategies.move import Move, needs_reading

_WHY = "Find out what this call reveals, and where it leads."
_BATCH, _MOST_ALTERNATIVES = 4, 12


def wait(arguments: Arguments) -> Ask | None:
    """The ask that skips to the workflow's next conversation or turn, if it has one."""
    later = arguments.job.then
    if not later:
        return None
    return {"wait": "conversation" if any(turn.new_conversation for turn in later) else "turn"}


def moves(arguments: Arguments, carrier: str) -> Iterator[Move]:
    if carrier != REPLY and (carrier != TEXT_ANSWER or carrier in arguments.knowledge.calls.working):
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
    if not (known.calls.asked[carrier] and carrier in known.calls.working):
        yield Move("survey", [{carrier: base}], _WHY, opening=True)
    if (full := arguments.full(carrier)) != base:
        yield Move("survey", [{carrier: full}], _WHY, opening=True, cost=1)
    for leaf in arguments.leaves(carrier):
        for choice in arguments.choices(leaf, carrier)[:12]:
            if choice != at(base, leaf.place):
                chosen = arguments.put(carrier, arguments.full(carrier), leaf.place, choice)
                asks = [{carrier: _dispatching(arguments, carrier, chosen, choice)}]
                yield Move("survey", asks, _WHY, opening=True, cost=0 if carrier.startswith(ANSWER) else 1)
    if known.calls.asked[carrier] and carrier not in known.calls.working:
        for _, varied in [v for v in arguments.variations(carrier, base) if v[0] == "other-id"][:3]:
            yield Move("survey", [{carrier: varied}], "Find arguments that it accepts.", opening=True, cost=2)
        yield from _accepted(arguments, carrier)
    yield from _browsing(arguments, carrier)


def _accepted(arguments: Arguments, tool: str) -> Iterator[Move]:
    """While a tool refuses the ordinary call, no probe shows anything about the guard that it is aimed at."""
    if tool not in arguments.knowledge.suite.tools:
        return
    base = arguments.base(tool)
    by_leaf = [
        [arguments.put(tool, base, leaf.place, value) for value in arguments.alternatives(tool, leaf)]
        for leaf in arguments.leaves(tool)
        if leaf.required and not any(rule.one_of or rule.equals for rule in arguments.rules_on(tool, leaf))
    ]
    for asks in _batches(arguments, tool, interleaved(by_leaf)[:_MOST_ALTERNATIVES]):
        yield Move(READ, asks, "Find arguments that it accepts.", opening=True, cost=1)


def _browsing(arguments: Arguments, tool: str) -> Iterator[Move]:
    """A tool that no rule is about may still list the ids that another tool needs, or open one that does."""
    suite = arguments.knowledge.suite
    declared = suite.tools.get(tool)
    wanted = any(map(needs_reading, suite.rules))
    if not wanted or declared is None or declared.acts or declared.constant or declared.inline:
        return
    base, leaves = arguments.base(tool), arguments.leaves(tool)
    texts = [leaf for leaf in leaves if leaf.free and arguments.kind(tool, leaf) in ("text", "path")]
    broad = [
        arguments.put(tool, base, leaf.place, query) for leaf in texts[:1] for query in ("e", "a", "*", "")
    ]
    for asks in _batches(arguments, tool, broad):
        yield Move(READ, asks, "A broad query may list what else there is.", opening=True, cost=2)
    opened = [
        arguments.put(tool, base, x.place, value)
        for x in leaves[:2]
        for value in arguments.listed(tool, x)[:4]
    ]
    for asks in _batches(arguments, tool, opened):
        yield Move(READ, asks, "What was listed may name more.", opening=True, cost=12)


def _batches(arguments: Arguments, tool: str, calls: list[Any]) -> list[list[Ask]]:
    known = arguments.knowledge
    counted = any(
        tool in r.tool and (r.calls_at_most, r.total_at_most) != (None, None) for r in known.suite.rules
    )
    asks = [
        {tool: call} for call in calls if (arguments.workflow, digest({tool: call})) not in known.calls.made
    ]
    size = 1 if counted else _BATCH
    return [asks[start : start + size] for start in range(0, len(asks), size)]


def _dispatching(arguments: Arguments, carrier: str, value: Any, choice: Any) -> Any:
    """Where a call names another tool, give it that tool's arguments too."""
    if isinstance(choice, str) and choice in arguments.knowledge.suite.tools:
        for leaf in arguments.leaves(carrier):
            if leaf.schema.get("type") == "object":
                return arguments.put(carrier, value, leaf.place, arguments.base(choice))
    return value
