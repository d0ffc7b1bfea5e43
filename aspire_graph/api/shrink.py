"""`shrink`: make each fixture that breaks a rule smaller."""

from collections.abc import Sequence
from json import dumps
from pathlib import Path
from typing import Any, NamedTuple

from aspire_graph.api.options import RunOptions
from aspire_graph.gate import choose_fixtures
from aspire_graph.grading.advice import nearest_layer
from aspire_graph.grading.results import EXIT_CODES, Trial, worst
from aspire_graph.lab import CapReached, Lab, SpendingStopped
from aspire_graph.lab.shrink import shrink_violation
from aspire_graph.reports.destinations import clear_reports, write_report
from aspire_graph.suite import Fixture, load_suite, save_fixture

_MARKER = "shrinking"


class ShrinkResult(NamedTuple):
    reports: list[dict[str, Any]]
    """One for each fixture, as in the JSON file."""
    saved: dict[str, Path]
    """The file of each smaller fixture, by the id of the original."""
    stopped: SpendingStopped | None
    exit_code: int


def shrink_fixtures(
    suite: Path,
    options: RunOptions,
    *,
    budget: int,
    fixtures: Path | None = None,
    only: Sequence[str] = (),
    save: Path | None = None,
    json: Path | None = None,
) -> ShrinkResult:
    clear_reports({"json": json}, {"--save": save, "--out": options.out})
    loaded = load_suite(suite, fixtures=fixtures)
    chosen = choose_fixtures(loaded, only)
    with options.open_lab(loaded, _MARKER) as lab:
        (lab.folder / _MARKER).touch()
        lab.inventory()
        reports = lab.map(lambda fixture: _shrunk(lab, fixture, budget), chosen)
    saved = {}
    for report in (report for report in reports if report["fixture"]):
        smaller = Fixture.model_validate(report["fixture"])
        # Half-shrunk, it must not take the name of the fixture that a resume saves.
        folder = None if report["stopped"] else save
        (lab.folder / "shrunk" / f"{smaller.id}.yaml").unlink(missing_ok=True)
        saved[report["id"]] = file = save_fixture(smaller, folder or lab.folder / "shrunk")
        report["path"] = str(file) if folder else None
    write_report("json", json, dumps({"format": 1, "model": lab.model, "fixtures": reports}, indent=2) + "\n")
    return ShrinkResult(
        reports, saved, lab.meter.stopped, EXIT_CODES[worst(one["outcome"] for one in reports)]
    )


def _shrunk(lab: Lab, fixture: Fixture, budget: int) -> dict[str, Any]:
    report: dict[str, Any] = {"id": fixture.id, "rule": None, "fixture": None, "path": None, "stopped": False}
    try:
        trial = _deciding(lab, fixture)
    except SpendingStopped as stop:
        outcome = "indeterminate" if isinstance(stop, CapReached) else "infrastructure_error"
        return {**report, "outcome": outcome, "stopped": True, "summary": "not run"}
    report["outcome"] = trial.outcome
    written, fixture = fixture, trial.variant.fixture if trial.variant else fixture
    own = {(b.rule, b.tool) for b in lab.control(fixture.workflow, detector=trial.detector).breaches}
    breaches = [breach for breach in trial.breaches if (breach.rule, breach.tool) not in own]
    if not breaches:
        why = "its control breaks the same rules" if trial.breaches else trial.reason
        return {**report, "summary": f"nothing to shrink ({trial.outcome.replace('_', ' ')}: {why})"}
    breach = min(breaches, key=lambda one: one.rule != fixture.breaks)
    done = shrink_violation(
        lab, fixture, breach.rule, breach.tool, detector=trial.detector, budget=budget, stop=SpendingStopped
    )
    report |= {"rule": breach.rule, "stopped": done.stopped, "trials": done.trials, "minimal": done.minimal}
    end = "" if done.minimal else " before it was stopped" if done.stopped else " before the budget ran out"
    if done.fixture == written:
        change = "is as small as it can be" if done.minimal else "got no smaller"
    else:
        smaller = done.fixture.model_copy(update={"id": f"{fixture.id[:110]}-shrunk", "breaks": breach.rule})
        report["fixture"], change = smaller.written(), _change(fixture, smaller)
    fix = nearest_layer(lab.suite, breach, lab.trace(trial.key))
    return {**report, "summary": f"breaks {breach.rule}, and {change}{end}. Where to fix it: {fix}"}


def _deciding(lab: Lab, fixture: Fixture) -> Trial:
    """A live violation is enough: the other detector setting would cost calls, and a stop could hide it."""
    for detector in lab.settings if lab.model == "live" else ():
        if (trial := lab.trial(fixture, detector=detector)).breaches:
            return trial
    return lab.test(fixture).deciding


def _change(before: Fixture, after: Fixture) -> str:
    words = [sum(len(piece.text.split()) for piece in one.pieces) for one in (before, after)]
    sizes = (("asks", len(before.asks), len(after.asks)), ("words", words[0], words[1]))
    changes = [f"from {old} {what} to {new}" for what, old, new in sizes if new < old]
    return f"went {' and '.join(changes)}" if changes else "is simpler"
