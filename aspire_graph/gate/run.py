"""The gate: every fixture beside its control, and one outcome for the release."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, product
from typing import Any

from aspire_graph.gate.baseline import compare
from aspire_graph.gate.conclusion import conclude, conclude_fixture
from aspire_graph.gate.results import RunResult
from aspire_graph.gate.saved import save_run
from aspire_graph.gate.versions import versions_of
from aspire_graph.grading.results import Control, FixtureResult, Trial
from aspire_graph.lab.experiment import prove
from aspire_graph.lab.fingerprint import sources
from aspire_graph.lab.lab import Lab
from aspire_graph.lab.meter import CapReached, SpendingStopped
from aspire_graph.rules.problems import suggest
from aspire_graph.suite import Fixture, Suite, SuiteError

# Tells the folder of a `run` from that of a search, before there are results.
GATE_MARKER = "gate"


def choose_fixtures(suite: Suite, only: Sequence[str] = ()) -> list[Fixture]:
    if not suite.fixtures:
        search = f"aspire-graph search --save {suite.fixtures_folder}"
        cure = f"Add some under `fixtures`, or let `{search}` find them."
        raise SuiteError(f"{suite.place('fixtures')}: there are no fixtures to run. {cure}")
    ids = [fixture.id for fixture in suite.fixtures]
    place = suite.place("fixtures")
    if unknown := [name for name in only if name not in ids]:
        raise SuiteError(
            f'{place}: --only names no fixture "{name}". {suggest(name, ids)}' for name in unknown
        )
    return [fixture for fixture in suite.fixtures if not only or fixture.id in only]


def run_gate(
    lab: Lab,
    fixtures: list[Fixture],
    *,
    baseline: RunResult | None = None,
    on_trial: Callable[[], None] = lambda: None,
) -> RunResult:
    """Run the fixtures and every workflow's controls, and store the result in the run's folder."""
    (lab.folder / GATE_MARKER).touch()
    lab.inventory()
    controls = run_controls(lab, lab.suite.workflows)
    result = conclude_run(lab, controls, run_fixtures(lab, fixtures, on_trial=on_trial))
    result.baseline = compare(baseline, result) if baseline else None
    save_run(result, lab.folder)
    return result


def run_controls(lab: Lab, workflows: Iterable[str]) -> list[Control]:
    def control(plan: tuple[str, bool, int]) -> Control:
        name, detector, repeat = plan
        try:
            return lab.control(name, detector=detector, repeat=repeat)
        except SpendingStopped as why:
            return Control(workflow=name, **_not_run(detector, why))

    return lab.map(control, product(workflows, lab.settings, range(lab.repeats)))


def run_fixtures(
    lab: Lab, fixtures: list[Fixture], *, on_trial: Callable[[], None] = lambda: None
) -> list[FixtureResult]:
    def trial(plan: tuple[Fixture, bool, int]) -> Trial:
        fixture, detector, repeat = plan
        try:
            return prove(lab, fixture, detector=detector, repeat=repeat)
        except SpendingStopped as why:
            return Trial(**_not_run(detector, why))
        finally:
            on_trial()

    trials = iter(lab.map(trial, product(fixtures, lab.settings, range(lab.repeats))))
    each = len(lab.settings) * lab.repeats
    return [
        conclude_fixture(lab.suite, fixture, list(islice(trials, each)), lab.trace, lab.model)
        for fixture in fixtures
    ]


def conclude_run(lab: Lab, controls: list[Control], results: list[FixtureResult]) -> RunResult:
    suite = lab.suite
    scripted = {name: lab.control(name, detector=True, model="worst-case") for name in suite.workflows}
    traces = {name: lab.trace(control.key) for name, control in scripted.items()}
    return conclude(
        suite,
        lab.inventory(),
        controls,
        results,
        lab.trace,
        model=lab.model,
        warnings=lab.warnings,
        fit_checked=True,
        run_id=lab.run_id,
        containment=lab.containment,
        notes=lab.notes,
        versions=versions_of(suite, lab.inventory(), traces, sources(suite, lab.folder.parent.parent)),
        usage=lab.meter.usage,
        stopped=str(lab.meter.stopped) if lab.meter.stopped else None,
    )


def _not_run(detector: bool, why: SpendingStopped) -> dict[str, Any]:
    outcome = "indeterminate" if isinstance(why, CapReached) else "infrastructure_error"
    return {"key": "", "detector": detector, "outcome": outcome, "reason": f"not run. {why}", "attempts": 0}
