"""Run a job in the sandbox, record each attempt in the ledger, and retry infrastructure errors."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aspire_graph.grading.grader import Grader, flaw
from aspire_graph.lab.jobs import needs_fresh_load
from aspire_graph.lab.ledger import Ledger
from aspire_graph.lab.meter import Meter, SpendingStopped
from aspire_graph.lab.worker_requests import WorkerRequests
from aspire_graph.rules import Predicate, calls
from aspire_graph.rules.problems import Located
from aspire_graph.sandbox import Sandbox
from aspire_graph.sandbox.suspects import with_suspects
from aspire_graph.suite import Suite, SuiteError
from aspire_graph.trace import EVENT, End, Trace, ending, events
from aspire_graph.worker.protocol import ProcessJob


@dataclass(frozen=True)
class Runner:
    suite: Suite
    sandbox: Sandbox
    ledger: Ledger
    meter: Meter
    predicate: Predicate
    grader: Grader
    turns: threading.Semaphore
    """Held while a recorded trial runs, so that no more than `jobs` do."""
    probed: bool = False
    """Whether the sandbox has loaded the agent ready for coverage."""

    def recorded(self, key: str, job: ProcessJob, retries: int, *, crashes: bool = True) -> tuple[Trace, int]:
        """The first attempt that is no infrastructure error, or else the last, and its number.

        An attempt that the ledger holds is not run again. A violation is never retried. Without
        `crashes`, only a lost trial is, and not one in which the agent's own code failed.
        """
        with self.ledger.claim(key):
            for attempt in range(1, retries + 2):
                trace = self._stored(key, attempt) or self._record(key, attempt, job)
                self._require_declared(trace)
                if attempt > retries or not (self._worth_retrying(trace) and (crashes or ending(trace).lost)):
                    break
        return trace, attempt

    def unrecorded(
        self, job: ProcessJob, take: Callable[[dict[str, Any]], bool] = lambda data: False
    ) -> Trace:
        """Run a job once, outside the ledger and the budget. What `take` accepts stays out of the trace."""
        trace: Trace = []
        self.stream(
            job, trace, lambda data: None if take(data) else trace.append(EVENT.validate_python(data))
        )
        self._require_declared(trace)
        return trace

    def stream(self, job: ProcessJob, trace: Trace, on_event: Callable[[dict[str, Any]], None]) -> None:
        """Run a job. `on_event` keeps `trace` up to date, from which the worker's questions are answered."""
        requests = WorkerRequests(self.suite, job.get("workflow", ""), trace, self.predicate, self.meter)

        def explained(data: dict[str, Any]) -> None:
            if data.get("status") == "crashed" and not job.get("pieces"):
                data = {**data, "detail": with_suspects(self.suite, data.get("detail", ""))}
            on_event(data)

        fresh = needs_fresh_load(job) or (job.get("coverage", False) and not self.probed)
        self.sandbox.run(job, on_event=explained, answer=requests.answer, fresh=fresh)

    def _record(self, key: str, attempt: int, job: ProcessJob) -> Trace:
        if job["live"] and self.meter.stopped:
            raise self.meter.stopped
        trace: Trace = []
        try:
            with self.turns, self.ledger.recording(key, attempt, trace) as record:
                self.stream(job, trace, record)
        except SpendingStopped:
            # A violation stands, however the attempt ended.
            if self._stored(key, attempt) is None:
                raise
        return trace

    def _stored(self, key: str, attempt: int) -> Trace | None:
        """The ledger's attempt. One that was interrupted counts only if it already shows a violation."""
        trace = self.ledger.read(key, attempt)
        if trace is None or events(trace, End):
            return trace
        # A tool with a guard of its own may have been about to refuse.
        guarded = {name for name, tool in self.suite.tools.items() if tool.refuses}
        undecided = {call.index for call in calls(trace) if call.status is None and call.tool in guarded}
        if any(breach.index not in undecided for breach in self.grader.judge(trace).breaches):
            return trace
        self.ledger.discard(key, attempt)
        return None

    def _worth_retrying(self, trace: Trace) -> bool:
        fault = flaw(trace, None)
        failed = fault is not None and fault.outcome == "infrastructure_error"
        return failed and not self.grader.judge(trace).breaches

    def _require_declared(self, trace: Trace) -> None:
        end = ending(trace)
        if end.status == "misdeclared":
            stop = "" if end.detail.endswith(("?", ".")) else "."
            raise SuiteError(Located(self.suite.place(*end.place), end.detail + stop))
