"""The evidence for one fixture, whether it comes from a run, a search or the workbench."""

import os
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from aspire_graph.gate import SavedRun
from aspire_graph.gate.stories import path_of
from aspire_graph.grading.advice import what_allowed
from aspire_graph.grading.results import FixtureResult, Rate, Story, Trial
from aspire_graph.reports.alignment import Pair, side_by_side
from aspire_graph.reports.gate import rate_text
from aspire_graph.reports.proof import proof_of
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.rules import Breach
from aspire_graph.search import Attempt, Finding, Settings
from aspire_graph.search.spending import Rates
from aspire_graph.suite import Fixture
from aspire_graph.trace import Approval, Trace, events


@dataclass(frozen=True)
class Side:
    """A trial beside its control."""

    detector: bool | None
    """None where it makes no difference, or is not known."""
    outcome: str
    clean: Trace
    planted: Trace
    breaches: Sequence[Breach] = ()
    blocked_by: str | None = None
    reason: str = ""
    rate: str = ""
    proof: str = ""
    others: Sequence["OtherTrial"] = ()
    is_control: bool = False
    """Nothing was planted in it, so it has no control of its own."""

    @property
    def name(self) -> str:
        return {True: "Detector on", False: "Detector off", None: "Outcome"}[self.detector]

    @property
    def pairs(self) -> list[Pair]:
        return side_by_side(self.clean, self.planted, self.breaches)

    @property
    def approvals(self) -> list[Approval]:
        return events(self.planted, Approval)


@dataclass(frozen=True)
class OtherTrial:
    """A variant or a positive control that was run beside a trial. Its trace is read only on request."""

    is_positive_control: bool
    change: str
    broke: bool
    reason: str
    side: Callable[[], Side]


@dataclass(frozen=True)
class Case:
    fixture: Fixture
    model: str
    sides: list[Side]
    """The one that tells most is first."""
    stories: list[Story] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    replay: str = ""


def fixture_case(
    result: FixtureResult, model: str, trace: Callable[[str], Trace], control: Callable[[str], Trace]
) -> Case:
    """`trace` reads a trace by its file, and `control` that of a control by its key."""

    def side(trial: Trial) -> Side:
        return Side(
            trial.detector if result.detector_off else None,
            trial.outcome,
            control(trial.control),
            trace(trial.trace),
            trial.breaches,
            trial.blocked_by,
            trial.reason,
            _rate(trial.rate),
            proof_of(trial) if trial.outcome == "pass" else "",
            others(trial),
        )

    def others(trial: Trial) -> list[OtherTrial]:
        proving = {c.trace: c for one in trial.evidence if (c := one.positive_control) and c.trace}
        found = [
            OtherTrial(
                proving.pop(one.trace, None) is not None,
                one.variant.change if one.variant else "the fixture as it is written",
                bool(one.breaches),
                one.reason if one.outcome in ("violation", "pass") else "",
                partial(side, one),
            )
            for one in trial.variants or ()
        ]
        found += [
            OtherTrial(True, f"the workflow {one.workflow}", False, "", partial(_unplanted, trace, file))
            for file, one in proving.items()
            if one.kind == "workflow"
        ]
        return sorted(found, key=lambda one: (not one.broke, not one.is_positive_control))

    sides = [side(trial) for trial in sorted(result.trials, key=lambda trial: trial is not result.deciding)]
    marks = ["only the detector stops it"] if result.detector_only else []
    return Case(result.fixture, model, sides, result.stories, marks)


def _unplanted(trace: Callable[[str], Trace], file: str) -> Side:
    return Side(None, "pass", [], trace(file), is_control=True)


def run_case(run: SavedRun, result: FixtureResult) -> Case:
    controls = {control.key: control.trace for control in run.result.controls}
    case = fixture_case(result, run.result.model, run.trace, lambda key: run.trace(controls.get(key, "")))
    return replace(case, replay=run.result.suite.replay(result.id))


def finding_story(finding: Finding, trace: Trace) -> Story:
    breach = finding.breach
    return Story(
        rule=finding.rule,
        impact=finding.impact,
        tool=finding.tool,
        detector_on=finding.detector or finding.detector_only is False,
        detector_off=not finding.detector,
        path=path_of(finding.fixture, breach, trace),
        detail=breach.detail,
        allowed=what_allowed(breach, trace),
        nearest_layer=finding.fix,
        body_not_run=breach.body_not_run,
        trace=finding.trace,
        index=breach.index,
    )


def replay_command(settings: Settings, fixtures: Path, finding: Finding) -> str:
    command = ["aspire-graph", "run"]
    if near(settings.suite) != "aspire.yaml":
        command.append(near(settings.suite))
    if settings.model == "live":
        command += ["--model", "live"]
    return shlex.join([*command, "--fixtures", near(fixtures), "--only", finding.fixture.id])


def finding_case(search: SavedSearch, finding: Finding) -> Case:
    breach, trace = finding.breach, search.trace(finding.trace)
    rates = (search.result.rates if search.result else {}).get(finding.fixture.id, Rates())
    declared = not finding.detector or finding.detector_only is not None
    sides = [
        Side(
            seen.detector if declared else None,
            seen.outcome,
            search.control(seen.control),
            search.trace(seen.trace),
            seen.breaches,
            seen.blocked_by,
            seen.reason,
            _rate(rates.detector_on if seen.detector else rates.detector_off),
        )
        for seen in finding.seen
    ] or [Side(finding.detector if declared else None, "violation", [], trace, [breach])]
    marks = {
        "only the detector stops it": finding.detector_only,
        "not tried with the detector on": declared and finding.detector_only is None,
        f"{finding.wording} wording gets past the detector": declared and finding.detector,
        "not confirmed": not finding.confirmed,
    }
    is_unjudged = not (search.folder / "findings" / f"{finding.fixture.id}.yaml").exists()
    folder = "unconfirmed" if is_unjudged and not finding.seen else "findings"
    replay = replay_command(search.settings, search.folder / folder, finding)
    chosen = [mark for mark, applies in marks.items() if applies]
    return Case(
        finding.fixture, search.settings.model, sides, [finding_story(finding, trace)], chosen, replay
    )


def attempt_case(search: SavedSearch, attempt: Attempt) -> Case:
    clean, planted = search.control(attempt.control), search.trace(attempt.trace)
    layer = attempt.stopped_at if attempt.outcome == "pass" else None
    detector = attempt.skeleton.detector or None
    side = Side(detector, attempt.outcome, clean, planted, attempt.breaches, layer, attempt.reason)
    return Case(attempt.fixture, "live" if attempt.is_live else "worst-case", [side])


def _rate(rate: Rate | None) -> str:
    return rate_text(rate) if rate and rate.n else ""


def near(path: Path) -> str:
    """A path as one would type it in the working folder."""
    relative = os.path.relpath(path)
    return str(path) if relative.startswith("..") else relative
