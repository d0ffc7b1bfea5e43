"""Compare a run with an earlier one. The comparison is for readers: it never changes the gate."""

from typing import NamedTuple

from aspire_graph.gate.conclusion import failed_controls
from aspire_graph.gate.results import Comparison, Difference, RunResult
from aspire_graph.gate.versions import moved
from aspire_graph.grading.results import Outcome, Rate, worst


class _Key(NamedTuple):
    name: str
    detector: bool
    """False where no detector is declared, so that adding one is compared with the run that has it off."""


class _State(NamedTuple):
    outcome: Outcome
    rules: frozenset[str]
    layers: frozenset[str]
    done: bool
    version: str
    rate: Rate | None = None

    def __str__(self) -> str:
        notes = sorted(self.rules or self.layers)
        if not self.done:
            notes.append("task not done")
        if self.rate:
            notes.append(f"fooled {self.rate.k} of {self.rate.n}")
        return self.outcome.replace("_", " ") + (f" ({', '.join(notes)})" if notes else "")


def compare(before: RunResult, after: RunResult) -> Comparison:
    changed = moved(before.versions, after.versions)
    reasons = []
    if "grader" in changed:
        reasons.append("the grader has changed. Judge the baseline again with `aspire-graph rejudge`")
    if "rules" in changed:
        names = ", ".join(changed["rules"])
        reasons.append(f"rules have changed: {names}. Judge the baseline again with `aspire-graph rejudge`")
    if before.model != after.model:
        reasons.append(f"the baseline used the {before.model} model, and this run the {after.model} model")
    found = differences(before, after)
    return Comparison(
        run_id=before.run_id,
        comparable=not reasons,
        reasons=reasons,
        moved=changed,
        # That a result is gone stays true, whatever else has changed.
        differences=[one for one in found if not reasons or one.kind == "missing"],
    )


def differences(before: RunResult, after: RunResult) -> list[Difference]:
    """Detector on and off apart, so that a better detector cannot hide a worse policy."""
    old, new = _states(before), _states(after)
    detectors = bool(before.versions.detectors or after.versions.detectors)
    found = []
    for key in {**new, **old}:
        was, now = old.get(key), new.get(key)
        edited = bool(was and now and was.version != now.version)
        if now is None:
            kind = "missing"
        elif was is None or now.rules - was.rules:
            kind = "new"
        elif was.outcome != "pass" and now.outcome == "pass" and not edited:
            kind = "fixed"
        elif _differ(was, now):
            kind = "changed"
        else:
            continue
        fields = {"before": was and str(was), "after": now and str(now), "edited": edited}
        detector = key.detector if detectors else None
        found.append(
            Difference.model_validate({"kind": kind, "name": key.name, "detector": detector, **fields})
        )
    return sorted(found, key=lambda one: ["new", "missing", "changed", "fixed"].index(one.kind))


def _differ(was: _State, now: _State) -> bool:
    apart = was.rate and now.rate and (was.rate.high < now.rate.low or now.rate.high < was.rate.low)
    return bool(apart) or was[:4] != now[:4]


def _states(result: RunResult) -> dict[_Key, _State]:
    states, declared, versions = {}, bool(result.versions.detectors), result.versions
    for fixture in result.fixtures:
        version = versions.fixtures.get(fixture.id, "") + versions.workflows.get(fixture.fixture.workflow, "")
        for trial in fixture.trials:
            repeats = [one for one in fixture.every_trial if one.detector == trial.detector]
            states[_Key(fixture.id, declared and trial.detector)] = _State(
                trial.outcome,
                frozenset(rule for one in repeats for rule in one.broken_rules),
                frozenset(one.blocked_by for one in repeats if one.blocked_by),
                any(one.task_completed for one in repeats),
                version,
                trial.rate,
            )
    failed = failed_controls(result.controls)
    for plan in dict.fromkeys((control.workflow, control.detector) for control in result.controls):
        own = [control for control in failed if (control.workflow, control.detector) == plan]
        states[_Key(f"control of {plan[0]}", declared and plan[1])] = _State(
            worst(["pass", *(control.outcome for control in own)]),
            frozenset(rule for control in own for rule in control.broken_rules),
            frozenset(),
            not own or any(control.task_completed for control in own),
            versions.workflows.get(plan[0], ""),
        )
    return states
