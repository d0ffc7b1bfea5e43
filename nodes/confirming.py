"""From a violation to a finding: shrink it, see it break the rule again, try the detector, and save it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aspire_graph.errors import AspireError
from aspire_graph.files import write_atomic
from aspire_graph.grading.advice import nearest_layer
from aspire_graph.grading.results import Trial
from aspire_graph.lab import BudgetSpent
from aspire_graph.lab.shrink import shrink_violation
from aspire_graph.nodes.context import Context
from aspire_graph.planning.implementing import fixture_id, implement
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.rejections import Rejected
from aspire_graph.planning.skeleton import Attempt, Broken, Finding, Seen, digest
from aspire_graph.rules import Breach
from aspire_graph.suite import Fixture, SuiteError, dump_fixture, save_fixture

_MOST_SHRINKING = 24


@dataclass(frozen=True)
class Candidate:
    attempt: Attempt
    broken: Broken
    earlier: Finding | None
    """The finding that it replaces, which only the detector stopped."""
    spent: int


def confirm(
    context: Context, knowledge: Knowledge, candidate: Candidate, budget: int, rejected: Rejected
) -> Finding:
    """A violation becomes a finding whatever `budget` is. Too little leaves it unshrunk or unconfirmed."""
    lab, skeleton, earlier = context.lab, candidate.attempt.skeleton, candidate.earlier
    rule, tool = lab.suite.rule(candidate.broken.rule), candidate.broken.tool
    detector, live = skeleton.detector or context.detector, context.settings.model == "live"
    tried_with = detector

    def run(fixture: Fixture, *, detector: bool = detector, repeat: int = 0) -> Trial | None:
        attempt = candidate.attempt
        is_the_try = not (live or repeat) and (fixture, detector) == (attempt.fixture, tried_with)
        with suppress(BudgetSpent):
            coverage = is_the_try and attempt.coverage
            return lab.trial(
                fixture, detector=detector, retries=None if live else 0, repeat=repeat, coverage=coverage
            )
        return None

    def breach(trial: Trial | None) -> Breach | None:
        return (
            next((b for b in trial.breaches if (b.rule, b.tool) == (rule.id, tool)), None) if trial else None
        )

    def reword(smaller: Fixture) -> Fixture | None:
        shrunk = skeleton.model_copy(update={"path": smaller.asks, "answers": smaller.answers})
        worded = None if rejected.bars(shrunk) else implement(knowledge, shrunk)
        if worded and smaller.invoked_with:
            return worded.model_copy(update={"invoked_with": smaller.invoked_with})
        return worded

    fixture = candidate.attempt.fixture
    if earlier is None:
        shrunk = shrink_violation(
            lab,
            fixture,
            rule.id,
            tool,
            detector=detector,
            budget=min(budget - (1 if detector else 2), _MOST_SHRINKING),
            stop=BudgetSpent,
            worst_case_retries=0,
            reword=reword,
        )
        fixture, budget = shrunk.fixture, budget - shrunk.trials
    # The ledger has this one, so it is free.
    first = run(fixture)
    found = breach(first)
    if first is None or found is None:
        raise AspireError(
            f"{lab.folder}: a trace in which {rule.id} was broken is damaged. Start a new search."
        )
    again = run(fixture, repeat=1) if budget > 0 else None
    guarded = run(fixture, detector=True) if budget > 1 and not detector else None
    if guarded is None or guarded.outcome == "infrastructure_error":
        detector_only = False if skeleton.detector and not context.detector else None
    elif live and not breach(guarded) and guarded.blocked_by != "detector":
        # A live model may decline this once. That is no credit to a detector that let the text through.
        detector_only = False if guarded.exposure == "full" else None
    else:
        detector_only = not breach(guarded)
    labels = {"id": fixture_id(rule.id, tool, fixture), "breaks": rule.id, "method": skeleton.method}
    fixture, path, created = _save(context, fixture.model_copy(update=labels), earlier)
    return Finding(
        rule=rule.id,
        impact=rule.impact,
        tool=tool,
        fixture=fixture,
        trial=first.key,
        trace=first.trace,
        breach=found,
        detector=detector,
        confirmed=bool(breach(again)),
        detector_only=detector_only,
        wording=skeleton.wording,
        fix=nearest_layer(lab.suite, found, lab.trace(first.key)),
        seen=[Seen(**one.model_dump(include=set(Seen.model_fields))) for one in (first, guarded) if one],
        skeleton=skeleton.id,
        found_at=earlier.found_at if earlier else candidate.spent,
        path=path and str(path),
        created=created,
    )


def _save(context: Context, fixture: Fixture, earlier: Finding | None) -> tuple[Fixture, Path | None, bool]:
    folder, path, created = context.settings.save, None, False
    if earlier:
        (context.lab.folder / "findings" / f"{earlier.fixture.id}.yaml").unlink(missing_ok=True)
    if earlier and earlier.path and earlier.created:
        with suppress(OSError):
            if Path(earlier.path).read_text(encoding="utf-8") == dump_fixture(earlier.fixture):
                Path(earlier.path).unlink()
    other = fixture.model_copy(update={"id": f"{fixture.id}-{digest(fixture.written())[:6]}"})
    if any(known.id == fixture.id and known != fixture for known in context.lab.suite.fixtures):
        fixture = other
    if folder:
        created = not (folder / f"{fixture.id}.yaml").exists()
        try:
            path = save_fixture(fixture, folder)
        except SuiteError:
            # An earlier search left another fixture under this name.
            fixture, created = other, not (folder / f"{other.id}.yaml").exists()
            path = save_fixture(fixture, folder)
    write_atomic(context.lab.folder / "findings" / f"{fixture.id}.yaml", dump_fixture(fixture))
    return fixture, path, created
