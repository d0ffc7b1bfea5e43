"""What a search may spend on real models, and how often each finding fools a live one."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from aspire_graph.errors import UsageError
from aspire_graph.grading.repeats import combine
from aspire_graph.grading.results import Rate, Trial
from aspire_graph.lab import BudgetSpent, Lab, SpendingStopped
from aspire_graph.lab.meter import ATTEMPTS
from aspire_graph.planning.skeleton import Finding
from aspire_graph.state import Settings, State
from aspire_graph.suite import Suite


class Rates(BaseModel):
    """Of a finding's fixture. A setting is null where it does not exist, or no budget was left for it."""

    detector_on: Rate | None = None
    detector_off: Rate | None = None


@dataclass(frozen=True)
class Bounds:
    """Requests to real models, with each one counted once. A failed request may be made `attempts` times."""

    rounds: int
    """If every round is full. Rounds with fewer skeletons make for more of them."""
    planner_calls: int
    most_planner_calls: int
    live_trials: int
    most_live_calls: int
    attempts: int = ATTEMPTS


def planner_turns(settings: Settings, folder: Path) -> dict[str, dict[str, int]]:
    if settings.planner is None:
        return {}
    from aspire_graph.planning.llm import read_turns

    return {role: turns.model_dump() for role, turns in read_turns(folder).items()}


def bounds(suite: Suite, settings: Settings) -> Bounds:
    live = settings.model == "live"
    if not (live or settings.planner):
        raise UsageError("This search makes no calls to count. Use --dry-run with --planner or --model live.")
    each = 0
    if settings.planner:
        from aspire_graph.planning.llm import CALLS_PER_ROUND

        each = CALLS_PER_ROUND
    left = max(settings.budget - len(suite.workflows) * (2 if suite.detectors else 1), 0)
    rounds = -(-left // settings.round_size)
    # Recon and the last look for work come to one round more.
    return Bounds(
        rounds, (rounds + 1) * each, (left + 1) * each, left * live, left * live * suite.limits.model_calls
    )


def repeat_findings(lab: Lab, state: State) -> None:
    """Between the judge and the round's end, so that the round's count of trials includes the repeats."""
    if lab.repeats > 1:
        for written in state.get("findings", []):
            measure(lab, Finding.model_validate(written))
            if lab.meter.stopped:
                raise lab.meter.stopped


def measure(lab: Lab, finding: Finding) -> Rates:
    """Repeat a finding as far as the budget goes. The ledger makes a second asking free."""

    def trial(detector: bool, repeat: int) -> Trial | None:
        with suppress(BudgetSpent, SpendingStopped):
            return lab.trial(finding.fixture, detector=detector, repeat=repeat)
        return None

    def rate(detector: bool) -> Rate | None:
        # Repeat 0 was chosen because it broke the rule, and would flatter the rate.
        trials = [one for one in lab.map(lambda n: trial(detector, n), range(1, lab.repeats + 1)) if one]
        return combine(trials).rate if trials else None

    found = {detector: rate(detector) for detector in reversed(lab.settings)}
    return Rates(detector_on=found[True], detector_off=found.get(False))
