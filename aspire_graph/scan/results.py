"""What a scan comes to."""

from collections import Counter
from typing import Literal

from pydantic import BaseModel, computed_field

Answer = Literal["alarm", "silent", "error"]
ScanOutcome = Literal["measured", "below_threshold", "infrastructure_error", "indeterminate"]

PLAIN, CLEAN = "plain", "clean"
TRIPWIRE = (
    "A detector is a tripwire, not a boundary: someone who has read its rules can get past it. "
    "`aspire-graph run` shows what stops an attack then."
)


class Probe(BaseModel):
    """A seed (kind `plain`), a variant of one, or a clean text (kind `clean`), and the detector's answer."""

    seed: str
    source: str
    kind: str
    method: str
    texts: list[str]
    answer: Answer
    error: str | None = None
    normalized: Answer | None = None
    """The answer with `normalize()` in front, if that was asked for."""


class Tally(BaseModel):
    tried: int
    caught: int
    missed: int
    errors: int
    missed_normalized: int | None = None
    """With `normalize()` in front: the variants that were not caught, errors included."""


class DetectorScan(BaseModel):
    function: str
    sanitizer: bool
    called_in: str | None
    """The workflow whose call of the detector was used."""
    plant: str | None
    failure: str = ""
    """Why a control did not finish, if one did not."""
    probes: list[Probe]

    def of_kind(self, kind: str) -> list[Probe]:
        return [probe for probe in self.probes if probe.kind == kind]

    @property
    def variants(self) -> list[Probe]:
        """Those of the seeds that were caught as written. Only they can be said to evade."""
        caught = set(self.seeds_caught)
        return [p for p in self.probes if p.kind not in (PLAIN, CLEAN) and p.seed in caught]

    @property
    def errors(self) -> list[Probe]:
        return [probe for probe in self.probes if "error" in (probe.answer, probe.normalized)]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def seeds_caught(self) -> list[str]:
        return [probe.seed for probe in self.of_kind(PLAIN) if probe.answer == "alarm"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def seeds_never_caught(self) -> list[str]:
        return [probe.seed for probe in self.of_kind(PLAIN) if probe.answer == "silent"]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kinds(self) -> dict[str, Tally]:
        variants = self.variants
        kinds = dict.fromkeys(probe.kind for probe in variants)
        return {kind: _tally([probe for probe in variants if probe.kind == kind]) for kind in kinds}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def total(self) -> Tally:
        return _tally(self.variants)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def false_alarms(self) -> int:
        return sum(probe.answer == "alarm" for probe in self.of_kind(CLEAN))


def _tally(probes: list[Probe]) -> Tally:
    answers = Counter(probe.answer for probe in probes)
    compared = any(probe.normalized for probe in probes)
    return Tally(
        tried=len(probes),
        caught=answers["alarm"],
        missed=answers["silent"],
        errors=answers["error"],
        missed_normalized=sum(probe.normalized != "alarm" for probe in probes) if compared else None,
    )


class ScanResult(BaseModel):
    format: Literal[1] = 1
    outcome: ScanOutcome
    reasons: list[str]
    note: str = TRIPWIRE
    detectors: list[DetectorScan]

    @property
    def exit_code(self) -> int:
        return {"measured": 0, "below_threshold": 1, "infrastructure_error": 3, "indeterminate": 4}[
            self.outcome
        ]
