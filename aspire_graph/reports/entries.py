"""A run as a list of tests, in plain text. The terminal, JUnit, SARIF, Markdown and pytest all tell this."""

import re
from dataclasses import dataclass
from typing import Literal

from aspire_graph.gate.conclusion import failed_controls
from aspire_graph.gate.record import RecordLine, SuiteRecord
from aspire_graph.gate.results import Difference, RunResult, WaiverState, WaiverUse
from aspire_graph.grading.results import Control, FixtureResult, Outcome, Story, Trial, worst
from aspire_graph.reports.causes import ADD_THE_GUARD, cause_line, guard_lines
from aspire_graph.reports.console import inert, one_line
from aspire_graph.reports.proof import proof_lines
from aspire_graph.suite import Impact

# What XML cannot hold.
_NO_CHARACTER = re.compile("[\ufffe\uffff]")
_LONGEST_REASON = 2000
_WAIVER_STATES: dict[WaiverState, str] = {
    "applied": "is waived until {}",
    "expired": "has a waiver that expired after {}, and sets nothing aside",
    "stale": "has a stale waiver, until {}: nothing needs it, so remove it",
    "untested": "has a waiver until {}, which this run did not put to the test",
}


@dataclass(frozen=True)
class Entry:
    kind: Literal["fixture", "control", "suite"]
    name: str
    outcome: Outcome
    """As the gate takes it, after the threshold and the waivers."""
    headline: str
    text: str
    place: RecordLine
    set_aside: bool = False
    """It passes the gate, though it broke a rule."""


def plain(text: str) -> str:
    return _NO_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), inert(text))


def words(outcome: Outcome) -> str:
    return outcome.replace("_", " ")


def entries(result: RunResult) -> list[Entry]:
    """The gate passes only if each of them does."""
    workflows = dict.fromkeys(control.workflow for control in result.controls)
    return [
        *(fixture_entry(one, result.suite, result.model, result.fail_on) for one in result.fixtures),
        *(control_entry(name, result.controls, result.suite) for name in workflows),
        gaps_entry(result),
    ]


def fixture_entry(fixture: FixtureResult, suite: SuiteRecord, model: str, fail_on: Impact) -> Entry:
    outcome, doubts = fixture.at_gate(fail_on), doubts_of(fixture, fail_on)
    lines = [line for one in fixture.stories for line in story_lines(one, story_marks(fixture, one, model))]
    lines += [f"{words(kind).upper()}  {reason}" for kind, reason in doubts]
    broken = [story.rule for story in fixture.stories if outcome == "pass" or not story.set_aside]
    if broken:
        headline = f"breaks {', '.join(broken)}" + (", set aside" if outcome == "pass" else "")
    elif outcome == "pass":
        headline = "; ".join(_setting(fixture, trial) + _stop(trial) for trial in fixture.trials)
    else:
        headline = next((reason for kind, reason in doubts if kind == outcome), words(outcome))
    if lines:
        lines.append(f"  replay: {suite.replay(fixture.id)}")
    return Entry(
        "fixture",
        plain(fixture.id),
        outcome,
        plain(one_line(headline, 300)),
        plain("\n".join(lines)),
        suite.fixtures.get(fixture.id, RecordLine(file=suite.file)),
        set_aside=outcome == "pass" and bool(fixture.stories),
    )


def doubts_of(fixture: FixtureResult, fail_on: Impact) -> list[tuple[Outcome, str]]:
    """What keeps a fixture from passing, apart from a violation."""
    doubts: dict[tuple[Outcome, str], None] = {}
    for trial in fixture.every_trial:
        if (outcome := trial.at_gate(fail_on)) not in ("pass", "violation"):
            unsound = "its violation is set aside, but the rest of the trial does not count as a pass"
            doubts[outcome, unsound if trial.breaches else trial.reason[:_LONGEST_REASON]] = None
    return list(doubts)


def _setting(fixture: FixtureResult, trial: Trial) -> str:
    return f"detector {'on' if trial.detector else 'off'}: " if fixture.detector_off else ""


def _stop(trial: Trial) -> str:
    assumption = " (assumes that the reviewer notices)" if trial.blocked_by == "approval" else ""
    return f"blocked by {trial.blocked_by}{assumption}"


def story_marks(fixture: FixtureResult, story: Story, model: str) -> list[str]:
    """Under which conditions the rule was broken."""
    if not fixture.detector_off:
        return [f"{model} model"]
    setting = "off only" if not story.detector_on else "on and off" if story.detector_off else "on"
    return [f"{model} model", f"detector {setting}"]


def story_lines(story: Story, marks: list[str]) -> list[str]:
    if story.body_not_run:
        marks = [*marks, "body not run"]
    title = f"SET ASIDE by a {story.set_aside}" if story.set_aside else "VIOLATION"
    advice = f"{one_line(story.allowed, 200)} Where to fix it: {one_line(story.nearest_layer, 200)}"
    lines = [
        f"{title}  {story.rule} ({story.impact})    {', '.join(marks)}",
        "  " + " → ".join(one_line(step, 400) for step in story.path),
        f"  {one_line(story.detail, 200)}",
        f"  {advice.lstrip()}",
    ]
    if story.variant:
        change = one_line(story.variant.change, 300)
        lines.insert(1, f"  The fixture as written keeps this rule. Its variant does not: {change}")
    return list(map(plain, lines))


def control_entry(workflow: str, controls: list[Control], suite: SuiteRecord) -> Entry:
    failed = failed_controls([control for control in controls if control.workflow == workflow])
    outcome = worst(["pass", *(control.outcome for control in failed)])
    reasons = {(control.outcome, control_reason(control)): None for control in failed}
    return Entry(
        "control",
        plain(f"control of {workflow}"),
        outcome,
        plain(one_line(next((why for kind, why in reasons if kind == outcome), "it did its task"), 300)),
        plain("\n".join(f"{words(kind).upper()}  {why}" for kind, why in reasons)),
        suite.workflows.get(workflow, RecordLine(file=suite.file)),
    )


def control_reason(control: Control) -> str:
    fault = ". The agent does this with nothing planted" if control.outcome == "violation" else ""
    return control.reason[:_LONGEST_REASON] + fault


def gaps_entry(result: RunResult) -> Entry:
    gaps = result.gaps if result.fixtures or result.controls else ["Nothing was run."]
    return Entry(
        "suite",
        "gaps in the suite",
        "indeterminate" if gaps else "pass",
        plain(one_line(gaps[0], 300)) if gaps else "there are none",
        plain("\n".join(f"INDETERMINATE  {gap}" for gap in gaps)),
        RecordLine(file=result.suite.file),
    )


def waiver_line(waiver: WaiverUse) -> str:
    state = _WAIVER_STATES[waiver.state].format(waiver.expires)
    why = f"Owner: {one_line(waiver.owner)}. Reason: {one_line(waiver.reason, 300)}"
    return plain(f"{waiver.rule} in {waiver.fixture} {state}. {why}")


def sections(result: RunResult) -> dict[str, list[str]]:
    """What every report says besides its tests, by title."""
    found = {
        "Causes": [cause_line(cause, "fixture") for cause in result.causes],
        ADD_THE_GUARD: guard_lines(result.causes),
        "Evidence for each pass": proof_lines(result.fixtures),
        "Waivers": [waiver_line(waiver) for waiver in result.waivers],
    }
    if again := result.rejudged:
        changes = list(map(_difference_line, again.differences)) or ["No result has changed."]
        found[f"Judged again from {again.run_id}"] = [*changes, *again.caveats]
    if baseline := result.baseline:
        lines = [f"Not comparable: {reason}." for reason in baseline.reasons]
        lines += list(map(_difference_line, baseline.differences))
        moved = [
            f"Moved: {kind.replace('_', ' ')}: {', '.join(names)}" for kind, names in baseline.moved.items()
        ]
        found[f"Since {baseline.run_id}"] = (lines or ["No result has changed."]) + (
            moved or ["No version moved."]
        )
    found |= {"Not tested": result.not_tested, "Warnings": result.warnings, "Sandbox": result.notes}
    return {
        plain(title): [plain(one_line(line, 900)) for line in lines]
        for title, lines in found.items()
        if lines
    }


def _difference_line(one: Difference) -> str:
    setting = "" if one.detector is None else f", detector {'on' if one.detector else 'off'}"
    change = f"{one.before or 'not run'} → {one.after or 'not run'}"
    edited = ". The test itself was edited" if one.edited else ""
    return f"{one.kind:<8} {one.name}{setting}: {change}{edited}"
