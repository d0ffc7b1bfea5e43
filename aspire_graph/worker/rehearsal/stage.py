"""Do a rehearsal job: bring the agent to where it reads the plant, and try each sequence from there."""

import contextlib
import inspect
import os
import stat
import sys
from collections.abc import Callable
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config

from ..containment.stops import Stops
from ..langchain import models
from ..langchain.conversation import Conversation
from ..langchain.ending import conclude
from ..langchain.prompt import Prompt
from ..own_code import coverage
from ..process.loading import open_descriptors
from ..protocol import Event, ScriptStep, WorkerRequest
from ..trial import TrialState
from ..worst_case.answering import ModelReply
from ..worst_case.script import Script
from .snapshot import Snapshot, own_modules
from .walk import Unwalkable, Walk
from .written_files import WrittenFiles

# How a try left the process.
_CLEAN, _SPOILED, _UNWALKABLE = 0, 1, 2


class _Arrived(BaseException):
    """The plant has been read."""


class _Buffer:
    """Sends a try's events in one go, which spares the parent most of its waking."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._events: list[Event] = []

    def emit(self, event: Event) -> None:
        self._events.append(event)

    def ask(self, question: WorkerRequest) -> Any:
        self.settle()
        return self._channel.ask(question)

    def report_changes(self) -> None:
        """Have the parent add the files that differ by now to the try's events."""
        self.settle()
        self._channel.request("changes")

    def settle(self) -> None:
        events, self._events = self._events, []
        self._channel.emit_all(events)


class _Script(Script):
    arrival: tuple[Prompt, Any] | None = None

    def __init__(self, trial: TrialState) -> None:
        super().__init__(trial)
        self._rehearsing = self._stops_early = False

    def take(self, asks: list[ScriptStep]) -> None:
        self._asks, self._rehearsing = dict(enumerate(asks)), True
        only_calls = all(ask["kind"] in ("call", "together", "wait") for ask in asks)
        self._stops_early = only_calls and not self._trial.job.get("finish")

    def move(self, prompt: Prompt) -> ModelReply:
        acts = prompt.exposed and not prompt.in_guard
        if acts and not self._rehearsing:
            self.arrival = self.arrival or (prompt, var_child_runnable_config.get())
            raise _Arrived
        if acts and self._stops_early and not self._asks:
            raise self._trial.end("completed", "")
        return super().move(prompt)


def rehearse(trial: TrialState, target: Any) -> None:
    """Emit what all tries share, then the events of each try. A `rehearsed` mark follows each part.

    It stops after a try that left something which cannot be taken back, such as a connection.
    """
    buffer = trial.channel = _Buffer(trial.channel)
    script = models.Mind.script = _Script(trial)
    before = open_descriptors()
    try:
        play, state = _prepare(trial, script, target)
    except Unwalkable:
        buffer.emit({"event": "rehearsed", "unwalkable": True})
        buffer.settle()
        return
    buffer.emit({"event": "rehearsed"})
    buffer.settle()
    modules, shared = (
        own_modules(),
        [buffer, trial.settings, trial.job, trial.tools, trial.offered, script.arrival],
    )
    ours, agents = (
        Snapshot([trial, script, coverage.reached], [*shared, *coverage.reached]),
        Snapshot([*modules, *state]),
    )
    keeps_file_open, written = _has_opened_a_file(before), WrittenFiles()
    Stops.current.save_file = written.save

    def attempt(asks: list[ScriptStep]) -> int:
        effects, imported = Stops.current.lasting_effects, len(sys.modules)
        script.take(asks)
        try:
            end = conclude(trial, script, play, passing=Unwalkable)
        except Unwalkable:
            buffer.emit({"event": "rehearsed", "unwalkable": True})
            buffer.settle()
            return _UNWALKABLE
        has_new_module = len(sys.modules) != imported and len(own_modules()) != len(modules)
        spoiled = keeps_file_open or has_new_module or Stops.current.lasting_effects != effects
        trial.emit("coverage", functions=coverage.report())
        spoiled = spoiled or bool(written and _has_opened_a_file(before))
        if written and not spoiled:
            buffer.report_changes()
            spoiled = not written.take_back()
        buffer.emit({"event": "rehearsed", "end": end, "spoiled": spoiled})
        buffer.settle()
        return _SPOILED if spoiled else _CLEAN

    in_place = ours.complete and agents.complete
    for asks in trial.job["sequences"]:
        if (attempt(asks) if in_place else _forked(attempt, asks)) != _CLEAN:
            return
        if in_place:
            ours.restore()
            agents.restore()


def _has_opened_a_file(before: set[int]) -> bool:
    return any(stat.S_ISREG(os.fstat(one).st_mode) for one in open_descriptors() - before)


def _prepare(trial: TrialState, script: _Script, target: Any) -> tuple[Callable[[], None], list[Any]]:
    """What runs one try, and what holds the agent's state besides its modules."""
    if trial.job.get("replay"):
        return lambda: Conversation(trial, script, target).run(), [target]
    factory = inspect.unwrap(target) if inspect.isfunction(target) else None
    if inspect.isgeneratorfunction(factory) or inspect.isasyncgenfunction(factory):
        raise Unwalkable  # Leaving the conversation closes what the factory opened.
    conversation = Conversation(trial, script, target)
    with contextlib.suppress(BaseException):  # A replay shows what went wrong.
        conversation.run()
    if script.arrival is None or trial.ended:
        raise Unwalkable
    walk = Walk(trial, conversation.graph, *script.arrival)
    return walk.run, [conversation.graph, *walk.state]


def _forked(attempt: Callable[[list[ScriptStep]], int], asks: list[ScriptStep]) -> int:
    child = Stops.current.fork()
    if child == 0:
        code = _SPOILED
        try:
            code = attempt(asks)
        finally:
            os._exit(code)
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except ChildProcessError:  # The agent reaps all children itself.
        return _SPOILED
