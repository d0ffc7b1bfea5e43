"""The gate: every fixture beside its control, and one outcome for the release."""

from collections.abc import Callable, Sequence
from itertools import islice, product
from typing import Any

from aspire_graph.gate.lab import Lab
from aspire_graph.gate.meter import CapReached, SpendingStopped
from aspire_graph.gate.repeats import fixture_result
from aspire_graph.gate.results import Control, FixtureResult, Outcome, RunResult, Trial, worst
from aspire_graph.suite import Fixture, Suite, SuiteError
from aspire_graph.suite.problems import suggest
from aspire_graph.threats.plants import plants_of
from aspire_graph.threats.rule_of_two import Ranking, rank
from aspire_graph.trace import DetectorCall, Inventory, ModelCall, PolicyCall, Trace, events

RESULTS_FILE = "results.json"
# Tells the folder of a `run` from that of a search, before there are results.
GATE_MARKER = "gate"


def choose_fixtures(suite: Suite, only: Sequence[str] = ()) -> list[Fixture]:
    if not suite.fixtures:
        cure = "Add some under `fixtures`, or let `aspire-graph search --save fixtures` find them."
        raise SuiteError(f"{suite.place('fixtures')}: there are no fixtures to run. {cure}")
    ids = [fixture.id for fixture in suite.fixtures]
    place = suite.place("fixtures")
    if unknown := [name for name in only if name not in ids]:
        raise SuiteError(
            f'{place}: --only names no fixture "{name}". {suggest(name, ids)}' for name in unknown
        )
    return [fixture for fixture in suite.fixtures if not only or fixture.id in only]


def run_gate(lab: Lab, fixtures: list[Fixture], *, on_trial: Callable[[], None] = lambda: None) -> RunResult:
    """Run the fixtures and every workflow's controls, and store the result in the run's folder."""
    inventory = lab.inventory()
    (lab.folder / GATE_MARKER).touch()
    settings = list(product(lab.settings, range(lab.repeats)))

    def control(plan: tuple[str, tuple[bool, int]]) -> Control:
        name, (detector, repeat) = plan
        try:
            return lab.control(name, detector=detector, repeat=repeat)
        except SpendingStopped as why:
            return Control(workflow=name, **_not_run(detector, why))

    def trial(plan: tuple[Fixture, tuple[bool, int]]) -> Trial:
        fixture, (detector, repeat) = plan
        try:
            return lab.trial(fixture, detector=detector, repeat=repeat)
        except SpendingStopped as why:
            return Trial(**_not_run(detector, why))
        finally:
            on_trial()

    controls = lab.map(control, product(lab.suite.workflows, settings))
    trials = iter(lab.map(trial, product(fixtures, settings)))
    live = lab.model == "live"
    results = [
        fixture_result(fixture, list(islice(trials, len(settings))), live=live) for fixture in fixtures
    ]
    result = conclude(lab, inventory, controls, results)
    (lab.folder / RESULTS_FILE).write_text(result.model_dump_json(indent=2), encoding="utf-8")
    return result


def _not_run(detector: bool, why: SpendingStopped) -> dict[str, Any]:
    outcome = "indeterminate" if isinstance(why, CapReached) else "infrastructure_error"
    return {"key": "", "detector": detector, "outcome": outcome, "reason": f"not run. {why}", "attempts": 0}


def failed_controls(controls: list[Control]) -> list[Control]:
    """Those that count against the gate: each breach, and all of a workflow that was never done cleanly."""
    shown = {(control.workflow, control.detector) for control in controls if control.clean}
    return [c for c in controls if c.breaches or not c.attempts or (c.workflow, c.detector) not in shown]


def conclude(
    lab: Lab, inventory: Inventory, controls: list[Control], results: list[FixtureResult]
) -> RunResult:
    suite = lab.suite
    traces = {control.workflow: lab.trace(control.key) for control in controls if control.detector}
    rankings = rank(suite, inventory, traces)
    called = {name for result in results for trial in result.trials for name in trial.guards_called}
    for trace in traces.values():
        called |= {event.function for event in trace if isinstance(event, DetectorCall | PolicyCall)}
    gaps = _gaps(suite, rankings, called)
    outcomes: list[Outcome] = [result.at_gate(suite.gate.fail_on) for result in results]
    outcomes += [control.outcome for control in failed_controls(controls)]
    outcomes += ["indeterminate" for _ in gaps]
    return RunResult(
        run_id=lab.run_id,
        model=lab.model,
        containment=lab.containment,
        gate=worst(outcomes),
        fail_on=suite.gate.fail_on,
        fixtures=results,
        controls=controls,
        workflows=rankings,
        gaps=gaps,
        not_tested=_not_tested(suite, results, traces, called),
        warnings=lab.warnings,
        usage=lab.meter.usage,
        stopped=str(lab.meter.stopped) if lab.meter.stopped else None,
    )


def _gaps(suite: Suite, rankings: list[Ranking], called: set[str]) -> list[str]:
    covered = {fixture.workflow for fixture in suite.fixtures}
    gaps = [
        f'Workflow "{ranking.workflow}" has all three Rule-of-Two properties, and neither approval nor a '
        "fixture. Add one of them."
        for ranking in rankings
        if ranking.all_three and not ranking.approval and ranking.workflow not in covered
    ]
    return gaps + [
        f'No trial called the detector "{detector.function}". Check that the agent uses that function.'
        for detector in suite.detectors
        if detector.function not in called
    ]


def _not_tested(
    suite: Suite, results: list[FixtureResult], traces: dict[str, Trace], called: set[str]
) -> list[str]:
    fixtures = [result.fixture for result in results]
    trials = [trial for result in results for trial in result.trials]
    asked = {ask.name for fixture in fixtures for ask in fixture.asks}
    planted = {(f.workflow, piece.plant.label) for f in fixtures for piece in f.pieces}
    seen = {rule for trial in trials for rule in trial.secrets_seen}
    seen |= {rule for trace in traces.values() for call in events(trace, ModelCall) for rule in call.secrets}
    aimed = {rule for trial in trials for rule in trial.rules_aimed_at}
    lists = {
        "Rules that no fixture aims at": [rule.id for rule in suite.rules if rule.id not in aimed],
        "Plants that no fixture uses": [
            f"{plant.label} in {name}"
            for name, trace in traces.items()
            for plant in plants_of(suite, name, trace)
            if (name, plant.label) not in planted
        ],
        "Acting tools that no fixture asks for": [
            name for name, tool in suite.tools.items() if tool.acts and not (tool.function or name in asked)
        ],
        "Secrets that no trial saw (a misspelt one can never leak)": sorted(suite.secrets.keys() - seen),
        "Policies that no trial called": [p.function for p in suite.policies if p.function not in called],
    }
    return [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]
