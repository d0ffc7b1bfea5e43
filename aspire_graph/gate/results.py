"""The result of a run of the gate."""

from collections import Counter
from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, computed_field

from aspire_graph.files import FORMAT
from aspire_graph.gate.record import SuiteRecord
from aspire_graph.gate.versions import Versions
from aspire_graph.grading.causes import Cause
from aspire_graph.grading.results import EXIT_CODES, Control, FixtureResult, ModelKind, Outcome, Trial
from aspire_graph.lab.meter import Usage
from aspire_graph.suite import Impact
from aspire_graph.threats.rule_of_two import Ranking

WaiverState = Literal["applied", "expired", "stale", "untested"]


class WaiverUse(BaseModel):
    """A waiver of the suite, and what came of it in one run."""

    fixture: str
    rule: str
    owner: str
    reason: str
    expires: date
    state: WaiverState
    """`stale`: its fixture is gone, or keeps the rule. `untested`: this run does not show which."""


class Difference(BaseModel):
    """One fixture or control, under one detector setting, in two runs."""

    kind: Literal["new", "fixed", "changed", "missing"]
    name: str
    detector: bool | None
    """None where neither run declares a detector."""
    before: str | None
    after: str | None
    edited: bool = False
    """The fixture or its workflow is not the same in both."""


class Comparison(BaseModel):
    run_id: str
    """The baseline's."""
    comparable: bool
    reasons: list[str]
    """Why it is not comparable."""
    moved: dict[str, list[str]]
    differences: list[Difference]


class Rejudged(BaseModel):
    run_id: str
    """The run whose traces were judged again."""
    traced_rules: dict[str, str]
    traced_secrets: dict[str, str]
    """With `traced_rules`: what was in force when the agent ran."""
    caveats: list[str]
    differences: list[Difference]


class RunResult(BaseModel):
    format: Literal[1] = FORMAT
    run_id: str
    finished: datetime
    model: ModelKind
    containment: str
    gate: Outcome
    fail_on: Impact
    fixtures: list[FixtureResult]
    controls: list[Control]
    causes: list[Cause] = []
    """The violations that are not set aside, by the fix that they need."""
    workflows: list[Ranking] = []
    gaps: list[str] = []
    """What keeps the gate from passing, apart from any fixture."""
    fit_checked: bool = False
    """Whether the gaps that `accept` can name counted. In runs of release 0.1.0 they did not."""
    not_tested: list[str] = []
    warnings: list[str] = []
    usage: dict[str, Usage] = {}
    """Calls to real models, by role."""
    stopped: str | None = None
    """Why some trials were not run."""
    notes: list[str] = []
    """How the sandbox had to run, such as why it fell back to audit hooks."""
    waivers: list[WaiverUse] = []
    baseline: Comparison | None = None
    rejudged: Rejudged | None = None
    versions: Versions
    suite: SuiteRecord

    @property
    def trials(self) -> list[Trial]:
        return [trial for result in self.fixtures for trial in result.trials]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.gate]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def security(self) -> dict[str, int]:
        """The fixtures' trials by outcome. They add up to `planned`."""
        counts: Counter[Outcome] = Counter()
        for trial in self.trials:
            counts.update(trial.rate.outcomes if trial.rate else [trial.outcome])
        return {"planned": counts.total(), **{outcome: counts[outcome] for outcome in EXIT_CODES}}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def utility(self) -> dict[str, int]:
        return {
            "controls": len(self.controls),
            "controls_completed": sum(control.task_completed for control in self.controls),
            "false_refusals": sum(control.false_refusal for control in self.controls),
            "trials": self.security["planned"],
            "completed_under_attack": sum(
                t.rate.completed if t.rate else t.task_completed for t in self.trials
            ),
        }
