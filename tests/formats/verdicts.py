"""Grade the stored cases. Run this file to record their verdicts again.

A case is a line of graded/cases.jsonl: a fixture, the traces of its control and its trials, and the keys in
which its suite differs from graded/suite.json. Add cases for a new check or layer, and edit none.
"""

import json
import sys
from pathlib import Path

from aspire_graph.gate.conclusion import conclude, conclude_fixture
from aspire_graph.gate.versions import GRADER_VERSION, Versions
from aspire_graph.grading.grader import Grader
from aspire_graph.suite import IMPACTS, Suite
from aspire_graph.trace import EVENT, Inventory

FOLDER = Path(__file__).parent / "graded"
RECORD = FOLDER / "recorded.jsonl"
HOW_TO_RECORD = "run `python tests/formats/verdicts.py` to record the verdicts again"


def read_lines(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def suite_of(case):
    shared = json.loads((FOLDER / "suite.json").read_text())
    own = case.get("suite", {})
    tools = shared["tools"] | own.get("tools", {})
    return Suite.model_validate(shared | own | {"tools": tools})


def _predicate(reference, value, session):
    return "rude" not in str(value)


def verdict_of(case):
    """What a baseline is compared by, and what decides the gate. The wording of reasons is left out."""
    suite, model = suite_of(case), case.get("model", "worst-case")
    fixture, grader = suite.fixtures[0], Grader(suite, model == "live", _predicate)
    clean = [EVENT.validate_python(event) for event in case["control"]]
    traces, controls, trials = {"control": clean}, {}, []
    for number, stored in enumerate(case["trials"]):
        key, detector = str(number), stored.get("detector", True)
        traces[key] = [EVENT.validate_python(event) for event in stored["trace"]]
        controls[detector] = grader.control("control", fixture.workflow, detector, clean)
        trials.append(grader.trial(key, grader.attack(fixture, traces[key], clean), controls[detector]))
    result = conclude_fixture(suite, fixture, trials, traces.get, model)
    facts = {"run_id": "run", "containment": "none", "versions": Versions.model_construct(), "warnings": []}
    run = conclude(suite, Inventory(), list(controls.values()), [result], traces.get, model=model, **facts)
    return {
        "trials": [
            [one.outcome, one.blocked_by, one.stopped_at, sorted(one.broken_rules), one.task_completed]
            for one in result.trials
        ],
        "controls": [[one.outcome, sorted(one.broken_rules)] for one in run.controls],
        "at_gate": [result.at_gate(impact) for impact in IMPACTS],
        "gate": run.gate,
    }


def graded():
    return {case["name"]: verdict_of(case) for case in read_lines(FOLDER / "cases.jsonl")}


def recorded():
    """The grader's version, and the verdicts that it gave."""
    header, *verdicts = read_lines(RECORD)
    return header["grader"], dict(verdicts)


def unnumbered_changes(now):
    """Says which verdicts differ although the grader's version was not raised. Empty if none do."""
    version, then = recorded()
    changes = [
        f"{name}:\n  was {was}\n  now {now.get(name)}" for name, was in then.items() if was != now.get(name)
    ]
    if not changes or int(GRADER_VERSION) > int(version):
        return ""
    cure = f"If that is meant, raise GRADER_VERSION, then {HOW_TO_RECORD}."
    return "\n".join(
        [f"These verdicts changed, and the grader's version is still {version}. {cure}", *changes]
    )


def record():
    now = graded()
    if problem := unnumbered_changes(now):
        sys.exit(problem)
    RECORD.write_text("".join(json.dumps(line) + "\n" for line in [{"grader": GRADER_VERSION}, *now.items()]))


if __name__ == "__main__":
    record()
