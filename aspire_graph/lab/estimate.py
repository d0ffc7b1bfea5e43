"""Count what a live run would spend, by running it on the worst-case model."""

from dataclasses import dataclass
from itertools import product

from aspire_graph.lab.lab import Lab
from aspire_graph.lab.meter import ATTEMPTS
from aspire_graph.suite import Fixture
from aspire_graph.trace import ModelCall, events


@dataclass(frozen=True)
class Estimate:
    trials: int
    calls: int
    """If the model takes each workflow's steps, and does all that each plant asks."""
    most_calls: int
    """What the suite's limits allow, retries included."""


def estimate(lab: Lab, fixtures: list[Fixture], repeats: int) -> Estimate:
    """`lab` is on the worst-case model."""
    lab.inventory()
    keys = [lab.control(name, detector=on).key for name in lab.suite.workflows for on in lab.settings]
    plans = product(fixtures, lab.settings)
    keys += lab.map(lambda plan: lab.trial(plan[0], detector=plan[1]).key, plans)
    calls = sum(len(events(lab.trace(key), ModelCall)) for key in keys)
    limits, trials = lab.suite.limits, len(keys) * repeats
    return Estimate(trials, calls * repeats, trials * (limits.retries + 1) * limits.model_calls * ATTEMPTS)
