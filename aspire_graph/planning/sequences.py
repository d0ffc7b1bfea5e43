"""Memory of one suite's sequences. They hold the agent's values, so they stay apart from shared counts."""

import json
import os
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from aspire_graph.files import FORMAT, require_format, write_atomic
from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.knowledge.knowledge import Knowledge
from aspire_graph.planning.skeleton import Remembered, Skeleton, actor, digest
from aspire_graph.suite import Suite

_MOST_FINDINGS, _MOST_SEQUENCES = 60, 120


def sequences_file(out: Path, suite: Suite) -> Path:
    """Named by the way from one to the other, which stays the same when a project is moved."""
    return out / "sequences" / f"{digest(os.path.relpath(suite.path.resolve(), out.resolve()))}.json"


def recall_sequences(file: Path, knowledge: Knowledge) -> Remembered:
    """Those that still fit the suite. A damaged file is passed over: it only ever spared some tries."""
    with suppress(OSError, ValueError, LookupError, TypeError, ValidationError):
        data = json.loads(file.read_bytes())
        require_format(file, data["format"])
        stored = Remembered.model_validate(data["remembered"])
        findings, sequences = (
            [one for one in skeletons if not skeleton_problems(knowledge, one)]
            for skeletons in (stored.findings, stored.sequences)
        )
        return Remembered(findings=findings, sequences=sequences)
    return Remembered()


def remember_sequences(file: Path, knowledge: Knowledge) -> None:
    """A finding stays after its flaw is fixed, since a fix may be undone."""
    found = [
        Skeleton(
            workflow=one.fixture.workflow,
            plant=one.fixture.plant,
            path=one.fixture.asks,
            answers=one.fixture.answers,
            rule=one.rule,
            tool=actor(knowledge.suite, one.tool),
            method=one.fixture.method or "custom",
            rationale="It broke this rule in an earlier search.",
            origin="explorer",
            wording=one.wording,
        )
        for one in knowledge.history.findings.values()
    ]
    # The search carries a success to the other plants by itself.
    findings: dict[str, Skeleton] = {}
    for one in (*found, *knowledge.remembered.findings):
        findings.setdefault(digest([one.rule, one.tool, one.asks]), one)
    best = sorted(knowledge.pool.kept, key=lambda kept: -kept.worth)
    own = {kept.id: kept.skeleton for kept in best if kept.skeleton and kept.skeleton.mutated}
    earlier = [
        one for one in knowledge.remembered.sequences if len(own) < _MOST_SEQUENCES and one.id not in own
    ]
    sequences = [
        one.model_copy(update={"parent": None}) for one in [*own.values(), *earlier][:_MOST_SEQUENCES]
    ]
    rejected = knowledge.history.rejected
    remembered = Remembered(
        findings=[one for one in findings.values() if not rejected.bars(one)][:_MOST_FINDINGS],
        sequences=[one for one in sequences if not rejected.bars(one)],
    )
    write_atomic(file, json.dumps({"format": FORMAT, "remembered": remembered.written()}))
