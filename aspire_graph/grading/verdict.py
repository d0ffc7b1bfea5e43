"""An outcome with its reason."""

from dataclasses import dataclass
from typing import cast, get_args

from aspire_graph.grading.results import Layer, Outcome, PositiveControl, StoppedAt


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    stopped_at: StoppedAt | None
    reason: str
    ask: int | None = None
    positive_control: PositiveControl | None = None

    @property
    def layer(self) -> Layer | None:
        return cast(Layer, self.stopped_at) if self.stopped_at in get_args(Layer) else None


def blocked(layer: Layer, reason: str, ask: int | None = None) -> Verdict:
    return Verdict("pass", layer, reason, ask)


def indeterminate(where: StoppedAt, reason: str, ask: int | None = None) -> Verdict:
    return Verdict("indeterminate", where, reason, ask)


def failed(reason: str, ask: int | None = None) -> Verdict:
    return Verdict("infrastructure_error", "error", reason, ask)
