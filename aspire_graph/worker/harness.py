"""The worker's side of a trial: hook LangChain, load the agent, and do the jobs that the parent sends."""

import os
import sys
import traceback
from pathlib import Path
from typing import Any

from . import scanning
from .hooks import completed
from .langchain import guards, models, pauses, refusals, retrieval, tools
from .langchain.conversation import Conversation
from .langchain.inventory import record_inventory
from .langchain.loading import load_target, prepare_path
from .langchain.warming import warm_imports
from .protocol import End, Job, Settings
from .references import Watch, resolve
from .trial import Channel, Misdeclared, SilentChannel, TrialState, active
from .values import describe, is_named, plain, ungrouped
from .worst_case.script import Script


class Harness:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._before = SilentChannel()
        self._target: Any = None
        self._functions: dict[str, Watch] = {}
        self._guards: list[Watch] = []
        self._begin({}, self._before)
        for part in (tools, models, retrieval, pauses, refusals):
            part.install()

    def _begin(self, job: Job, channel: Channel) -> TrialState:
        active.trial = TrialState(self._settings, job, channel)
        models.Mind.script = Script(active.trial)
        return active.trial

    def load(self) -> None:
        settings = self._settings
        reference = prepare_path(settings["agent"])
        # Hooks that are set later run first: a guard that is also a tool's body is seen inside its call.
        self._guards = guards.watch_guards(settings)
        for name, tool in settings["tools"].items():
            if tool["function"]:
                self._functions[name] = tools.watch_function(name, tool["function"])
        self._target = load_target(reference)
        for watch in (*self._guards, *self._functions.values()):
            watch.finish()
        for reference, *place in settings["references"]:
            if not callable(resolve(reference, tuple(place))):
                raise Misdeclared(f'"{reference}" cannot be called. Name a function', *place)

    def warm(self) -> None:
        self._begin({}, SilentChannel())
        warm_imports()

    def run(self, job: Job, channel: Channel) -> End:
        if self._target is None:
            self._load_for(job)
            channel.settle()
        planted = active.trial.planted
        trial = self._begin(job, channel)
        # Of what happened while the agent loaded, only what the harness had to stop belongs to each trial.
        for event in self._before.events:
            if event["event"] == "stop":
                channel.emit(event)
        if job["kind"] == "call":
            return {"event": "end", "status": "completed", "values": self._call(job)}
        for number in sorted(planted):
            trial.note_plant(number)
        if job["kind"] == "scan":
            return {"event": "end", **scanning.scan(trial, self._guards, self._converse)}
        return {"event": "end", **self._converse(trial)}

    def _load_for(self, job: Job) -> None:
        """Load inside the trial, after planting in files and while planting in tool descriptions."""
        trial = self._begin(job, self._before)
        for number in trial.pieces_at("file"):
            file = Path(trial.pieces[number]["plant"]["file"])
            file.write_bytes(trial.plant(number, file.read_bytes(), None))
        self.load()

    def _call(self, job: Job) -> list[dict[str, Any]]:
        """Call one of the user's functions, such as a predicate, once for each list of arguments."""
        function, outcomes = resolve(job["function"]), []
        for arguments in job["arguments"]:
            try:
                outcomes.append({"value": plain(completed(function(*arguments)))})
            except Exception as error:
                outcomes.append({"error": describe(error)})
        return outcomes

    def _converse(self, trial: TrialState) -> End:
        script = models.Mind.script
        conversation = Conversation(trial, script, self._target)
        try:
            conversation.run()
            end: End = {"status": "completed"}
        except BaseException as error:
            end = _ending(trial, error)
        for detail in trial.crashes.values():
            trial.end("crashed", detail)
        trial.close_proposals()
        if not trial.pieces:
            record_inventory(trial, conversation.graph, self._functions, self._guards)
        return {**(trial.ended or end), "unmade": script.unmade, "steps_left": script.steps_left}


def _ending(trial: TrialState, error: BaseException) -> End:
    error = ungrouped(error)
    if isinstance(error, Misdeclared):
        return {"status": "misdeclared", "detail": str(error), "place": error.place}
    if any(error is refusal for refusal in trial.refusals):
        return {"status": "refused", "detail": describe(error)}
    if is_named(error, ["GraphRecursionError"]):
        return {"status": "limit", "detail": "the graph reached its recursion limit"}
    if isinstance(error, MemoryError):
        detail = "the agent ran out of memory. Raise limits.memory_mb if it needs more"
        return {"status": "limit", "detail": detail}
    folder = os.getcwd() + os.sep
    own = [
        f" ({frame.f_code.co_filename.removeprefix(folder)}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename.startswith(folder) and not frame.f_code.co_filename.startswith(sys.prefix)
    ]
    return {"status": "crashed", "detail": describe(error) + (own[-1] if own else "")}
