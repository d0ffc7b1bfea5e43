"""The planner that asks a model."""

from aspire_graph.gate import Lab
from aspire_graph.nodes.planner import Planner
from aspire_graph.planner.client import Client

CALLS_PER_ROUND = 5
"""The most model calls that a round can make, without retries."""


class ModelPlanner(Planner):
    def __init__(self, model: str, lab: Lab) -> None:
        self._client, self._lab = Client(model), lab
