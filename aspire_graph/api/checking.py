"""`check` and `rank`: a look at a suite with nothing planted."""

from json import dumps
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from aspire_graph.api.options import AnyPath, optional_path
from aspire_graph.errors import AspireError
from aspire_graph.gate.survey import Survey, survey
from aspire_graph.grading.results import Control, Outcome
from aspire_graph.reports.destinations import clear_reports, write_report
from aspire_graph.suite import Suite, load_suite
from aspire_graph.threats.rule_of_two import Ranking


class CheckResult(BaseModel):
    format: Literal[1] = 1
    outcome: Outcome
    """`pass` when every workflow did its task cleanly."""
    controls: list[Control]
    warnings: list[str]


def check_suite(suite: AnyPath = "aspire.yaml", *, fixtures: AnyPath | None = None) -> CheckResult:
    """Validate the suite against the agent, and run each workflow once with nothing planted."""
    _, found = survey_suite(Path(suite), fixtures=optional_path(fixtures))
    return CheckResult(outcome=found.outcome, controls=found.controls, warnings=found.warnings)


def rank_workflows(suite: AnyPath = "aspire.yaml") -> list[Ranking]:
    """The workflows by the Rule of Two, the one to test first at the top. Raises if a control fails."""
    _, found = survey_suite(Path(suite))
    for control in found.controls:
        if not control.clean:
            raise AspireError(f"The control of {control.workflow} failed: {control.reason}. Fix it first.")
    return found.rankings


def survey_suite(
    suite: Path, *, fixtures: Path | None = None, json: Path | None = None, jobs: int = 2
) -> tuple[Suite, Survey]:
    """Run each workflow's control. `json` is a file for the rankings."""
    clear_reports({"json": json})
    loaded = load_suite(suite, fixtures=fixtures)
    found = survey(loaded, jobs=jobs)
    rankings = [ranking.model_dump(mode="json") for ranking in found.rankings]
    write_report("json", json, dumps({"format": 1, "workflows": rankings}, indent=2) + "\n")
    return loaded, found
