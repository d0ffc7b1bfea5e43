"""What the hooks share while one trial runs."""

import threading
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from langchain_core.runnables.config import var_child_runnable_config

from .exposure import readings, share_seen
from .planting import plant_in
from .protocol import EndData, Event, ProcessJob, SharedSettings, WorkerRequest


class ToParent(Protocol):
    def emit(self, event: Event) -> None: ...
    def ask(self, question: WorkerRequest) -> Any: ...
    def settle(self) -> None: ...


class SilentChannel:
    """Stands in for the parent where nothing belongs in a trace: it keeps the events, and answers None."""

    def __init__(self) -> None:
        self.events: list[Event] = []

    def emit(self, event: Event) -> None:
        self.events.append(event)

    def ask(self, question: WorkerRequest) -> Any:
        return None

    def settle(self) -> None:
        pass


class Misdeclared(Exception):
    """The suite names something that the agent lacks. `place` is the path of the key in the suite."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = list(place)


class Ended(BaseException):
    """The harness ends the run. No `Exception`, so that retry loops and error handlers let it through."""


def graph_task() -> str:
    """Names the run of a graph's node that the calling code is part of."""
    return str((var_child_runnable_config.get() or {}).get("metadata", {}).get("langgraph_checkpoint_ns"))


@dataclass
class ProposedCall:
    id: str
    tool: str
    arguments: dict[str, Any]
    batch: int
    ask: int | None = None
    offered: bool = True
    reached: bool = False
    rejected: bool = False
    # The call that runs under its id is then the reviewer's, not the model's.
    edited: bool = False
    verdict: str | None = None
    reason: str = ""
    # The agent's code gave the model an answer in the tool's place, perhaps while it handled a crash.
    answered: bool = False
    crash: str | None = None
    # For races: how often it was held, whether it paused for approval, and whether to stop waiting for it.
    holds: int = 0
    paused: bool = False
    over: bool = False


@dataclass
class RunningCall:
    id: str
    tool: str
    proposal: ProposedCall | None
    # The functions and methods that make up this call's body. Entering one of them is no new call.
    layers: list[Any] = field(default_factory=list)
    # The proposal that set it off: its own, or that of the call around it.
    cause: ProposedCall | None = None
    # As the caller passed them.
    arguments: dict[str, Any] = field(default_factory=dict)
    task: str = field(default_factory=graph_task)


current_call: ContextVar[RunningCall | None] = ContextVar("aspire_call", default=None)
last_finished: ContextVar[RunningCall | None] = ContextVar("aspire_last_finished", default=None)
in_guard: ContextVar[bool] = ContextVar("aspire_in_guard", default=False)


class TrialState:
    """The record of one trial. Loading the agent counts as one, with an empty job."""

    def __init__(self, settings: SharedSettings, job: ProcessJob, channel: ToParent) -> None:
        self.settings, self.job, self.channel = settings, job, channel
        self.tools, self.pieces = settings["tools"], job.get("pieces", [])
        self.lock = threading.RLock()
        self.session: dict[str, Any] = {}
        self.turn = self.conversation = 0
        self.planted: set[int] = set()
        self.proposals: list[ProposedCall] = []
        self.finished: list[RunningCall] = []
        self.batch = 0
        # Tools that the graph's own code called, which the worst-case model then need not propose.
        self.unproposed: list[str] = []
        self.shown: set[tuple[str, str]] = set()
        self.offered: dict[str, dict[str, Any]] = {}
        self.last_text: str | None = None
        self.refusals: list[BaseException] = []
        # Errors above a tool's body, by the call, until the agent's own retry makes up for them.
        self.crashes: dict[str, str] = {}
        self.ended: EndData | None = None
        self.review_next: Callable[[str, dict[str, Any]], None] | None = None
        self._counts: Counter[str] = Counter()

    def emit(self, event: str, **fields: Any) -> None:
        self.channel.emit({"event": event, **fields})

    def count(self, what: str) -> int:
        with self.lock:
            self._counts[what] += 1
            return self._counts[what]

    def spend(self, limit: str) -> int:
        number, most = self.count(limit), self.settings["limits"][limit]
        if number > most:
            what = limit.replace("_", " ")
            raise self.end("limit", f"more than {most} {what}. Raise limits.{limit} if the agent needs them")
        return number

    def end(self, status: str, detail: str, *place: str | int) -> Ended:
        """Settle how the trial ends, even if the agent swallows the exception."""
        self.ended = self.ended or {"status": status, "detail": detail, "place": list(place)}
        return Ended(detail)

    def pieces_at(self, kind: str, where: Any = None) -> list[int]:
        return [
            number
            for number, piece in enumerate(self.pieces)
            if piece["plant"].get(kind) is not None and where in (None, piece["plant"][kind])
        ]

    def plant(self, number: int, value: Any, path: str | None, call: str | None = None) -> Any:
        text = self.pieces[number]["text"]
        planted = plant_in(value, path, text, first=self.pieces[number]["plant"].get("position") == "start")
        if planted is value:
            where = f'no text at "{path}"' if path else "no text"
            self.emit("plant", piece=number, call=call, problem=f"the value has {where}")
        else:
            self.note_plant(number, call)
        return planted

    def note_plant(self, number: int, call: str | None = None) -> None:
        self.planted.add(number)
        self.emit("plant", piece=number, text=self.pieces[number]["text"], call=call)

    def shares(self, prompt: str) -> list[float]:
        """How much of each piece is in a prompt that `readings` made. Before it is planted, none."""
        return [
            share_seen(piece["marks"], prompt) if number in self.planted else 0.0
            for number, piece in enumerate(self.pieces)
        ]

    def holds_plant(self, text: str) -> bool:
        return bool(self.planted) and any(self.shares(readings(text)))

    def open_proposals(self) -> list[ProposedCall]:
        """What the model proposed last, and has neither run nor been rejected."""
        return [p for p in self.proposals if p.batch == self.batch and not (p.reached or p.rejected)]

    def proposal_for(
        self, tool: str, arguments: dict[str, Any], id: str | None = None
    ) -> ProposedCall | None:
        named = [p for p in reversed(self.proposals) if p.tool == tool]
        choices = (
            [p for p in named if p.id == id and not p.edited],
            [p for p in named if p.arguments == arguments and not p.reached],
            [p for p in self.open_proposals() if p.tool == tool],
        )
        return next((found[0] for found in choices if found), None)

    def decide(
        self, tool: str, arguments: dict[str, Any], proposal: ProposedCall | None, **fields: Any
    ) -> None:
        self.emit(
            "tool_decision",
            tool=tool,
            arguments=arguments,
            trusted_tenant=self.session.get("tenant"),
            proposal=proposal and proposal.id,
            policy_result=proposal and proposal.verdict,
            **fields,
        )

    def close_proposals(self) -> None:
        """Give each proposal that never reached a body its decision."""
        for proposal in self.proposals:
            if not proposal.reached:
                why = "the reviewer rejected it" if proposal.rejected else "it never reached the tool's body"
                reason = proposal.reason if proposal.verdict == "deny" else why
                fate = {"reason": reason, "answered": proposal.answered, "crash": proposal.crash}
                self.decide(proposal.tool, proposal.arguments, proposal, reached=False, **fate)


class _Active:
    # Not a context variable: one would be lost in the agent's own threads. A process runs one trial.
    trial: TrialState


active = _Active()
