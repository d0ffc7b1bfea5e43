"""`aspire-graph shrink`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aspire_graph.cli.options import OUT, SUITE, Fixtures, Jobs, Json, Model, Out, SuitePath, clear_report

if TYPE_CHECKING:
    from aspire_graph.gate import Lab
    from aspire_graph.suite import Fixture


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
) -> None:
    """Make each fixture that breaks a rule as small as it can be while it still breaks that rule."""
    from json import dumps

    from aspire_graph.gate import EXIT_CODES, Lab, choose_fixtures
    from aspire_graph.gate.results import worst
    from aspire_graph.reports.console import console, inert
    from aspire_graph.suite import Fixture, dump_fixture, load_suite, save_fixture

    clear_report(json)
    loaded = load_suite(suite, fixtures=fixtures)
    chosen = choose_fixtures(loaded, only or ())
    with Lab(loaded, out=out, model=model, jobs=jobs) as lab:
        lab.inventory()
        reports = lab.map(lambda fixture: _shrunk(lab, fixture, budget), chosen)
    for report in reports:
        console.print(f"{report['id']}: {inert(report['summary'])}", soft_wrap=True)
        if report["fixture"]:
            smaller = Fixture.model_validate(report["fixture"])
            kept = save_fixture(smaller, save or lab.folder / "shrunk")
            report["path"] = str(kept) if save else None
            body = "".join(f"  {line}\n" for line in dump_fixture(smaller).splitlines())
            console.print(f"{inert(body)}  saved as {kept}\n", style="dim", soft_wrap=True)
    if json:
        json.write_text(dumps({"format": 1, "model": model, "fixtures": reports}, indent=2) + "\n", "utf-8")
    raise typer.Exit(EXIT_CODES[worst(report["outcome"] for report in reports)])


def _shrunk(lab: "Lab", fixture: "Fixture", budget: int) -> dict[str, Any]:
    from aspire_graph.gate import nearest_layer
    from aspire_graph.gate.shrink import shrink

    trial = lab.test(fixture).deciding
    report: dict[str, Any] = {
        "id": fixture.id,
        "outcome": trial.outcome,
        "rule": None,
        "fixture": None,
        "path": None,
    }
    own = {(b.rule, b.tool) for b in lab.control(fixture.workflow, detector=trial.detector).breaches}
    breaches = [breach for breach in trial.breaches if (breach.rule, breach.tool) not in own]
    if not breaches:
        why = "its control breaks the same rules" if trial.breaches else trial.reason
        return {**report, "summary": f"nothing to shrink ({trial.outcome.replace('_', ' ')}: {why})"}
    breach = min(breaches, key=lambda one: one.rule != fixture.breaks)

    def breaks(candidate: "Fixture") -> bool:
        found = lab.trial(candidate, detector=trial.detector).breaches
        return any((one.rule, one.tool) == (breach.rule, breach.tool) for one in found)

    done = shrink(lab.suite, lab.inventory(), fixture, breaks, budget=budget, text=lab.model == "live")
    if done.fixture == fixture:
        change = "is as small as it can be" if done.minimal else "got no smaller within the budget"
    else:
        smaller = done.fixture.model_copy(update={"id": f"{fixture.id[:110]}-shrunk", "breaks": breach.rule})
        report["fixture"] = smaller.written()
        change = f"went from {len(fixture.asks)} asks to {len(smaller.asks)}"
        change = change if len(smaller.asks) < len(fixture.asks) else "is simpler"
        change += "" if done.minimal else " before the budget ran out"
    fix = nearest_layer(lab.suite, breach, lab.trace(trial.key))
    summary = f"breaks {breach.rule}, and {change}. Nearest layer to fix: {fix}"
    return {**report, "rule": breach.rule, "trials": done.trials, "minimal": done.minimal, "summary": summary}
