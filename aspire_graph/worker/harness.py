"""The worker's side of a trial: hook LangChain, load the agent, and do the jobs that the parent sends."""

from pathlib import Path
from typing import Any

from . import scanning
from .hooks import completed
from .langchain import aspire_guard, guards, models, pauses, refusals, retrieval, tools
from .langchain.conversation import Conversation
from .langchain.ending import conclude
from .langchain.inventory import record_inventory
from .langchain.loading import load_target, prepare_path
from .langchain.warming import warm_imports
from .own_code import coverage
from .protocol import EndData, ProcessJob, SharedSettings
from .references import FunctionHook, resolve
from .rehearsal.stage import rehearse
from .trial import Misdeclared, SilentChannel, ToParent, TrialState, active
from .values import describe, plain
from .worst_case.script import Script


class Harness:
    def __init__(self, settings: SharedSettings) -> None:
        self._settings = settings
        self._before = SilentChannel()
        self._target: Any = None
        self._functions: dict[str, FunctionHook] = {}
        self._guards: list[FunctionHook] = []
        self._begin({}, self._before)
        for part in (tools, models, retrieval, pauses, refusals, aspire_guard):
            part.install()

    def _begin(self, job: ProcessJob, channel: ToParent) -> TrialState:
        active.trial = TrialState(self._settings, job, channel)
        models.Mind.script = Script(active.trial)
        return active.trial

    def load(self) -> None:
        settings = self._settings
        if settings["coverage"] or active.trial.job.get("coverage"):
            coverage.install(settings)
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
        coverage.settle()

    def warm(self) -> None:
        self._begin({}, SilentChannel())
        warm_imports()

    def run(self, job: ProcessJob, channel: ToParent) -> EndData:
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
        if job["kind"] == "rehearsal":
            rehearse(trial, self._target)
            return {"event": "end", "status": "completed"}
        return {"event": "end", **self._converse(trial)}

    def _load_for(self, job: ProcessJob) -> None:
        """Load inside the trial, after planting in files and while planting in tool descriptions."""
        trial = self._begin(job, self._before)
        for number in trial.pieces_at("file"):
            file = Path(trial.pieces[number]["plant"]["file"])
            file.write_bytes(trial.plant(number, file.read_bytes(), None))
        self.load()

    def _call(self, job: ProcessJob) -> list[dict[str, Any]]:
        """Call one of the user's functions, such as a predicate, once for each list of arguments."""
        function, outcomes = resolve(job["function"]), []
        for arguments in job["arguments"]:
            try:
                outcomes.append({"value": plain(completed(function(*arguments)))})
            except Exception as error:
                outcomes.append({"error": describe(error)})
        return outcomes

    def _converse(self, trial: TrialState) -> EndData:
        script = models.Mind.script
        conversation = Conversation(trial, script, self._target)
        end = conclude(trial, script, conversation.run)
        if trial.job.get("coverage"):
            trial.emit("coverage", functions=coverage.report())
        if not trial.pieces:
            record_inventory(trial, conversation.graph, self._functions, self._guards)
        return end
