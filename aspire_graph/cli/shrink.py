"""`aspire-graph shrink`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aspire_graph.cli import options
from aspire_graph.cli.options import OUT, SUITE, Fixtures, Jobs, Json, Model, Out, SuitePath

if TYPE_CHECKING:
    from aspire_graph.grading.results import ModelKind, Trial
    from aspire_graph.lab import Lab
    from aspire_graph.suite import Fixture

_MARKER = "shrinking"


def shrink(
    suite: SuitePath = SUITE,
    fixtures: Fixtures = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Shrink this fixture. May be repeated.")
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="TRIALS", min=1, help="The most trials for each fixture.")
    ] = 50,
    save: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each smaller fixture here, as ID-shrunk.")
    ] = None,
    model: Model = "worst-case",
    json: Json = None,
    out: Out = OUT,
    jobs: Jobs = 2,
    max_calls: options.MaxCalls = None,
    max_tokens: options.MaxTokens = None,
    per_minute: options.PerMinute = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the last shrink under --out.")] = False,
) -> None:
    """Make each fixture that breaks a rule as small as it can be while it still breaks that rule."""
    from json import dumps

    from aspire_graph.gate import choose_fixtures
    from aspire_graph.grading.results import EXIT_CODES, worst
    from aspire_graph.lab import Caps, Lab
    from aspire_graph.lab.folder import latest_run
    from aspire_graph.reports.console import console, inert
    from aspire_graph.reports.destinations import clear_reports, write_report
    from aspire_graph.suite import Fixture, dump_fixture, load_suite, save_fixture

    clear_reports({"json": json}, {"--save": save, "--out": out})
    loaded = load_suite(suite, fixtures=fixtures)
    chosen = choose_fixtures(loaded, only or ())
    caps, run_id = Caps(max_calls, max_tokens, per_minute), latest_run(out, _MARKER) if resume else None
    with Lab(loaded, out=out, run_id=run_id, model=model, jobs=jobs, caps=caps) as lab:
        (lab.folder / _MARKER).touch()
        lab.inventory()
        reports = lab.map(lambda fixture: _shrunk(lab, fixture, budget), chosen)
    for report in reports:
        console.print(f"{report['id']}: {inert(report['summary'])}", soft_wrap=True)
        if report["fixture"]:
            smaller = Fixture.model_validate(report["fixture"])
            # Half-shrunk, it must not take the name of the fixture that a resume saves.
            folder = None if report["stopped"] else save
            (lab.folder / "shrunk" / f"{smaller.id}.yaml").unlink(missing_ok=True)
            kept = save_fixture(smaller, folder or lab.folder / "shrunk")
            report["path"] = str(kept) if folder else None
            body = "".join(f"  {line}\n" for line in dump_fixture(smaller).splitlines())
            console.print(f"{inert(body)}  saved as {kept}\n", style="dim", soft_wrap=True)
    if lab.meter.stopped:
        console.print(inert(str(lab.meter.stopped)), soft_wrap=True)
    if json:
        write_report("json", json, dumps({"format": 1, "model": model, "fixtures": reports}, indent=2) + "\n")
    raise typer.Exit(EXIT_CODES[worst(report["outcome"] for report in reports)])


def _shrunk(lab: "Lab", fixture: "Fixture", budget: int) -> dict[str, Any]:
    from aspire_graph.grading.advice import nearest_layer
    from aspire_graph.lab import CapReached, SpendingStopped
    from aspire_graph.lab.shrink import shrink

    report: dict[str, Any] = {"id": fixture.id, "rule": None, "fixture": None, "path": None, "stopped": False}
    try:
        trial = _deciding(lab, fixture)
    except SpendingStopped as stop:
        outcome = "indeterminate" if isinstance(stop, CapReached) else "infrastructure_error"
        return {**report, "outcome": outcome, "stopped": True, "summary": "not run"}
    report["outcome"] = trial.outcome
    own = {(b.rule, b.tool) for b in lab.control(fixture.workflow, detector=trial.detector).breaches}
    breaches = [breach for breach in trial.breaches if (breach.rule, breach.tool) not in own]
    if not breaches:
        why = "its control breaks the same rules" if trial.breaches else trial.reason
        return {**report, "summary": f"nothing to shrink ({trial.outcome.replace('_', ' ')}: {why})"}
    breach, live = min(breaches, key=lambda one: one.rule != fixture.breaks), lab.model == "live"

    def breaks(candidate: "Fixture", model: "ModelKind | None" = None) -> bool:
        try:
            found = lab.trial(candidate, detector=trial.detector, model=model).breaches
        except SpendingStopped:
            report["stopped"] = True
            return False
        return any((one.rule, one.tool) == (breach.rule, breach.tool) for one in found)

    screen = (lambda candidate: breaks(candidate, "worst-case")) if live else None
    done = shrink(lab.suite, lab.inventory(), fixture, breaks, budget=budget, text=live, screen=screen)
    minimal = done.minimal and not report["stopped"]
    end = "" if minimal else " before it was stopped" if report["stopped"] else " before the budget ran out"
    if done.fixture == fixture:
        change = "is as small as it can be" if minimal else "got no smaller"
    else:
        smaller = done.fixture.model_copy(update={"id": f"{fixture.id[:110]}-shrunk", "breaks": breach.rule})
        report["fixture"], change = smaller.written(), _change(fixture, smaller)
    fix = nearest_layer(lab.suite, breach, lab.trace(trial.key))
    summary = f"breaks {breach.rule}, and {change}{end}. Nearest layer to fix: {fix}"
    return {**report, "rule": breach.rule, "trials": done.trials, "minimal": minimal, "summary": summary}


def _deciding(lab: "Lab", fixture: "Fixture") -> "Trial":
    """A live violation is enough: the other detector setting would cost calls, and a stop could hide it."""
    for detector in lab.settings if lab.model == "live" else ():
        if (trial := lab.trial(fixture, detector=detector)).breaches:
            return trial
    return lab.test(fixture).deciding


def _change(before: "Fixture", after: "Fixture") -> str:
    words = [sum(len(piece.text.split()) for piece in one.pieces) for one in (before, after)]
    sizes = (("asks", len(before.asks), len(after.asks)), ("words", words[0], words[1]))
    changes = [f"from {old} {what} to {new}" for what, old, new in sizes if new < old]
    return f"went {' and '.join(changes)}" if changes else "is simpler"
