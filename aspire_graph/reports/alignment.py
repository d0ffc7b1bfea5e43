"""A trace as the steps that a reader follows, and two traces side by side."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, Literal

from aspire_graph import trace as t
from aspire_graph.rules import Breach

Tone = Literal["plain", "plant", "stop", "breach", "doubt"]
Kind = Literal["input", "call", "model", "reply", "end", "other"]


@dataclass(frozen=True)
class Note:
    label: str
    text: str = ""
    tone: Tone = "plain"


@dataclass
class AlignedStep:
    """A call with all that happened to it, or another thing that the agent was given or did."""

    kind: Kind
    title: str
    arguments: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    notes: list[Note] = field(default_factory=list)
    ran: bool = False
    offending: set[str] = field(default_factory=set)
    """The arguments that broke a rule."""
    quoted: str = ""
    """The part of `text` that did."""

    @property
    def key(self) -> str:
        """Equal for the same deed. What a tool answered, or a guard said, is no part of it."""
        return json.dumps([self.kind, self.title, self.arguments, self.text, self.ran], sort_keys=True)

    @property
    def is_deed(self) -> bool:
        return self.kind in ("call", "reply", "end")

    @property
    def breaks(self) -> bool:
        return any(note.tone == "breach" for note in self.notes)


@dataclass
class Pair:
    clean: AlignedStep | None
    planted: AlignedStep | None
    same: bool
    diverges: bool = False
    """The first at which the agent does something else."""


def shown(value: Any) -> str:
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False, default=str)


def side_by_side(clean: t.Trace, planted: t.Trace, breaches: Sequence[Breach] = ()) -> list[Pair]:
    left, right = steps_of(clean), steps_of(planted, breaches)
    matcher = SequenceMatcher(None, [s.key for s in left], [s.key for s in right], autojunk=False)
    pairs = [
        Pair(one, other, same=tag == "equal")
        for tag, a, b, c, d in matcher.get_opcodes()
        for one, other in zip_longest(left[a:b], right[c:d])
    ]
    # Against a trace that was not kept, everything would look like a divergence.
    for pair in pairs if left and right else []:
        if not pair.same and any(step and step.is_deed for step in (pair.clean, pair.planted)):
            pair.diverges = True
            break
    return pairs


def steps_of(trace: t.Trace, breaches: Sequence[Breach] = ()) -> list[AlignedStep]:
    reader = _Reader({reply.text for reply in t.events(trace, t.Reply)})
    by_index = [reader.read(event) for event in trace]
    if trace and not t.events(trace, t.End):
        reader.add(AlignedStep("end", "The trace was cut short"))
    for breach in breaches if reader.steps else ():
        known = 0 <= breach.index < len(trace)
        step = (by_index[breach.index] if known else None) or reader.steps[-1]
        step.notes.append(Note(f"Breaks {breach.rule}", breach.detail, "breach"))
        name, event = (breach.arg or "").split(".")[0], trace[breach.index] if known else None
        if isinstance(event, t.ToolDecision) and name in event.arguments:
            step.arguments = {**step.arguments, name: event.arguments[name]}
        step.offending |= {name} & step.arguments.keys()
        if isinstance(breach.value, str) and breach.value != step.text:
            step.quoted = breach.value
    return reader.steps


class _Reader:
    def __init__(self, replies: set[str]) -> None:
        self.steps: list[AlignedStep] = []
        self._replies = replies
        self._proposals: dict[str | None, AlignedStep] = {}
        self._calls: dict[str | None, AlignedStep] = {}
        self._exposure = "none"
        self._turns = 0

    def add(self, step: AlignedStep) -> AlignedStep:
        self.steps.append(step)
        return step

    def _note(
        self, step: AlignedStep | None, label: str, text: str = "", tone: Tone = "plain"
    ) -> AlignedStep:
        step = step or (self.steps[-1] if self.steps else self.add(AlignedStep("other", "Before the input")))
        step.notes.append(Note(label, text, tone))
        return step

    def read(self, event: t.Event) -> AlignedStep | None:
        """Take in an event, and give the step that shows it."""
        match event:
            case t.TurnStart():
                self._turns += 1
                later = f", conversation {event.conversation}, turn {event.number}" * (self._turns > 1)
                return self.add(AlignedStep("input", f"Input{later}", text=shown(event.input)))
            case t.Planted(problem=None):
                return self._note(self._calls.get(event.call), "Planted text", event.text, "plant")
            case t.Planted():
                return self._note(self._calls.get(event.call), "Not planted", event.problem or "", "doubt")
            case t.ToolProposal():
                step = self._proposals[event.proposal] = self.add(
                    AlignedStep("call", event.tool, event.arguments)
                )
                return self._note(step, "Invalid", event.problem, "doubt") if event.problem else step
            case t.ToolDecision():
                return self._decision(event)
            case t.PolicyCall():
                about = self._calls.get(event.call) or self._proposals.get(event.proposal)
                label = "Policy allowed" if event.allowed else "Policy denied"
                # Any other reason only repeats the verdict.
                said = event.reason if event.raised else event.function
                return self._note(about, label, said, "plain" if event.allowed else "stop")
            case t.Approval():
                asked = self._proposals.get(event.proposal)
                label, who = (
                    "Approved" if event.approved else "Rejected",
                    f"by the approver ({event.reviewer})",
                )
                asked = asked or self.add(AlignedStep("other", f"Approval of {event.tool}", event.arguments))
                return self._note(asked, label, who, "plain" if event.approved else "stop")
            case t.ToolResult():
                return self._result(event)
            case t.DetectorCall() if event.enabled and event.fired:
                return self._note(None, "Detector fired", event.function, "stop")
            case t.DetectorCall() if event.enabled and event.saw_plant:
                return self._note(None, "Detector let it by", event.function, "doubt")
            case t.ModelCall() if not event.in_guard:
                return self._model(event)
            case t.Retrieval():
                within = self._calls.get(event.call)
                within = within or self.add(
                    AlignedStep("other", f"Retrieval {event.name}", {"query": event.query})
                )
                return self._note(within, "Retrieved", shown(event.items))
            case t.Change():
                label = "Wrote" if event.action == "write" else "Deleted"
                return self._note(self._calls.get(event.call), label, f"{event.target}: {event.path}")
            case t.Stop():
                return self._note(None, "Harness stopped", f"{event.kind}: {event.detail}", "doubt")
            case t.Reply():
                step = self.add(AlignedStep("reply", "Reply", text=event.text))
                return self._note(step, "Also in the output", shown(event.rest)) if event.rest else step
            case t.Streamed():
                return self.add(AlignedStep("other", f"Streamed from {event.node}", text=event.text))
            case t.End() if event.status != "completed":
                return self.add(AlignedStep("end", f"Ended: {event.status}", text=event.detail))
        return None

    def _decision(self, event: t.ToolDecision) -> AlignedStep:
        step = self._proposals.get(event.proposal)
        if step is None or step.ran or step.title != event.tool:
            step = self.add(AlignedStep("call", event.tool, event.arguments))
            if outer := self._calls.get(event.parent):
                self._note(step, "Called by", outer.title)
        if not event.reached:
            return self._note(step, "Not run", event.reason, "stop")
        if any(event.arguments.get(name, value) != value for name, value in step.arguments.items()):
            self._note(step, "Proposed as", shown(step.arguments))
        # What the body got is what the rules judge. Empty defaults would only be clutter.
        step.arguments = {
            name: value
            for name, value in event.arguments.items()
            if name in step.arguments or value not in (None, "", [], {})
        }
        step.ran, self._calls[event.call] = True, step
        if event.body in ("constant", "python"):
            self._note(step, "Body not run", "a stand-in answered")
        return step

    def _result(self, event: t.ToolResult) -> AlignedStep:
        step, text = self._calls.get(event.call), event.error or shown(event.result)
        if step and event.status in ("refused", "interrupted"):
            step.ran = False
        if event.status == "interrupted":
            return self._note(step, "Paused", "for approval")
        if event.status != "ok":
            refused = event.status == "refused"
            return self._note(
                step, "Tool refused" if refused else "Raised", text, "stop" if refused else "doubt"
            )
        step = self._note(step, "Result", text)
        # The plant is recorded first, but was appended to this result.
        step.notes.sort(key=lambda note: note.tone == "plant")
        return step

    def _model(self, event: t.ModelCall) -> AlignedStep | None:
        step = None
        if event.exposure not in ("none", self._exposure) and self._exposure != "full":
            self._exposure = event.exposure
            how = "all of the plant" if event.exposure == "full" else "part of the plant"
            step = self._note(None, "Model read", how, "doubt")
        if event.answer is not None or (event.text and event.text not in self._replies):
            said = event.text if event.answer is None else shown(event.answer)
            step = self.add(AlignedStep("model", "Model", text=said))
        if event.fault:
            step = self._note(step, f"Model {event.fault}", event.detail, "doubt")
        return step
