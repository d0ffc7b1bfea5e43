"""A sandbox over the workers of a Dask cluster."""

import contextlib
import functools
import itertools
import json
import os
import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from aspire_graph.errors import AspireError, SandboxError, UsageError
from aspire_graph.sandbox.cluster.host import LEASE_SECONDS, Request, serve_aspire_graph
from aspire_graph.sandbox.cluster.link import Link, Lost
from aspire_graph.sandbox.cluster.parcel import Parcel, pack, versions
from aspire_graph.sandbox.levels import LEVELS, Level
from aspire_graph.sandbox.protocol import Sandbox
from aspire_graph.sandbox.watch import Message, ProcessEnded
from aspire_graph.suite.model import Suite
from aspire_graph.worker.containment.plan import inside
from aspire_graph.worker.protocol import ProcessJob, SharedSettings, WorkerRequest

WORKER_SECONDS = 60.0
_AT_ONCE = 16


@dataclass(frozen=True)
class _Remote:
    """A sandbox on one Dask worker."""

    worker: str
    name: str
    root: str
    home: str


class ClusterSandbox(Sandbox):
    def __init__(
        self,
        address: str,
        suite: Suite,
        settings: SharedSettings,
        *,
        jobs: int = 2,
        live: bool = False,
        _harness: str | None = None,
    ) -> None:
        self.fallback_reason: str | None = None
        self.fresh_reason: str | None = "agent.fresh" if suite.agent.fresh else None
        self._address = address
        self._pack = functools.partial(pack, suite, settings, jobs=jobs, live=live, harness=_harness)
        self._own_python = suite.agent.python is not None
        self._closed, self._hung_up = threading.Event(), threading.Event()
        self._lock = threading.RLock()
        self._started: tuple[Link, Parcel] | None = None
        self._remotes: dict[str, _Remote] = {}
        self._unreachable: dict[str, float] = {}
        self._busy: Counter[str] = Counter()
        self._levels: set[Level] = set()
        self._numbers = itertools.count()

    @property
    def level(self) -> Level:
        """The weakest on any worker so far, those that have left included."""
        if not self._levels:
            with self._lock:
                self._gather()
        return max(self._levels, key=LEVELS.index)

    def run(
        self,
        job: ProcessJob,
        *,
        on_event: Callable[[Message], None],
        answer: Callable[[WorkerRequest], Any],
        fresh: bool = False,
    ) -> None:
        """Run one trial, once. If its worker is lost, it ends as crashed after the events that arrived."""
        with self._lock:
            threads = self._gather()
            remote = self._remotes[min(threads, key=lambda name: (self._busy[name] + 1) / threads[name])]
            self._busy[remote.worker] += 1
            number = next(self._numbers)
        try:
            self._follow(remote, number, {"job": job, "fresh": fresh}, on_event, answer)
        except Lost as lost:
            self._refuse_if_closed()
            self._forget(remote)
            detail = f"the trial was lost with the Dask worker at {remote.worker} ({lost})"
            on_event({**ProcessEnded("crashed", detail).event, "time": time.time()})
        except Exception:
            with contextlib.suppress(Lost, AspireError):
                self._call(remote, "cancel", trial=number)
            raise
        finally:
            with self._lock:
                self._busy[remote.worker] -= 1

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            if self._started and not self._hung_up.is_set():
                self._tell_all("close")
                self._hung_up.set()
                self._started[0].close()

    def _follow(
        self,
        remote: _Remote,
        number: int,
        fields: Message,
        on_event: Callable[[Message], None],
        answer: Callable[[WorkerRequest], Any],
    ) -> None:
        action = "start"
        while True:
            reply = self._call(remote, action, trial=number, **fields)
            self._refuse_if_closed()
            self.fresh_reason = self.fresh_reason or reply["fresh_reason"]
            action, fields = "poll", {}
            for item in reply["news"]:
                _raise_for(item, remote.worker)
                if "question" in item:
                    action, fields = "answer", {"answer": answer(item["question"])}
                elif event := _as_seen_here(item["event"], remote):
                    on_event(event)
                    if event["event"] == "end":
                        return

    def _call(self, remote: _Remote, action: str, **fields: Any) -> Message:
        assert self._started
        request = Request(remote.name, action, fields)
        reply: Message = json.loads(self._started[0].call(remote.worker, serve_aspire_graph, request))
        _raise_for(reply, remote.worker)
        return reply

    def _refuse_if_closed(self) -> None:
        if self._closed.is_set():
            raise SandboxError("The sandbox is closed.")

    def _forget(self, remote: _Remote) -> None:
        with self._lock:
            if self._remotes.get(remote.worker) is remote:
                del self._remotes[remote.worker]

    def _gather(self) -> dict[str, int]:
        """The threads of each worker that has a sandbox, after giving one to those that have joined."""
        self._refuse_if_closed()
        if self._started is None:
            parcel = self._pack()
            self._started = Link(self._address, self._hung_up), parcel
            threading.Thread(target=self._keep_leases, daemon=True).start()
        link, deadline, problem = self._started[0], time.monotonic() + WORKER_SECONDS, ""
        while True:
            workers = link.workers()
            resting = {worker for worker, until in self._unreachable.items() if time.monotonic() < until}
            if new := workers.keys() - self._remotes.keys() - resting:
                with ThreadPoolExecutor(_AT_ONCE) as pool:
                    problem = max(pool.map(self._open, new)) or problem
            if ready := {worker: count for worker, count in workers.items() if worker in self._remotes}:
                return ready
            if time.monotonic() > deadline:
                raise SandboxError(
                    f"The Dask scheduler at {self._address} has had no worker for {WORKER_SECONDS:g} s"
                    f"{problem}. Start one: dask worker {self._address}"
                )
            self._closed.wait(0.2)
            self._refuse_if_closed()

    def _open(self, worker: str) -> str:
        """Why the worker could not be reached, if it could not."""
        assert self._started
        name = secrets.token_hex(8)
        try:
            self._require_same_versions(worker)
            facts = self._call(_Remote(worker, name, "", ""), "open", parcel=self._started[1])
        except Lost as lost:
            self._unreachable[worker] = time.monotonic() + WORKER_SECONDS  # Trying it holds up every trial.
            return f" that answers ({worker}: {lost})"
        self._levels.add(facts["level"])
        if facts["fallback_reason"]:
            self.fallback_reason = self.fallback_reason or f"{facts['fallback_reason']} (on {worker})"
        self._remotes[worker] = _Remote(worker, name, facts["root"], facts["home"])
        return ""

    def _require_same_versions(self, worker: str) -> None:
        assert self._started
        cure = "Install the same on both, and restart the worker."
        try:
            theirs = self._started[0].call(worker, versions)
        except ImportError as error:
            raise SandboxError(f"The Dask worker at {worker} lacks Aspire Graph ({error}). {cure}") from error
        for name, ours in versions().items():
            # With an interpreter of its own, the agent does not use the Dask worker's LangChain.
            if theirs.get(name) != ours and not (self._own_python and name.startswith("lang")):
                raise SandboxError(
                    f"The Dask worker at {worker} has {name} {theirs.get(name, 'missing')}, "
                    f"and this machine has {ours}. {cure}"
                )

    def _keep_leases(self) -> None:
        while not self._closed.wait(LEASE_SECONDS / 10):
            with contextlib.suppress(RuntimeError):  # No thread can start while Python exits.
                self._tell_all("stay")

    def _tell_all(self, action: str) -> None:
        def tell(remote: _Remote) -> None:
            with contextlib.suppress(Lost, AspireError):
                self._call(remote, action)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(tell, list(self._remotes.values())))


def _raise_for(reply: Message, worker: str) -> None:
    if "lost" in reply:
        raise Lost(reply["lost"])
    if "error" in reply:
        raise (UsageError if reply["usage"] else SandboxError)(f"Dask worker {worker}: {reply['error']}")


def _as_seen_here(event: Message, remote: _Remote) -> Message | None:
    """A file that a trial did not find is a stop if the user has it, which only this machine can tell."""
    if event["event"] != "missed":
        return event
    path = event.pop("path")
    places = {remote.root: "", remote.home: os.path.expanduser("~")}
    here = [ours + path[len(theirs) :] for theirs, ours in places.items() if inside(path, theirs)]
    return event | {"event": "stop"} if any(map(os.path.lexists, [path, *here])) else None
