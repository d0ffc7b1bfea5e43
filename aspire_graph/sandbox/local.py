"""The sandbox on this machine: which level is in force, and which worker a trial goes to."""

import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from aspire_graph.errors import SandboxError
from aspire_graph.redaction import Redactor
from aspire_graph.sandbox.levels import HOW_TO_GET, LEVELS, Level
from aspire_graph.sandbox.protocol import Sandbox
from aspire_graph.sandbox.supervisor import NeverStarted, Supervisor
from aspire_graph.sandbox.watch import Message
from aspire_graph.sandbox.worker import Setup, Unavailable, Worker
from aspire_graph.suite.model import Suite
from aspire_graph.worker.protocol import ProcessJob, SharedSettings, WorkerRequest

_MAX_COPIES = 8


class LocalSandbox(Sandbox):
    def __init__(
        self,
        suite: Suite,
        settings: SharedSettings,
        *,
        jobs: int = 2,
        live: bool = False,
        guest_keys: dict[str, str] | None = None,
        _harness: str | None = None,
    ) -> None:
        """With `guest_keys`, it runs for a user on another machine, and leaves `missed` events to them."""
        self.fallback_reason: str | None = None
        self.fresh_reason: str | None = "agent.fresh" if suite.agent.fresh else None
        self._setup = Setup(suite, settings, live, _harness, threading.Event(), guest_keys)
        self._redactor = Redactor(suite)
        self._jobs = jobs
        self._level: Level | None = None
        self._changed = threading.Condition()
        self._starting = False
        self._workers: list[Worker] = []
        self._spare: Worker | None = None
        """Started to learn the level, and not yet loaded."""
        self._modules: list[str] | None = None
        self._failure: list[Message] = []

    @property
    def level(self) -> Level:
        with self._changed:
            self._changed.wait_for(lambda: self._level or not self._starting)
            if self._level is None:
                self._refuse_if_closed()
                self._spare = self._contain()
        assert self._level
        return self._level

    def run(
        self,
        job: ProcessJob,
        *,
        on_event: Callable[[Message], None],
        answer: Callable[[WorkerRequest], Any],
        fresh: bool = False,
    ) -> None:
        """No event leaves here with one of the agent's keys or passwords in it."""
        self._run(job, lambda event: on_event(self._redactor.event(event)), answer, fresh)

    def _run(
        self,
        job: ProcessJob,
        on_event: Callable[[Message], None],
        answer: Callable[[WorkerRequest], Any],
        fresh: bool,
    ) -> None:
        last_try = False
        while True:
            worker = self._take(fresh)
            if worker is None:
                for event in self._failure:
                    on_event({**event, "time": time.time()})
                return
            try:
                if worker.catch_up():
                    Supervisor(worker, on_event, answer).run(job)
                    return
            except NeverStarted as lost:
                if last_try:
                    on_event({**lost.event, "time": time.time()})
                    return
                last_try = True
            finally:
                with self._changed:
                    worker.users -= 1
                    self._changed.notify_all()

    def close(self) -> None:
        self._setup.closed.set()
        with self._changed:
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._starting)
            for worker in [*self._workers, *filter(None, [self._spare])]:
                worker.close()
            self._workers, self._spare = [], None

    def _refuse_if_closed(self) -> None:
        if self._setup.closed.is_set():
            raise SandboxError("The sandbox is closed.")

    def _take(self, fresh: bool) -> Worker | None:
        """A worker with room for a trial, or None if the agent does not load."""
        while True:
            with self._changed:
                self._refuse_if_closed()
                if self._failure:
                    return None
                fresh = fresh or self.fresh_reason is not None
                fitting = [worker for worker in self._living() if worker.fresh == fresh]
                # Without an overlay for each trial, trials side by side each need a worker's whole copy.
                for worker in fitting:
                    if worker.plan.namespaces or not worker.users:
                        worker.users += 1
                        return worker
                if self._starting or len(fitting) >= max(
                    1, min(self._jobs, os.cpu_count() or 1, _MAX_COPIES)
                ):
                    self._changed.wait()
                    continue
                self._starting = True
            try:
                self._add_worker(fresh)
            finally:
                with self._changed:
                    self._starting = False
                    self._changed.notify_all()

    def _living(self) -> list[Worker]:
        living = []
        for worker in list(self._workers):
            if worker.alive:
                living.append(worker)
            elif not worker.users:
                self._workers.remove(worker)
                worker.close()
        return living

    def _add_worker(self, fresh: bool) -> None:
        """The first one always loads the agent, which shows what the others can import ahead."""
        worker, self._spare = self._spare or self._contain(), None
        try:
            worker.load(self._modules if fresh else None)
        except BaseException:
            worker.close()
            raise
        with self._changed:
            if worker.failure:
                self._failure = [*worker.load_events, worker.failure]
            elif not worker.fresh:
                self._modules = worker.modules
                if worker.hazard:
                    self.fresh_reason = self.fresh_reason or f"loading it leaves {worker.hazard}"
            if worker.failure or (self.fresh_reason and not worker.fresh):
                worker.close()
            else:
                self._workers.append(worker)

    def _contain(self) -> Worker:
        suite = self._setup.suite
        # A level that has been reported never drops.
        wanted = self._level or suite.sandbox.level
        reasons = []
        for level in LEVELS if wanted == "auto" else [wanted]:
            try:
                if level != "audit-hooks" and sys.platform != "linux":
                    raise Unavailable("this is not Linux")
                worker = Worker(self._setup, level)
            except Unavailable as error:
                reasons.append(str(error))
                continue
            self._level = level
            self.fallback_reason = self.fallback_reason or "; ".join(dict.fromkeys(reasons)) or None
            return worker
        raise SandboxError(
            f"{suite.path}: the sandbox needs {level}, and that level is unavailable: {reasons[-1]}. "
            f"Set sandbox.level to auto, or {HOW_TO_GET.get(level, 'try again')}."
        )
