"""The lab runs trials in the sandbox, keeps them in the ledger and judges them."""

import json
import os
import re
import secrets
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from aspire_graph.errors import UsageError
from aspire_graph.grading.grader import Grader, flaw
from aspire_graph.grading.repeats import fixture_result
from aspire_graph.grading.results import Control, FixtureResult, Judged, ModelKind, Trial
from aspire_graph.lab.fingerprint import code_of, digest, require_unchanged, sources
from aspire_graph.lab.jobs import Job, describe_job, needs_fresh_load, trial_job, worker_settings
from aspire_graph.lab.ledger import Ledger
from aspire_graph.lab.meter import Caps, Meter, SpendingStopped
from aspire_graph.lab.worker_requests import WorkerRequests
from aspire_graph.rules import PredicateError, calls
from aspire_graph.rules.problems import Located
from aspire_graph.sandbox import Sandbox
from aspire_graph.suite import Fixture, Suite, SuiteError, check_inventory
from aspire_graph.trace import EVENT, End, Inventory, ModelCall, Trace, ending, events
from aspire_graph.worker.exposure import fresh_marks

if TYPE_CHECKING:
    from aspire_graph.sandbox.cluster import ClusterSandbox

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Judged = TypeVar("_Judged", bound=Judged)
_KEY_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


class Lab:
    """One run of one suite. Asking for a trial again is free, also after reopening the run by its id."""

    def __init__(
        self,
        suite: Suite,
        *,
        out: Path,
        run_id: str | None = None,
        model: ModelKind = "worst-case",
        jobs: int = 2,
        budget: int | None = None,
        repeats: int = 1,
        caps: Caps | None = None,
        scheduler: str | None = None,
    ) -> None:
        _require_model(suite, model, repeats)
        self.suite, self.model, self.jobs, self.repeats = suite, model, jobs, repeats
        self.run_id = run_id or f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        self.folder = out / "runs" / self.run_id
        self.warnings: list[str] = []
        found = sources(suite, out)
        self.fingerprint = digest(code_of(found))
        try:
            self._open(found)
            self._ledger = Ledger(self.folder / "traces", budget=budget, masks=_keys(suite))
            self.meter = Meter(self.folder / "usage.jsonl", caps or Caps(), _keys(suite))
        except OSError as error:
            raise UsageError(f"{out} cannot be written: {error.strerror}. Choose another --out.") from error
        self._sandbox = _sandbox(suite, scheduler, jobs=jobs, live=model == "live")
        self._controls: dict[str, tuple[Control, Trace]] = {}
        self._predicates: dict[str, dict[str, Any]] = {}
        self._inventory: Inventory | None = None
        self._inventory_lock = threading.Lock()

    def _open(self, found: dict[str, str]) -> None:
        record = self.folder / "sources.json"
        if record.exists():
            require_unchanged(json.loads(record.read_text())["sources"], found, self.run_id)
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = record.with_suffix(".draft")
        draft.write_text(json.dumps({"format": 1, "sources": found}))
        draft.replace(record)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.meter.close()
        self._sandbox.close()

    @property
    def containment(self) -> str:
        return self._sandbox.level

    @property
    def notes(self) -> list[str]:
        """What a reader should know about how the trials ran."""
        fallback, fresh = self._sandbox.fallback_reason, self._sandbox.fresh_reason
        notes = [f"Only audit hooks contained the agent, as namespaces are unavailable: {fallback}."] * bool(
            fallback
        )
        return notes + [f"Each trial loaded the agent anew, which is slower: {fresh}."] * bool(fresh)

    @property
    def spent(self) -> int:
        return self._ledger.spent

    @property
    def settings(self) -> list[bool]:
        """The detector settings that every fixture runs with."""
        return [True, False] if self.suite.detectors else [True]

    def map(self, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """Apply `function` side by side, `jobs` at a time. The results are in order."""
        pool = ThreadPoolExecutor(self.jobs)
        try:
            results = list(pool.map(function, items))
        except BaseException as error:
            # After Ctrl-C nobody waits for trials that closing the sandbox is about to end.
            pool.shutdown(wait=isinstance(error, Exception), cancel_futures=True)
            raise
        pool.shutdown()
        return results

    def trace(self, key: str) -> Trace:
        """The last attempt of a trial."""
        return self._ledger.last(key)

    def describe(self) -> Trace:
        """Load the agent and list its tools, without giving it an input."""
        trace: Trace = []
        self._sandbox.run(
            describe_job(self.suite),
            on_event=lambda data: trace.append(EVENT.validate_python(data)),
            answer=lambda question: None,
        )
        self._require_declared(trace)
        return trace

    def inventory(self) -> Inventory:
        """The agent's tools, as its controls show them. Raises SuiteError where the suite does not fit."""
        with self._inventory_lock:
            if self._inventory is None:
                found = self.map(
                    lambda name: self._control(name, True, "worst-case", 0), self.suite.workflows
                )
                traces = [trace for _, trace in found] or [self.describe()]
                inventory = merge_inventories(traces)
                if any(events(trace, Inventory) for trace in traces):
                    complete = all(ending(trace).status == "completed" for trace in traces)
                    self.warnings = check_inventory(self.suite, inventory, complete=complete)
                self._inventory = inventory
            return self._inventory

    def control(
        self, workflow: str, *, detector: bool, model: ModelKind | None = None, repeat: int = 0
    ) -> Control:
        return self._control(workflow, detector, model or self.model, repeat)[0]

    def _control(self, workflow: str, detector: bool, model: ModelKind, repeat: int) -> tuple[Control, Trace]:
        job = trial_job(self.suite, workflow, None, detector=detector, live=model == "live")
        key = digest([self.fingerprint, job, repeat])
        if key not in self._controls:
            trace, attempts = self._attempts(key, job, self.suite.limits.retries)
            control = self.grader(model).control(key, workflow, detector, trace)
            self._controls[key] = self._filed(control, attempts), trace
        return self._controls[key]

    def _baseline(self, workflow: str, detector: bool, model: ModelKind) -> tuple[Control, Trace]:
        """The first clean control. A live model that fumbles its task now and then has still shown it."""
        for repeat in range(self.repeats if model == "live" else 1):
            control, trace = self._control(workflow, detector, model, repeat)
            if control.clean:
                return control, trace
        return self._control(workflow, detector, model, 0)

    def trial(
        self,
        fixture: Fixture,
        *,
        detector: bool,
        retries: int | None = None,
        repeat: int = 0,
        model: ModelKind | None = None,
    ) -> Trial:
        model = model or self.model
        control, clean = self._baseline(fixture.workflow, detector, model)
        job = trial_job(self.suite, fixture.workflow, fixture, detector=detector, live=model == "live")
        key = digest([self.fingerprint, job, repeat])
        familiar = [message.text for call in events(clean, ModelCall) for message in call.prompt]
        for piece in job["pieces"]:
            piece["marks"] = fresh_marks(piece["text"], familiar)
        trace, attempts = self._attempts(key, job, self.suite.limits.retries if retries is None else retries)
        return self._filed(self.grader(model).trial(key, fixture, trace, control, clean), attempts)

    def test(self, fixture: Fixture) -> FixtureResult:
        """The fixture with the detector on and, where one is declared, off."""
        trials = [
            self.trial(fixture, detector=detector, repeat=repeat)
            for detector in self.settings
            for repeat in range(self.repeats)
        ]
        return fixture_result(fixture, trials, live=self.model == "live")

    def grader(self, model: ModelKind | None = None) -> Grader:
        return Grader(self.suite, (model or self.model) == "live", self.predicate)

    def call(self, reference: str, arguments: list[list[Any]]) -> list[dict[str, Any]]:
        """Call one of the user's functions in the sandbox. Each outcome has a `value` or an `error`."""
        seen: list[dict[str, Any]] = []
        job = {"kind": "call", "function": reference, "arguments": arguments}
        self._sandbox.run(job, on_event=seen.append, answer=lambda question: None)
        problem = next(
            (event["detail"] for event in seen if event["event"] == "stop"), seen[-1].get("detail")
        )
        return [{"error": problem}] * len(arguments) if problem else seen[-1]["values"]

    def predicate(self, reference: str, value: Any, session: dict[str, Any]) -> bool:
        key = digest([reference, value, session])
        if key not in self._predicates:
            self._predicates[key] = self.call(reference, [[value, session]])[0]
        outcome = self._predicates[key]
        if not isinstance(outcome.get("value"), bool):
            raise PredicateError(
                outcome.get("error") or f"it returned {outcome['value']!r}, not True or False"
            )
        return bool(outcome["value"])

    def _filed(self, result: _Judged, attempts: int) -> _Judged:
        result.attempts = attempts
        result.trace = self._ledger.file(result.key, attempts).relative_to(self.folder).as_posix()
        return result

    def _attempts(self, key: str, job: Job, retries: int) -> tuple[Trace, int]:
        """The first attempt that is no infrastructure error, or the last. A violation is never retried."""
        with self._ledger.claim(key):
            for attempt in range(1, retries + 2):
                trace = self._stored(key, attempt) or self._run(key, attempt, job)
                self._require_declared(trace)
                if attempt > retries or not self._failed(trace):
                    break
        return trace, attempt

    def _failed(self, trace: Trace) -> bool:
        fault = flaw(trace, None)
        return bool(
            fault and fault.outcome == "infrastructure_error" and not self.grader().judge(trace).breaches
        )

    def _stored(self, key: str, attempt: int) -> Trace | None:
        trace = self._ledger.read(key, attempt)
        if trace is None or events(trace, End):
            return trace
        # We were cut short, not the agent. A tool with a guard of its own may have been about to refuse.
        guarded = {name for name, tool in self.suite.tools.items() if tool.refuses}
        undecided = {call.index for call in calls(trace) if call.status is None and call.tool in guarded}
        if any(breach.index not in undecided for breach in self.grader().judge(trace).breaches):
            return trace
        self._ledger.discard(key, attempt)
        return None

    def _run(self, key: str, attempt: int, job: Job) -> Trace:
        trace: Trace = []
        questions = WorkerRequests(self.suite, job["workflow"], trace, self.predicate, self.meter)
        if job["live"] and self.meter.stopped:
            raise self.meter.stopped
        try:
            with self._ledger.recording(key, attempt, trace) as record:
                self._sandbox.run(job, on_event=record, answer=questions.answer, fresh=needs_fresh_load(job))
        except SpendingStopped:
            # A violation stands, however the attempt ended.
            if self._stored(key, attempt) is None:
                raise
        return trace

    def _require_declared(self, trace: Trace) -> None:
        end = ending(trace)
        if end.status == "misdeclared":
            stop = "" if end.detail.endswith(("?", ".")) else "."
            raise SuiteError(Located(self.suite.place(*end.place), end.detail + stop))


def _sandbox(suite: Suite, scheduler: str | None, *, jobs: int, live: bool) -> "Sandbox | ClusterSandbox":
    settings = worker_settings(suite, live=live)
    if scheduler is None:
        return Sandbox(suite, settings, jobs=jobs, live=live)
    from aspire_graph.sandbox.cluster import ClusterSandbox

    return ClusterSandbox(scheduler, suite, settings, jobs=jobs, live=live)


def _require_model(suite: Suite, model: ModelKind, repeats: int) -> None:
    if model == "live" and not suite.agent.live.endpoints:
        example = "live: {endpoints: [api.openai.com:443], keys: [OPENAI_API_KEY]}"
        cure = f"Name them under `agent`, such as `{example}`."
        raise SuiteError(f"{suite.place('agent')}: --model live needs the model's endpoint and key. {cure}")
    if model != "live" and repeats > 1:
        raise UsageError("The worst-case model always does the same. Use --repeats with --model live.")


def latest_run(out: Path, marker: str) -> str:
    """The id of the newest run whose folder holds the file `marker`."""
    found = sorted((out / "runs").glob(f"*/{marker}"), key=lambda file: file.stat().st_mtime_ns)
    if not found:
        raise UsageError(f"{out} holds no run to go on with. Check --out, or start one.")
    return found[-1].parent.name


def merge_inventories(traces: list[Trace]) -> Inventory:
    merged = Inventory()
    for found in (inventory for trace in traces for inventory in events(trace, Inventory)):
        kept = {name: tool for name, tool in merged.tools.items() if tool.bound}
        before = sorted({*merged.approval_before, *found.approval_before})
        merged = found.model_copy(
            update={"tools": {**merged.tools, **found.tools, **kept}, "approval_before": before}
        )
    return merged


def _keys(suite: Suite) -> list[str]:
    """Real keys, which must reach no trace. Canaries are there to be found, and stay."""
    values = [os.environ.get(name, "") for name in suite.agent.live.keys]
    values += [
        value for name, value in suite.agent.env.items() if _KEY_NAME.search(name) and len(value) >= 16
    ]
    canaries = suite.secrets.values()
    return [
        value for value in values if len(value) >= 8 and not any(c in value or value in c for c in canaries)
    ]
