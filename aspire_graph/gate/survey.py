"""A look at a suite with nothing planted: what `check` and `rank` report."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from aspire_graph.gate.gaps import assess_fit
from aspire_graph.grading.results import Control, Outcome, worst
from aspire_graph.lab.lab import Lab
from aspire_graph.suite import Suite, SuiteError
from aspire_graph.threats.rule_of_two import Ranking, rank


@dataclass(frozen=True)
class Survey:
    controls: list[Control]
    rankings: list[Ranking]
    warnings: list[str]
    notes: list[str]
    containment: str

    @property
    def outcome(self) -> Outcome:
        return worst(control.outcome for control in self.controls)


def survey(suite: Suite, *, jobs: int = 2) -> Survey:
    """Check the suite against the agent, and run each workflow's control. Nothing is kept."""
    if not suite.workflows:
        cure = "Add one legitimate job, with its `input` and `steps`."
        raise SuiteError(f"{suite.place('workflows')}: there is no workflow, so nothing to do. {cure}")
    with TemporaryDirectory() as out, Lab(suite, out=Path(out), jobs=jobs) as lab:
        inventory = lab.inventory()
        controls = [lab.control(name, detector=True) for name in suite.workflows]
        traces = {control.workflow: lab.trace(control.key) for control in controls}
        fit = assess_fit(suite, list(traces.values()), complete=not suite.fixtures)
        return Survey(
            controls,
            rank(suite, inventory, traces),
            fit.all_warnings(lab.warnings) + fit.gaps,
            lab.notes,
            lab.containment,
        )
