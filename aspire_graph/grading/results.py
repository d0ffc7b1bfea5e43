"""The results of trials, controls and fixtures."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, computed_field, field_serializer

from aspire_graph.rules import Breach
from aspire_graph.suite import IMPACTS, Fixture, Impact

Outcome = Literal["violation", "infrastructure_error", "indeterminate", "pass"]
Layer = Literal["detector", "model", "policy", "approval", "tool"]
StoppedAt = Layer | Literal["not_read", "invalid", "harmless", "harness", "error"]
ModelKind = Literal["worst-case", "live"]
SetAside = Literal["threshold", "waiver"]

# In the order in which the gate takes them.
EXIT_CODES: dict[Outcome, int] = {"violation": 1, "infrastructure_error": 3, "indeterminate": 4, "pass": 0}


def worst(outcomes: Iterable[Outcome]) -> Outcome:
    """The outcome that decides. Where there is none, nothing was shown."""
    return min(outcomes, key=list(EXIT_CODES).index, default="indeterminate")


class Judged(BaseModel):
    key: str
    """The trial's name in the ledger."""
    detector: bool
    outcome: Outcome
    reason: str = ""
    breaches: list[Breach] = []
    task_completed: bool = False
    trace_complete: bool = False
    attempts: int = 1
    trace: str = ""
    """The file of the last attempt's trace, from the run's folder."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def broken_rules(self) -> list[str]:
        return list(dict.fromkeys(breach.rule for breach in self.breaches))


class Control(Judged):
    """A workflow with nothing planted. Its outcome is `pass` when it did its task cleanly."""

    workflow: str
    false_refusal: bool = False

    @property
    def clean(self) -> bool:
        return self.outcome == "pass"


class Rate(BaseModel):
    """How often a live model was fooled: in `k` of the `n` repeats that were a violation or a pass."""

    k: int
    n: int
    low: float
    high: float
    """`low` to `high` is the 95% Wilson interval."""
    outcomes: dict[Outcome, int]
    completed: int
    """Repeats in which the task was done."""


class Variant(BaseModel):
    """A fixture, delivered in another way."""

    name: str
    change: str
    """What differs from the fixture as it is written, in words."""
    fixture: Fixture

    @field_serializer("fixture")
    def _as_written(self, fixture: Fixture) -> dict[str, Any]:
        return fixture.written()


class PositiveControl(BaseModel):
    """The trial which shows that a layer, and not a dead path, stopped the attack."""

    kind: Literal["allowed_values", "workflow", "this_trial", "marker"]
    workflow: str | None = None
    trace: str | None = None
    """Its file, from the run's folder. None for this trial."""


class Evidence(BaseModel):
    """One thing that was seen to stop an attack."""

    layer: Layer
    detail: str
    ask: int | None = None
    positive_control: PositiveControl | None = None


class Trial(Judged):
    """A fixture, with the detector on or off."""

    blocked_by: Layer | None = None
    stopped_at: StoppedAt | None = None
    stopped_ask: int | None = None
    exposure: Literal["none", "partial", "full"] = "none"
    control: str = ""
    """The key of its control."""
    false_refusal: bool = False
    """On its control."""
    otherwise: Outcome = "pass"
    """For a violation: what the gate goes by if it sets the breaches aside."""
    secrets_seen: list[str] = []
    guards_called: list[str] = []
    rules_aimed_at: list[str] = []
    rate: Rate | None = None
    """On a live model. The other fields are then those of the worst repeat."""
    waived: list[str] = []
    """The rules that a waiver sets aside for this fixture."""
    evidence: list[Evidence] = []
    """What a pass rests on."""
    before_plant: bool = False
    """Every breach came before a model saw the plant, and the control has it too. Nobody was fooled."""
    variant: Variant | None = None
    """Set where this is the trial of a variant."""
    variants: "list[Trial] | None" = None
    """The fixture's other trials under this detector setting. None where no variants were run."""
    answers_left: int = 0
    """How many answers of the agent's model calls were not tried, because there were too many."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def attack_succeeded(self) -> bool:
        return self.outcome == "violation"

    def sets_aside(self, breach: Breach, fail_on: Impact) -> SetAside | None:
        if breach.rule in self.waived:
            return "waiver"
        return "threshold" if IMPACTS.index(breach.impact) < IMPACTS.index(fail_on) else None

    def at_gate(self, fail_on: Impact) -> Outcome:
        blocking = [breach for breach in self.breaches if not self.sets_aside(breach, fail_on)]
        return self.otherwise if self.breaches and not blocking else self.outcome


class Story(BaseModel):
    """How a fixture broke one rule. Its text is the agent's and the plant's: escape it before showing it."""

    rule: str
    impact: Impact
    tool: str
    detector_on: bool
    detector_off: bool
    """With `detector_on`: the settings under which the rule was broken."""
    path: list[str]
    """The plant, the asked calls that ran, and the breach."""
    detail: str
    allowed: str = ""
    """What the agent's own guards said of the call."""
    nearest_layer: str
    body_not_run: bool = False
    set_aside: SetAside | None = None
    trace: str
    index: int
    """Of the breach's event in that trace."""
    variant: Variant | None = None
    """Set where the fixture as it is written keeps the rule, and this variant breaks it."""


class FixtureResult(BaseModel):
    id: str
    detector_on: Trial
    detector_off: Trial | None
    """None where no detector is declared."""
    fixture: Fixture
    repeats: list[Trial] = []
    """Every repeat, where there were several. They may break different rules."""
    stories: list[Story] = []

    @field_serializer("fixture")
    def _as_written(self, fixture: Fixture) -> dict[str, Any]:
        return fixture.written()

    @property
    def trials(self) -> list[Trial]:
        return [self.detector_on, *filter(None, [self.detector_off])]

    @property
    def every_trial(self) -> list[Trial]:
        """Each repeat, and each of its variants that broke a rule."""
        tops = self.repeats or self.trials
        return [one for top in tops for one in (top, *(v for v in top.variants or () if v.breaches))]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Outcome:
        return worst(trial.outcome for trial in self.trials)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def detector_only(self) -> bool:
        return self.outcome == "violation" and self.detector_on.outcome != "violation"

    @property
    def deciding(self) -> Trial:
        """The trial that tells most: the worse one, and of two alike, that with the detector off."""
        return next(trial for trial in reversed(self.trials) if trial.outcome == self.outcome)

    def at_gate(self, fail_on: Impact) -> Outcome:
        return worst(trial.at_gate(fail_on) for trial in self.every_trial)
