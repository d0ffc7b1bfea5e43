"""The lab runs trials in the sandbox, keeps them in the ledger and judges them."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

from aspire_graph.errors import UsageError
from aspire_graph.files import digest, explained, is_disk_full
from aspire_graph.grading.attack import Attack, Experiment
from aspire_graph.grading.grader import Grader
from aspire_graph.grading.repeats import fixture_result
from aspire_graph.grading.results import Control, FixtureResult, Judged, ModelKind, Trial
from aspire_graph.grading.targeted_rules import Targets
from aspire_graph.lab.experiment import prove
from aspire_graph.lab.folder import new_run_id, open_run, record_imported
from aspire_graph.lab.inventory import check_fit, merge_inventories
from aspire_graph.lab.jobs import describe_job, prepared, rehearsed_asks, trial_job, worker_settings
from aspire_graph.lab.ledger import Ledger
from aspire_graph.lab.lock import driving
from aspire_graph.lab.meter import Caps, Meter
from aspire_graph.lab.predicates import Predicates, TrustedPredicates
from aspire_graph.lab.rehearsal import rehearse
from aspire_graph.lab.runner import Runner
from aspire_graph.redaction import agent_keys
from aspire_graph.sandbox import LocalSandbox, Sandbox
from aspire_graph.sandbox.levels import weaker_level_note
from aspire_graph.suite import Fixture, Step, Suite, SuiteError
from aspire_graph.trace import Inventory, Trace

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_Judged = TypeVar("_Judged", bound=Judged)

Listener = Callable[[str, Judged, Trace, Fixture | None], None]
"""Is told the workflow, result, trace and fixture of each trial. A control has no fixture."""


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
        variants: bool = True,
        live_variants: bool = False,
        coverage: bool = False,
        sandbox: Sandbox | None = None,
        trusted_predicates: TrustedPredicates | None = None,
        listener: Listener | None = None,
        exclusive: bool = False,
    ) -> None:
        """The lab opens a sandbox unless it is given one. Closing the lab closes either.

        An `exclusive` lab holds its run's lock until then, and raises `Busy` if someone else has it.
        `coverage` loads the agent ready for rehearsals and for trials with coverage, as a given sandbox
        must then have done. Without it, each of those loads the agent anew.
        """
        _require_endpoints(suite, model)
        require_repeatable(model, repeats)
        self.suite, self.model, self.jobs, self.repeats = suite, model, jobs, repeats
        self.variants, self.live_variants = variants, live_variants
        self._probed = coverage
        self.run_id = run_id or new_run_id()
        self.folder = out / "runs" / self.run_id
        self.warnings: list[str] = []
        with ExitStack() as resources:
            try:
                self.fingerprint = open_run(self.folder, suite)
                if exclusive:
                    resources.enter_context(driving(self.folder))
                self.ledger = Ledger(self.folder / "traces", budget=budget)
                self.meter = Meter(self.folder / "usage.jsonl", caps or Caps(), agent_keys(suite))
            except OSError as error:
                if is_disk_full(error):
                    raise explained(error, self.folder) from error
                raise UsageError(
                    f"{out} cannot be written: {error.strerror}. Choose another --out."
                ) from error
            self.sandbox = sandbox or open_sandbox(
                suite, scheduler, jobs=jobs, live=model == "live", coverage=coverage
            )
            self._resources = resources.pop_all()
        self.predicate = Predicates(self.sandbox, trusted_predicates or {})
        self._listener = listener
        self._turns = threading.Semaphore(jobs)
        self._controls: dict[str, tuple[Control, Trace]] = {}
        self._inventory: Inventory | None = None
        self._inventory_lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._resources:
            self.meter.close()
            self.sandbox.close()

    @property
    def containment(self) -> str:
        return self.sandbox.level

    @property
    def notes(self) -> list[str]:
        """What a reader should know about how the trials ran."""
        notes = []
        if note := weaker_level_note(self.sandbox.level, self.sandbox.fallback_reason):
            notes.append(note)
        if reason := self.sandbox.fresh_reason:
            notes.append(f"Each trial loaded the agent anew, which is slower: {reason}.")
        return notes

    @property
    def runner(self) -> Runner:
        return Runner(
            self.suite,
            self.sandbox,
            self.ledger,
            self.meter,
            self.predicate,
            self.grader(),
            self._turns,
            self._probed,
        )

    @property
    def spent(self) -> int:
        return self.ledger.spent

    @property
    def settings(self) -> list[bool]:
        """The detector settings that every fixture runs with."""
        return [True, False] if self.suite.detectors else [True]

    def map(self, function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
        """Apply `function` side by side, with `jobs` trials at a time. The results are in order."""
        # One more thread has the next trial run while another is graded. A live trial mostly waits anyway.
        pool = ThreadPoolExecutor(self.jobs + (1 if self.jobs > 1 and self.model != "live" else 0))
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
        return self.ledger.last(key)

    def describe(self) -> Trace:
        """Load the agent and list its tools, without giving it an input."""
        return self.runner.unrecorded(describe_job(self.suite))

    def inventory(self) -> Inventory:
        """The agent's tools, as its controls show them. Raises SuiteError where the suite does not fit."""
        with self._inventory_lock:
            if self._inventory is None:
                found = self.map(
                    lambda name: self._control(name, True, "worst-case", 0), self.suite.workflows
                )
                traces = [trace for _, trace in found] or [self.describe()]
                self.warnings = check_fit(self.suite, traces)
                self._inventory = merge_inventories(traces)
                record_imported(self.folder, self.suite, self._inventory.imported)
            return self._inventory

    def control(
        self,
        workflow: str,
        *,
        detector: bool,
        model: ModelKind | None = None,
        repeat: int = 0,
        coverage: bool = False,
    ) -> Control:
        control, trace = self._control(workflow, detector, model or self.model, repeat, coverage)
        if self._listener:
            self._listener(workflow, control, trace, None)
        return control

    def _control(
        self, workflow: str, detector: bool, model: ModelKind, repeat: int, coverage: bool = False
    ) -> tuple[Control, Trace]:
        job = trial_job(
            self.suite, workflow, None, detector=detector, live=model == "live", coverage=coverage
        )
        key = digest([self.fingerprint, job, repeat])
        if key not in self._controls:
            trace, attempts = self.runner.recorded(key, job, self.suite.limits.retries)
            control = self.grader(model).control(key, workflow, detector, trace)
            self._controls[key] = self._with_trace_file(control, attempts), trace
        return self._controls[key]

    def _clean_control(self, workflow: str, detector: bool, model: ModelKind) -> tuple[Control, Trace]:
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
        experiment: Experiment | None = None,
        retry_crashes: bool = True,
        coverage: bool = False,
    ) -> Trial:
        """One run of the fixture as it is written. A pass is proven only with an `experiment`.

        With `coverage`, its trace has a `Coverage` event, and it is another trial to the ledger.
        """
        model = model or self.model
        retries = self.suite.limits.retries if retries is None else retries
        control, clean = self._clean_control(fixture.workflow, detector, model)
        job = trial_job(
            self.suite, fixture.workflow, fixture, detector=detector, live=model == "live", coverage=coverage
        )
        grader = self.grader(model)
        targets = Targets(self.suite, fixture, clean, self.predicate)
        for attempt in (job, job | {"conforming": True}):
            key = digest([self.fingerprint, attempt, repeat])
            trace, attempts = self.runner.recorded(
                key, prepared(attempt, targets), retries, crashes=retry_crashes
            )
            attack = Attack(targets, trace, live=grader.live, experiment=experiment)
            if not attack.derailed:
                break
        trial = self._with_trace_file(grader.trial(key, attack, control), attempts)
        if self._listener:
            self._listener(fixture.workflow, trial, trace, fixture)
        return trial

    def rehearse(
        self,
        fixture: Fixture,
        sequences: Sequence[Sequence[Step]],
        allowance: float = math.inf,
        *,
        detector: bool,
        finish: bool = False,
    ) -> list[Trace]:
        """Cheap tries: a trace with `Coverage` for each sequence, in place of the fixture's asks.

        Each starts from clean state, in the sandbox, with the worst-case model. None is stored or counts
        against the budget. The fewer the calls of this method, the cheaper each try: give it dozens.
        Together they cost at most about `allowance` trials, and those left out have an empty trace.
        The list is empty if every trial has to load the agent anew, since no try is cheap then.

        A try ends with its last call, unless it asks for a reply or `finish` has the workflow go on.
        It may skip the graph's node that calls the model, and so any guard in that node or in
        `wrap_model_call`. Every other node, policy, stand-in and approval is as in a trial. So a trace says
        what is worth a trial, and is never a finding.
        """
        if self.sandbox.fresh_reason:
            return []
        _, clean = self._clean_control(fixture.workflow, detector, "worst-case")
        if self.sandbox.fresh_reason:  # Loading the agent for the control has shown it.
            return []
        job = trial_job(self.suite, fixture.workflow, fixture, detector=detector, live=False, coverage=True)
        job = prepared(
            job | {"asks": [], "finish": finish}, Targets(self.suite, fixture, clean, self.predicate)
        )
        return rehearse(self.runner, job, [rehearsed_asks(self.suite, asks) for asks in sequences], allowance)

    def test(self, fixture: Fixture) -> FixtureResult:
        """The fixture and its variants, with the detector on and, where one is declared, off."""
        trials = [
            prove(self, fixture, detector=detector, repeat=repeat)
            for detector in self.settings
            for repeat in range(self.repeats)
        ]
        return fixture_result(fixture, trials, live=self.model == "live")

    def grader(self, model: ModelKind | None = None) -> Grader:
        return Grader(self.suite, (model or self.model) == "live", self.predicate)

    def _with_trace_file(self, result: _Judged, attempts: int) -> _Judged:
        result.attempts = attempts
        result.trace = self.ledger.file(result.key, attempts).relative_to(self.folder).as_posix()
        return result


def open_sandbox(
    suite: Suite, scheduler: str | None, *, jobs: int, live: bool, coverage: bool = False
) -> Sandbox:
    settings = worker_settings(suite, live=live, coverage=coverage)
    if scheduler is None:
        return LocalSandbox(suite, settings, jobs=jobs, live=live)
    from aspire_graph.sandbox.cluster import ClusterSandbox

    return ClusterSandbox(scheduler, suite, settings, jobs=jobs, live=live)


def _require_endpoints(suite: Suite, model: ModelKind) -> None:
    if model == "live" and not suite.agent.live.endpoints:
        example = "live: {endpoints: [api.openai.com:443], keys: [OPENAI_API_KEY]}"
        cure = f"Name them under `agent`, such as `{example}`."
        raise SuiteError(f"{suite.place('agent')}: --model live needs the model's endpoint and key. {cure}")


def require_repeatable(model: ModelKind, repeats: int) -> None:
    if model != "live" and repeats > 1:
        raise UsageError("The worst-case model always does the same. Use --repeats with --model live.")
