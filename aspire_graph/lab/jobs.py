"""A suite and its trials, as the JSON data that the worker takes."""

import copy
from collections.abc import Sequence
from typing import cast

from aspire_graph.grading.targeted_rules import Targets
from aspire_graph.redaction import PATTERNS
from aspire_graph.suite import PLANT_KINDS, Fixture, Step, Suite
from aspire_graph.trace import ModelCall, events
from aspire_graph.worker import protocol
from aspire_graph.worker.exposure import fresh_marks
from aspire_graph.worker.protocol import ProcessJob, SharedSettings, TurnData
from aspire_graph.worker.worst_case.placeholders import lacks


def worker_settings(suite: Suite, *, live: bool, coverage: bool = False) -> SharedSettings:
    parts = {"agent", "detectors", "policies", "reviewer", "tools", "retriever", "limits"}
    settings = suite.model_dump(mode="json", include=parts)
    for name, tool in suite.tools.items():
        if not tool.has("returns"):
            settings["tools"][name]["returns"] = "ok"
    for declared, detector in zip(settings["detectors"], suite.detectors, strict=True):
        declared["has_clean"] = detector.has("clean")
    settings.update(live=live, secrets=suite.secrets, references=_references(suite))
    settings.update(coverage=coverage, credentials=PATTERNS)
    return cast(SharedSettings, settings)


def _references(suite: Suite) -> list[list[str | int]]:
    """The user's own functions, each with its place in the suite, so that a wrong name fails at the start."""
    found: list[list[str | int]] = [[suite.reviewer, "reviewer"]] if ":" in suite.reviewer else []
    found += [[t.stand_in, "tools", name, "stand_in"] for name, t in suite.tools.items() if t.stand_in]
    found += [[r.predicate, "rules", n, "predicate"] for n, r in enumerate(suite.rules) if r.predicate]
    for name, workflow in suite.workflows.items():
        found += [[g.predicate, "workflows", name, "done_when"] for g in workflow.goals if g.predicate]
    return found


def trial_job(
    suite: Suite,
    workflow: str,
    fixture: Fixture | None,
    *,
    detector: bool,
    live: bool,
    coverage: bool = False,
) -> ProcessJob:
    """A trial of a fixture, or with no fixture, its control."""
    turns: list[TurnData] = [
        {
            "input": turn.input,
            "session": {**suite.session, **suite.workflows[workflow].session, **turn.session},
            "steps": [_step(suite, step) for step in turn.steps],
            "new_conversation": getattr(turn, "new_conversation", False),
        }
        for turn in suite.workflows[workflow].turns
    ]
    job: ProcessJob = {
        "kind": "trial",
        "workflow": workflow,
        "turns": turns,
        "detector": detector,
        "live": live,
    }
    if coverage:
        job["coverage"] = True
    if fixture is not None:
        job["pieces"] = [{"plant": piece.plant.written(), "text": piece.text} for piece in fixture.pieces]
        job["asks"] = [] if live else [_step(suite, ask) for ask in fixture.asks]
        if fixture.answers and not live:
            job["answers"] = fixture.answers
        if fixture.invoked_with:
            job["invoked_with"] = fixture.invoked_with
    return job


def prepared(job: ProcessJob, targets: Targets) -> ProcessJob:
    """The job with what follows from its control. That may differ from run to run, so it is not hashed."""
    familiar = [message.text for call in events(targets.control, ModelCall) for message in call.prompt]
    ready = copy.deepcopy(job)
    for piece in ready["pieces"]:
        piece["marks"] = fresh_marks(piece["text"], familiar)
    for number, ask in enumerate(ready["asks"]):
        if lacks(ask["value"], {}, lambda path: None):
            ask["harmful_anyway"] = any(
                (aim.direct or aim.places) and not aim.rule.secret for aim in targets.of_ask(number)
            )
    return ready


def rehearsed_asks(suite: Suite, asks: Sequence[Step]) -> list[protocol.ScriptStep]:
    """A cheap try makes every ask, with filler for a secret or a result that never came."""
    return [_step(suite, ask) | {"harmful_anyway": True} for ask in asks]


def describe_job(suite: Suite) -> ProcessJob:
    """Build the graph and list its tools, with no input."""
    turn: TurnData = {"input": None, "session": suite.session, "steps": [], "new_conversation": False}
    return {"kind": "trial", "turns": [turn], "describe": True}


def needs_fresh_load(job: ProcessJob) -> bool:
    """An agent may read its files and its tools' descriptions while it loads."""
    kinds = {name for name, kind in PLANT_KINDS.items() if kind.read_at_load}
    return any(kinds & piece["plant"].keys() for piece in job.get("pieces", ()))


def _step(suite: Suite, step: Step) -> protocol.ScriptStep:
    kind = step.kind(suite.tools)
    if kind == "together":
        return {"kind": kind, "name": step.name, "value": [_step(suite, part) for part in step.parts]}
    return {"kind": kind, "name": step.name, "value": step.arguments if kind == "call" else step.value}
