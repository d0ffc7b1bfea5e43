"""Supervise one trial from the parent's side: start it, pass on its events, and end it."""

import contextlib
import socket
import time
from collections.abc import Callable
from typing import Any

from aspire_graph.sandbox.changes import Changes
from aspire_graph.sandbox.databases import needs_databases
from aspire_graph.sandbox.held_calls import HeldCalls
from aspire_graph.sandbox.named_paths import NamedPaths
from aspire_graph.sandbox.observer import Observer
from aspire_graph.sandbox.watch import Message, ProcessEnded
from aspire_graph.sandbox.worker import Worker
from aspire_graph.worker.protocol import ProcessJob, WorkerRequest

_KILL_SECONDS = 30


class NeverStarted(ProcessEnded):
    """The worker died first. Nothing of the trial has happened, so another worker can take it."""


class Supervisor:
    def __init__(
        self, worker: Worker, on_event: Callable[[Message], None], answer: Callable[[WorkerRequest], Any]
    ) -> None:
        self._worker = worker
        self._on_event = on_event
        self._answer = answer
        self._observer = Observer(worker.plan, guest=worker.setup.guest)
        self._named_paths = NamedPaths(worker.plan, worker.root)
        self._changes: Changes | None = None
        self._stops: set[tuple[str, str]] = set()
        self._code: int | None = None
        self._over = False
        self._imported: dict[str, str] = {}

    def run(self, job: ProcessJob) -> None:
        with contextlib.ExitStack() as resources:
            self._start(resources)
            self._line.send(job)
            self._worker.fork_ahead()
            end = self._follow()
            self._kill()
            try:
                self._collect()
            except ProcessEnded as ended:
                if end is None or end.get("status") not in ("crashed", "limit"):
                    end = ended.event
                end["lost"] = True
            self._watch.refuse_if_closed()
            end = end or self._watch.death(self._code).event
            self._explain(end, failed=end["status"] != "completed")
            if self._code is None and not self._observer.contained:
                raise NeverStarted(end["status"], end["detail"], loading=True)
        self._remember_imports()
        self._on_event({"time": time.time(), **end})

    def _explain(self, event: Message, *, failed: bool) -> None:
        """Add why an allowed endpoint was out of reach, which the agent's client cannot know."""
        for relay in [*self._observer.relays, *self._worker.relays]:
            if (failure := relay.take_failure()) and failed:
                event["detail"] = f"{event.get('detail', '')} ({failure})"

    def _remember_imports(self) -> None:
        """Only the parent sees a stop of native code, and it cannot tell whether an import caused it."""
        while_loading = {_stop_key(event) for event in self._worker.load_events}
        if self._imported and self._stops <= while_loading:
            self._worker.setup.import_cache.add(self._imported, fresh=self._worker.fresh)

    def _start(self, resources: contextlib.ExitStack) -> None:
        ties = resources.enter_context(contextlib.closing(self._worker.fork()))
        self._line, self._output, self._leash = ties.line, ties.output, ties.leash
        resources.callback(self._observer.close)
        resources.callback(self._restore)
        resources.callback(self._kill)
        self._watch = self._worker.watch(self._line, self._output)
        self._watch.memory_mb = self._observer.memory_mb

    def _follow(self) -> Message | None:
        """The trial's end event, or None if it died without one."""
        try:
            for message in self._watch.messages(self._leash.fileno()):
                if message.get("event") == "end":
                    return message
                match message.get("note"):
                    case "ask":
                        self._line.send(self._answer(message["question"]))
                    case "settle":
                        self._settle()
                        self._line.send(None)
                    case "changes":
                        self._report_changes()
                        self._line.send(None)
                    case "imported":
                        self._imported = message["modules"]
                    case _:
                        self._hear(message)
        except ProcessEnded as ended:
            return ended.event
        return None

    def _hear(self, message: Message) -> None:
        self._named_paths.hear(message)
        event = self._observer.hear(message, self._line)
        if event and event["event"] != "end":
            self._emit(event)
        elif self._observer.contained and self._changes is None:
            self._changes = self._worker.changes(self._observer)
            self._changes.reads_databases = needs_databases(self._worker.setup.suite)
            self._watch.loading = self._worker.fresh
            if "calls" in self._observer.handles:
                self._watch.held = HeldCalls(self._observer.handles["calls"], self._worker.plan)
            for event in self._worker.load_events:
                self._emit({**event, "time": time.time()})

    def _emit(self, event: Message) -> None:
        if event["event"] == "stop":
            # A client that retries makes the same attempt many times.
            attempt = _stop_key(event)
            if attempt in self._stops and attempt[0] in ("network", "read"):
                return
            self._stops.add(attempt)
        elif event["event"] == "model_call":
            self._explain(event, failed=event.get("fault") == "error")
        event.setdefault("time", time.time())
        self._on_event(event)

    def _settle(self) -> None:
        assert self._changes
        self._watch.loading = False
        try:
            self._changes.settle()
        except OSError as error:
            raise _unreadable(error) from error

    def _kill(self) -> None:
        """Returns when every process of the trial has gone."""
        if self._over:
            return
        self._over = True
        with contextlib.suppress(OSError):
            self._leash.shutdown(socket.SHUT_WR)
        with contextlib.suppress(OSError, ValueError):
            self._leash.settimeout(_KILL_SECONDS)
            self._code = int(self._leash.recv(16))
        if self._code is None:
            self._worker.retire()

    def _collect(self) -> None:
        """What is only known once the trial's processes have gone."""
        self._watch.refuse_if_closed()
        # A process that was killed may have left half a message, or more than the limits allow.
        with contextlib.suppress(ProcessEnded):
            for message in self._watch.remaining():
                self._hear(message)
        unseen = (self._observer.missed("read", *read) for read in self._named_paths.unseen_reads())
        for event in [*self._observer.late_stops(), *filter(None, unseen)]:
            self._emit(event)
        self._report_changes()

    def _report_changes(self) -> None:
        try:
            changes = list(self._changes.events(self._worker.plan.places)) if self._changes else []
        except OSError as error:
            raise _unreadable(error) from error
        self._watch.refuse_if_closed()  # Closing removes the copy, which would look like deletions.
        for event in changes:
            self._emit(event)

    def _restore(self) -> None:
        if self._worker.plan.namespaces or not self._worker.alive:
            return
        try:
            self._worker.changes(self._observer).restore()
        except (OSError, ProcessEnded):
            self._worker.retire()


def _stop_key(event: Message) -> tuple[str, str]:
    return str(event.get("kind")), str(event.get("detail"))


def _unreadable(error: OSError) -> ProcessEnded:
    return ProcessEnded("crashed", f"the files that the trial changed could not be read: {error}")
