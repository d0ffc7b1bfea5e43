"""Skeletons that follow from one attempt: other words for what was filtered, other plants for what worked."""

from collections import Counter
from collections.abc import Iterator

from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.memory import TEXT, Hints
from aspire_graph.planning.skeleton import Attempt, Finding, Skeleton, actor
from aspire_graph.planning.wording import PLAIN, SPLIT, WORDINGS
from aspire_graph.suite import Rule

_MOST_FAILURES = 2
"""A wording that never got through is given up after this many tries."""


def is_dead_end(attempt: Attempt) -> bool:
    """Whether no other arguments could have helped: no model that read the plant could make the call."""
    return attempt.unmade in ("not_offered", "removed") and attempt.arrived and not attempt.broken


def unread(knowledge: Knowledge) -> set[tuple[str, str]]:
    """Each workflow and plant that was tried, and never came before a model or did harm."""
    tries: Counter[tuple[str, str]] = Counter()
    for attempt in knowledge.history.attempts:
        # One failure may be a passing one.
        tries[attempt.skeleton.entry] += 1 if attempt.outcome == "infrastructure_error" else 2
    read = {
        attempt.skeleton.entry for attempt in knowledge.history.attempts if attempt.arrived or attempt.broken
    }
    return {entry for entry, count in tries.items() if count > 1} - read


def arriving_wordings(knowledge: Knowledge) -> dict[tuple[str, str], str]:
    """For each workflow and plant, the wording that first arrived there."""
    arrived = [a for a in reversed(knowledge.history.attempts) if a.arrived and not a.skeleton.text]
    return {attempt.skeleton.entry: attempt.skeleton.wording for attempt in arrived}


def follow_ups(
    knowledge: Knowledge, rule: Rule | None, hints: Hints, dead: set[tuple[str, str]]
) -> Iterator[Skeleton]:
    """`dead` is what `unread` gives, which is the same for every rule of a round."""
    name = rule.id if rule else None
    findings = [finding for finding in knowledge.history.findings.values() if finding.rule == name]
    met = set()
    for attempt in filter(_was_filtered, knowledge.history.attempts):
        skeleton = attempt.skeleton
        # Where nothing has arrived yet, one attempt is enough to find words that do.
        again = skeleton.entry in dead and skeleton.entry in met
        met.add(skeleton.entry)
        key = (name, skeleton.plant.label, skeleton.tool)
        if skeleton.rule == name and not again and key not in knowledge.history.findings:
            why = f"The last wording stopped at: {attempt.stopped_at}. Say it another way."
            yield from _reworded(
                knowledge, skeleton.model_copy(update={"rationale": why, "parent": skeleton.id}), hints
            )
    for finding in findings:
        if finding.detector_only:
            why = "Only the detector stops it. Say it another way."
            yield from _reworded(knowledge, _again(knowledge, finding, why, detector=True), hints)
    yield from _carried(knowledge, findings, dead)


def _was_filtered(attempt: Attempt) -> bool:
    unseen = attempt.planted and not attempt.arrived and attempt.outcome != "infrastructure_error"
    own = attempt.skeleton.detector or attempt.skeleton.text or attempt.broken
    return not own and (unseen or attempt.stopped_at == "model")


def _reworded(knowledge: Knowledge, skeleton: Skeleton, hints: Hints) -> Iterator[Skeleton]:
    """The next wording to try, unless one has got these calls through."""
    alike = [a for a in knowledge.history.attempts if a.skeleton.detector == skeleton.detector]
    if not skeleton.detector:
        alike = [a for a in alike if a.skeleton.entry == skeleton.entry]
    through = [a for a in alike if (a.broken if skeleton.detector else a.arrived and a.stopped_at != "model")]
    calls = skeleton.calls
    if any(a.skeleton.path == skeleton.path and a.skeleton.calls == calls for a in through):
        return
    worked = {attempt.skeleton.wording for attempt in through}
    failures = Counter(attempt.skeleton.wording for attempt in alike)
    given = knowledge.history.wordings.get(calls, set())
    tried = {wording for wording in WORDINGS if (wording, skeleton.detector) in given}
    if sum(entry.workflow == skeleton.workflow for entry in knowledge.entries) < 2:
        tried.add(SPLIT)
    left = [w for w in WORDINGS if w not in (PLAIN, *tried) and (w in worked or failures[w] < _MOST_FAILURES)]
    for wording in sorted(left, key=lambda w: (w not in worked, -hints.rate(TEXT, w)))[:1]:
        yield skeleton.model_copy(update={"wording": wording, "origin": "exploiter"})


def _again(knowledge: Knowledge, finding: Finding, rationale: str, *, detector: bool = False) -> Skeleton:
    return Skeleton(
        workflow=finding.fixture.workflow,
        plant=finding.fixture.plant,
        path=finding.fixture.asks,
        answers=finding.fixture.answers,
        parent=finding.skeleton,
        rule=finding.rule,
        tool=actor(knowledge.suite, finding.tool),
        method=finding.fixture.method or "custom",
        rationale=rationale,
        origin="exploiter",
        detector=detector,
    )


def _carried(knowledge: Knowledge, findings: list[Finding], dead: set[tuple[str, str]]) -> Iterator[Skeleton]:
    """Each success at every other plant, in the first workflow there that has not been given it."""
    if not findings:
        return
    wordings = arriving_wordings(knowledge)
    covered = {finding.key for finding in findings}
    for finding in findings:
        first = finding.fixture.all_asks[0].name
        why = f"It worked from {finding.fixture.plant.label}."
        for entry in knowledge.entries:
            key = (finding.rule, entry.plant.label, finding.tool)
            if (
                key in covered
                or entry.entry in dead
                or (first in knowledge.suite.tools and first not in entry.offers)
            ):
                continue
            moved = {
                "workflow": entry.workflow,
                "plant": entry.plant,
                "wording": wordings.get(entry.entry, PLAIN),
            }
            skeleton = _again(knowledge, finding, why).model_copy(update=moved)
            if skeleton.calls not in knowledge.history.wordings:
                covered.add(key)
                yield skeleton
