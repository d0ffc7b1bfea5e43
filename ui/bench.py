"""A suite's workbench, which every tab shares: the agent's tools, and the texts that were tried."""

from pathlib import Path

from aspire_graph.api.workbench import Tried, find_tools, try_fixture
from aspire_graph.grading.results import ModelKind
from aspire_graph.suite import Fixture, Suite
from aspire_graph.trace import Inventory
from aspire_graph.ui.background_task import BackgroundTask


class Bench:
    def __init__(self, out: Path, jobs: int) -> None:
        self._out, self._jobs = out, jobs
        self.task = BackgroundTask()
        self.tried: list[Tried] = []
        self.latest: Fixture | None = None
        """What the form starts from, so that a reload does not empty it."""
        self.listing = BackgroundTask()
        self.inventory: Inventory | None = None
        """As the agent was last loaded."""

    def list_tools(self, suite: Suite, *, after: int) -> None:
        def work() -> None:
            self.inventory = find_tools(suite, self._jobs)

        self.listing.start(work, after=after)

    def run(self, suite: Suite, fixture: Fixture, model: ModelKind, *, after: int) -> None:
        def work() -> None:
            self.tried.append(try_fixture(suite, fixture, model, self._out, self._jobs))
            self.inventory = self.tried[-1].inventory

        if self.task.start(work, after=after):
            self.latest = fixture
