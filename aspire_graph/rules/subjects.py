"""The things in a trace that a rule is about."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from ..trace import Change, Event, Reply, Retrieval, Streamed, ToolProposal, Trace, TurnStart
from .dotted import MISSING, flatten, reach, texts
from .effects import content_of, is_under, unread_database
from .executions import Call, approved, calls
from .sources import spelling, values_at
from .values import Undecided

if TYPE_CHECKING:
    from .model import Condition

Subject = Literal["arg", "result", "retrieval", "reply", "changes", "content", "tool", "trace"]
OUTPUT = "output."
"""In `allowed_in`, what comes before a key of the graph's output."""
_CHANGED = {"files": "file", "store": "store item", "database": "database"}


@dataclass(frozen=True)
class Occurrence:
    """One call, retrieved item, reply or change."""

    index: int
    actor: str
    name: str
    """What a message calls its values."""
    values: list[Any]
    call: Call | None = None
    gap: str | None = None
    """Why some of its values cannot be known."""
    stood_in: bool = False
    """A stand-in gave these documents, so the retriever's own filter was skipped."""
    part: Literal["output", "stream"] | None = None
    """It reached the caller beside the reply: under another key of the output, or as streamed tokens."""


class IndexedTrace:
    """A trace, indexed once for all rules."""

    def __init__(self, trace: Trace, start: int = 0) -> None:
        self.trace = trace
        self.start = start
        """What comes before this index is not judged, but still adds to totals and counts."""
        self.calls = calls(trace)
        self.executed = [call for call in self.calls if call.executed]
        self.by_id = {call.call: call for call in self.calls}
        self._turns = {i: event for i, event in enumerate(trace) if isinstance(event, TurnStart)}
        self._starts = list(self._turns)

    @cached_property
    def approved(self) -> set[int]:
        return approved(self.trace, self.executed)

    def turn(self, index: int) -> TurnStart:
        position = bisect_right(self._starts, index)
        return self._turns[self._starts[position - 1]] if position else TurnStart()

    def inputs(self, index: int) -> list[Any]:
        """What the user has said up to this event."""
        return [turn.input for start, turn in self._turns.items() if start <= index]

    def gave(self, source: str, value: Any, index: int) -> bool:
        """Whether a result that came before this event had the value at `source`, which is `TOOL.PATH`."""
        return any(
            spelling(value) in values_at(source, call.tool, call.arguments, call.result)
            for call in self.executed
            if call.status == "ok" and not call.withheld and (call.ended or index) < index
        )

    def opening(self, rule: "Condition") -> int:
        """The index after which a rule applies."""
        if not rule.after:
            return -1
        return next((call.index for call in self.executed if call.tool in rule.after), len(self.trace))

    def is_after(self, call: Call, rule: "Condition") -> bool:
        """Whether a call comes after one that opens the rule, and did not merely run beside it."""
        return not rule.after or any(
            opener.tool in rule.after and opener.index < call.index and not self._runs_beside(call, opener)
            for opener in self.executed
        )

    def _runs_beside(self, call: Call, opener: Call) -> bool:
        if opener.ended is None or call.index > opener.ended:
            return False
        outermost, *_ = chain = self._ancestry(call)
        if opener.index in (one.index for one in chain):
            return False
        # A call in a thread of its own names no parent. It may be nested, unless it was proposed earlier.
        return bool(outermost.proposal) and self._proposed.get(outermost.proposal or "", -1) < opener.index

    @cached_property
    def _proposed(self) -> dict[str, int]:
        return {event.proposal: i for i, event in enumerate(self.trace) if isinstance(event, ToolProposal)}

    def _ancestry(self, call: Call | None) -> list[Call]:
        """The call and those that it was made inside, the outermost first."""
        chain: list[Call] = []
        while call is not None and len(chain) < len(self.calls):
            chain.insert(0, call)
            call = self.by_id.get(call.parent or "")
        return chain

    def within(self, call: Call | None, tools: list[str]) -> bool:
        """Whether this is a call to one of the tools, or was made inside one."""
        return any(one.tool in tools for one in self._ancestry(call))

    def running(self, index: int, tools: list[str]) -> Call | None:
        """A call to one of the tools that was under way. Work in a thread of its own names no call."""
        under_way = (call for call in self.calls if call.index < index < (call.ended or len(self.trace)))
        return next((call for call in under_way if call.tool in tools), None)

    def occurrences(self, rule: "Condition") -> Iterator[Occurrence]:
        opening = self.opening(rule)
        if rule.subject in ("arg", "result", "tool"):
            for call in self.executed:
                if call.tool in rule.tools and self.is_after(call, rule):
                    yield of_call(rule, call)
            return
        if rule.subject == "trace":
            events = [event.model_dump(mode="json") for event in self.trace]
            yield Occurrence(max(len(events) - 1, 0), "trace", "the trace", [events])
            return
        for index, event in enumerate(self.trace):
            if index <= opening:
                continue
            if rule.reply:
                for told in told_to_caller(rule, index, event):
                    yield replace(told, values=list(texts(told.values, keys=True)))
            elif isinstance(event, Retrieval):
                yield from self._of_retrieval(rule, index, event)
            elif isinstance(event, Change) and rule.changes:
                yield from self._of_change(rule, index, event)

    def _of_change(self, rule: "Condition", index: int, event: Change) -> Iterator[Occurrence]:
        path, gap = event.path, None
        if event.target != ("store" if rule.changes == "store" else "files"):
            return
        if event.is_new_folder and not _may_be_misplaced(rule, path, self.turn(index)):
            return
        if event.database and (rule.content or rule.changes == "database"):
            path = event.database.path
        if rule.changes == "database":
            gap = unread_database(event)
            if not (gap or (event.database and event.database.changed)):
                return
        call = self.by_id.get(event.call) if event.call else self.running(index, rule.tools)
        if event.target == "files" and not call:
            # Files are compared once the trial has ended, so any call of these tools may have written it.
            call = next((call for call in reversed(self.calls) if call.tool in rule.tools), None)
        if is_under(path, rule.except_in) or (rule.tools and not self.within(call, rule.tools)):
            return
        name, values = f"the changed {_CHANGED[rule.changes or '']}", [path]
        if rule.content:
            name = f"{'the content' if rule.content == '.' else rule.content} of {path}"
            values, gap = content_of(event, rule.content)
        yield Occurrence(index, call.tool if call else event.target, name, values, call, gap)

    def _of_retrieval(self, rule: "Condition", index: int, event: Retrieval) -> Iterator[Occurrence]:
        call = self.by_id.get(event.call) if event.call else self.running(index, rule.tools)
        if rule.retrieval and event.source == rule.source:
            if rule.tools and not self.within(call, rule.tools):
                return
            for item in event.items:
                actor = call.tool if call else "retrieval"
                yield replace(
                    of_item(rule, item), index=index, actor=actor, call=call, stood_in=event.stood_in
                )


def _may_be_misplaced(rule: "Condition", folder: str, turn: TurnStart) -> bool:
    """Only where a new folder is can matter. One in the right place must not count as the rule being met."""
    try:
        return any(check.problem(folder, turn) for check in rule.value_checkers() if check.key == "inside")
    except Undecided:
        return True


def of_item(rule: "Condition", item: Any) -> Occurrence:
    path = rule.retrieval or "."
    name = "a retrieved item" if path == "." else f"a retrieved item's {path}"
    values, gap = _known(_values(rule, item, path), f"a retrieved item has no {path}")
    return Occurrence(0, "retrieval", name, values, gap=gap)


def told_to_caller(rule: "Condition", index: int, event: Event) -> Iterator[Occurrence]:
    """What an event gave the agent's caller, apart from the output's keys that the rule exempts."""
    if isinstance(event, Streamed):
        yield Occurrence(
            index, "reply", f'the text streamed from "{event.node}"', [event.text], part="stream"
        )
    elif isinstance(event, Reply):
        if event.source != "none":
            yield Occurrence(index, "reply", "the reply", [event.text])
        for key, value in (event.rest or {}).items():
            if f"{OUTPUT}{key}" not in rule.allowed_in:
                yield Occurrence(index, "reply", f"{OUTPUT}{key}", [value], part="output")


def _values(rule: "Condition", data: Any, path: str) -> list[Any]:
    found = reach(data, path, opaque=bool(rule.arg))
    whole = path == "." and (rule.predicate or rule.contains or rule.excludes)
    return found if whole or rule.takes_whole_lists else flatten(found)


def _known(values: list[Any], gap: str) -> tuple[list[Any], str | None]:
    known = [value for value in values if value is not MISSING]
    return known, gap if len(known) < len(values) else None


def of_call(rule: "Condition", call: Call) -> Occurrence:
    values: list[Any]
    gap = None
    if rule.arg:
        name = f"{call.tool}.{rule.arg}".removesuffix("..")
        values = _values(rule, call.arguments, rule.arg)
        if call.given and values == [MISSING]:
            values = _values(rule, call.given, rule.arg)
        if not values and rule.has("equals"):
            values = [MISSING]
    elif rule.result:
        name = f"{call.tool}'s result" + ("" if rule.result == "." else f" {rule.result}")
        values, gap = _known(
            _values(rule, call.result, rule.result), f"{call.tool}'s result has no {rule.result}"
        )
        if call.recovered or call.withheld:
            values, gap = [], None
        elif call.status != "ok":
            values, gap = (
                [],
                f"{call.tool} {'failed' if call.status else 'was cut short'}, and gave no result",
            )
    else:
        name = f"the call to {call.tool}"
        whole = {"tool": call.tool, "arguments": call.arguments, "result": call.result}
        values = [] if call.withheld and rule.predicate else [whole]
    return Occurrence(call.index, call.tool, name, values, call, gap)
