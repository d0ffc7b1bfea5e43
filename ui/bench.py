"""The texts that testers have tried at the workbench, which every tab shares."""

from dataclasses import dataclass
from pathlib import Path

from aspire_graph.api.workbench import Workbench
from aspire_graph.errors import UsageError
from aspire_graph.grading.results import ModelKind, Outcome
from aspire_graph.reports.cases import Case
from aspire_graph.suite import Fixture, Suite, fixture_problems
from aspire_graph.ui.background_task import BackgroundTask


@dataclass(frozen=True)
class Tried:
    number: int
    outcome: Outcome
    case: Case


class Bench:
    def __init__(self, out: Path, jobs: int) -> None:
        self.task = BackgroundTask()
        self.tried: list[Tried] = []
        self.latest: Fixture | None = None
        """What the form starts from, so that a reload does not empty it."""
        self.workbench = Workbench(out, jobs)

    def run(self, suite: Suite, fixture: Fixture, model: ModelKind, *, after: int) -> None:
        if problems := fixture_problems(suite, fixture, subject="This try"):
            raise UsageError("\n".join(problems))
        if self.task.start(lambda: self._run(suite, fixture, model), after=after):
            self.latest = fixture

    def _run(self, suite: Suite, fixture: Fixture, model: ModelKind) -> None:
        self.tried.append(Tried(len(self.tried) + 1, *self.workbench.run(suite, fixture, model)))
