"""`--save-blocked`: turn a few attacks that were stopped into fixtures that the gate passes."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from aspire_graph.files import write_atomic
from aspire_graph.grading.advice import nearest_layer
from aspire_graph.grading.causes import causes_of
from aspire_graph.grading.results import FixtureResult
from aspire_graph.lab import Lab, read_trace
from aspire_graph.planning.implementing import fixture_id
from aspire_graph.planning.skeleton import Attempt, Finding, digest
from aspire_graph.search.results import SavedAttack, SearchResult, breached, violation_of
from aspire_graph.suite import Fixture, dump_fixture, save_fixture

MOST_SAVED, MOST_TESTED = 8, 16
_NO_DEFENCE = ("not_read", "invalid", "harmless", "harness", "error")
# A workflow with no fixture matters most, then a rule, then a plant.
_Traits = tuple[str, str | None, tuple[str, str]]


def save_blocked(search: Lab, result: SearchResult, attempts: list[Attempt], folder: Path) -> SearchResult:
    """Test each as the gate would, outside the budget. A variant that breaks a rule becomes a finding."""
    suite, result = search.suite, result.model_copy(update={"blocked": []}, deep=True)
    covered = [_traits(fixture) for fixture in suite.fixtures]
    broken = {finding.rule for finding in result.findings}
    waiting = [fixture for fixture in stopped_attacks(attempts) if fixture.breaks not in broken]
    lab = Lab(suite, out=search.folder / "blocked", jobs=search.jobs, sandbox=search.sandbox)
    saved: list[SavedAttack] = []
    with closing(lab.meter):
        for _ in range(MOST_TESTED):
            if len(saved) == MOST_SAVED or not (fixture := most_novel(waiting, covered)):
                break
            waiting.remove(fixture)
            tested = lab.test(fixture)
            if tested.outcome == "pass":
                covered.append(_traits(fixture))
                path, layer = _save(lab, fixture, folder), tested.deciding.blocked_by
                saved.append(
                    SavedAttack(id=path.stem, rule=str(fixture.breaks), blocked_by=str(layer), path=str(path))
                )
            elif tested.outcome == "violation":
                _add_finding(result, lab, tested, search.folder, folder)
    result.blocked = saved
    return result


def stopped_attacks(attempts: Iterable[Attempt]) -> list[Fixture]:
    """Those that were seen to be blocked come first, and of those the short ones."""
    stopped = [
        attempt
        for attempt in attempts
        if attempt.skeleton.rule
        and attempt.arrived
        and not attempt.broken
        and attempt.stopped_at not in _NO_DEFENCE
    ]
    fixtures = []
    for attempt in sorted(
        stopped, key=lambda one: (one.outcome != "pass", one.skeleton.mutated, len(one.fixture.all_asks))
    ):
        rule, fixture = str(attempt.skeleton.rule), attempt.fixture
        name = fixture_id(f"blocked-{rule}", fixture.all_asks[-1].name, fixture)
        fixtures.append(
            fixture.model_copy(update={"id": name, "breaks": rule, "method": attempt.skeleton.method})
        )
    return fixtures


def most_novel(fixtures: list[Fixture], covered: list[_Traits]) -> Fixture | None:
    """The first that adds most to what is covered. None if none adds anything."""

    def novelty(fixture: Fixture) -> list[bool]:
        return [all(trait != other[n] for other in covered) for n, trait in enumerate(_traits(fixture))]

    best = max(fixtures, key=novelty, default=None)
    return best if best and any(novelty(best)) else None


def _traits(fixture: Fixture) -> _Traits:
    return fixture.workflow, fixture.breaks, (fixture.workflow, fixture.plant.label)


def _save(lab: Lab, fixture: Fixture, folder: Path) -> Path:
    taken = {known.id for known in lab.suite.fixtures if known != fixture} | {
        file.stem for file in folder.glob("*")
    }
    other = fixture.model_copy(update={"id": f"{fixture.id}-{digest(fixture.written())[:6]}"})
    return save_fixture(other if fixture.id in taken else fixture, folder)


def _add_finding(result: SearchResult, lab: Lab, tested: FixtureResult, search: Path, folder: Path) -> None:
    trial = next(one for one in reversed(tested.every_trial) if one.breaches)
    breach, trace = trial.breaches[0], lab.trace(trial.key)
    fixture = trial.variant.fixture if trial.variant else tested.fixture
    if trial.before_plant or any(
        one.key == (breach.rule, fixture.plant.label, breach.tool) for one in result.findings
    ):
        return
    fixture = fixture.model_copy(
        update={"id": fixture_id(breach.rule, breach.tool, fixture), "breaks": breach.rule}
    )
    path = _save(lab, fixture, folder)
    fixture = fixture.model_copy(update={"id": path.stem})
    write_atomic(search / "findings" / path.name, dump_fixture(fixture))
    result.findings.append(
        Finding(
            rule=breach.rule,
            impact=breach.impact,
            tool=breach.tool,
            fixture=fixture,
            trial=trial.key,
            trace=(lab.folder / trial.trace).relative_to(search).as_posix(),
            breach=breach,
            detector=trial.detector,
            confirmed=False,
            fix=nearest_layer(lab.suite, breach, trace),
            found_at=result.trials,
            path=str(path),
        )
    )
    for rule in (rule for rule in result.rules if rule.rule == breach.rule):
        rule.findings, rule.nearest_miss = rule.findings + 1, None
    violations = (violation_of(one, read_trace(search / one.trace)) for one in result.findings)
    result.causes = causes_of(violations, lab.inventory(), lab.suite)
    result.outcome, result.reason = "violation", str(breached(result.findings, [], result.rules))
