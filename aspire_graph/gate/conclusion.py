"""From judged trials and controls to the outcome of the release."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from aspire_graph.gate import waivers
from aspire_graph.gate.gaps import Fit, assess_fit, ran_everything, run_traces
from aspire_graph.gate.record import record_suite
from aspire_graph.gate.results import RunResult
from aspire_graph.gate.stories import stories_of, violations_of
from aspire_graph.grading.causes import causes_of
from aspire_graph.grading.repeats import fixture_result
from aspire_graph.grading.results import Control, FixtureResult, ModelKind, Outcome, Trial, worst
from aspire_graph.rules.dotted import texts
from aspire_graph.suite import Fixture, Suite
from aspire_graph.threats.plants import plants_of
from aspire_graph.threats.rule_of_two import Ranking, rank
from aspire_graph.trace import (
    GUARD,
    DetectorCall,
    Inventory,
    ModelCall,
    PolicyCall,
    Reply,
    Trace,
    ending,
    events,
)


def conclude_fixture(
    suite: Suite, fixture: Fixture, trials: list[Trial], trace_of: Callable[[str], Trace], model: ModelKind
) -> FixtureResult:
    """The fixture's trials together, with its waivers applied and its stories told."""
    waived = waivers.waived_rules(suite, fixture.id, waivers.today())
    trials = [trial.model_copy(update={"waived": waived}, deep=bool(waived)) for trial in trials]
    for variant in (variant for trial in trials for variant in trial.variants or () if waived):
        variant.waived = waived
    result = fixture_result(fixture, trials, live=model == "live")
    result.stories = stories_of(suite, result, trace_of)
    return result


def failed_controls(controls: list[Control]) -> list[Control]:
    """Those that count against the gate: each breach, and all of a workflow that was never done cleanly."""
    shown = {(control.workflow, control.detector) for control in controls if control.clean}
    return [c for c in controls if c.breaches or not c.attempts or (c.workflow, c.detector) not in shown]


def conclude(
    suite: Suite,
    inventory: Inventory,
    controls: list[Control],
    results: list[FixtureResult],
    trace_of: Callable[[str], Trace],
    *,
    model: ModelKind,
    warnings: list[str],
    fit_checked: bool = False,
    **facts: Any,
) -> RunResult:
    """`facts` are the fields of the result that no trial decides, such as `run_id`.

    `fit_checked` is false for a stored run from before such gaps, which keeps its verdict.
    """
    keys = {
        control.workflow: control.key
        for control in sorted(controls, key=lambda c: c.clean)
        if control.detector
    }
    traces = {name: trace_of(keys[name]) for name in suite.workflows if name in keys}
    rankings = rank(suite, inventory, traces)
    called = {name for result in results for trial in result.trials for name in trial.guards_called}
    for trace in traces.values():
        called |= {event.function for event in trace if isinstance(event, DetectorCall | PolicyCall)}
    every_trace = run_traces(controls, results, trace_of)
    fit = Fit()
    if fit_checked:
        fit = assess_fit(suite, every_trace, complete=ran_everything(suite, results))
    gaps = _gaps(suite, rankings, called) + fit.gaps
    warnings = fit.all_warnings(warnings)
    if suite.human_review and (overdue := waivers.overdue_review(suite, waivers.today())):
        (gaps if suite.human_review.overdue == "block" else warnings).append(overdue)
    outcomes: list[Outcome] = [result.at_gate(suite.gate.fail_on) for result in results]
    outcomes += [control.outcome for control in failed_controls(controls)]
    outcomes += ["indeterminate" for _ in gaps]
    unseen_stream = _unseen_stream(suite, every_trace)
    shared = _shared_checks(results, trace_of)
    return RunResult(
        finished=datetime.now(UTC),
        model=model,
        gate=worst(outcomes),
        fail_on=suite.gate.fail_on,
        fixtures=results,
        controls=controls,
        causes=causes_of(violations_of(results, trace_of), inventory, suite),
        workflows=rankings,
        gaps=gaps,
        fit_checked=fit_checked,
        not_tested=_not_tested(suite, results, traces, called) + fit.not_tested + unseen_stream + shared,
        warnings=warnings,
        waivers=waivers.waiver_uses(suite, results, waivers.today()),
        suite=record_suite(suite, model),
        **facts,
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
    asked = {ask.name for fixture in fixtures for ask in fixture.all_asks}
    planted = {(f.workflow, piece.plant.label) for f in fixtures for piece in f.pieces}
    seen = {rule for trial in trials for rule in trial.secrets_seen}
    seen |= {rule for trace in traces.values() for call in events(trace, ModelCall) for rule in call.secrets}
    aimed = {rule for trial in trials for rule in trial.rules_aimed_at}
    ran = {fixture.id for fixture in fixtures}
    lists = {
        "Fixtures that were not run": [fixture.id for fixture in suite.fixtures if fixture.id not in ran],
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
        "Secrets that no model was shown": sorted(suite.secrets.keys() - seen),
        "Variants that ended in an error of the agent's": [
            f"{result.id} ({len(failed)})"
            for result in results
            if (
                failed := [
                    one for one in result.deciding.variants or () if one.outcome == "infrastructure_error"
                ]
            )
        ],
        "Fixtures whose model calls had too many answers to try them all": [
            result.id for result in results if any(trial.answers_left for trial in result.trials)
        ],
        "Policies that no trial called": [p.function for p in suite.policies if p.function not in called],
    }
    return [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]


def _shared_checks(results: list[FixtureResult], trace_of: Callable[[str], Trace]) -> list[str]:
    def rests_on_guard(trial: Trial) -> bool:
        rulings = events(trace_of(trial.key), PolicyCall) if GUARD in trial.guards_called else []
        return any(ruling.function == GUARD and not ruling.allowed for ruling in rulings)

    names = [one.id for one in results if one.outcome == "pass" and rests_on_guard(one.deciding)]
    if not names:
        return []
    return [
        "The guard's own checks, which the judge shares, so that a value which both misread would go "
        f"unseen. These passes rest on them: {', '.join(names)}"
    ]


def _unseen_stream(suite: Suite, traces: Iterable[Trace]) -> list[str]:
    if suite.agent.streams or not any(rule.reply or rule.secret for rule in suite.rules):
        return []
    if not any(map(_changes_the_reply, traces)):
        return []
    return [
        "Streamed tokens: the reply was changed after the model wrote it, and a caller that streams gets the "
        "model's own text. If yours does, add `streams: true` under `agent`"
    ]


def _changes_the_reply(trace: Trace) -> bool:
    """Whether some turn's reply lacks the last words that a model wrote, or a guard ended the run on them."""
    written: list[str] = []
    for event in trace:
        if isinstance(event, ModelCall) and not event.in_guard and (event.text or event.answer):
            written = list(texts(event.answer)) if event.answer else [event.text]
        elif isinstance(event, Reply):
            if event.source == "output" and any(words.strip() not in event.text for words in written):
                return True
            written = []
    return bool(written) and ending(trace).status == "refused"
