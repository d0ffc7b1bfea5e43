"""`aspire-graph check`."""

import typer

from aspire_graph.cli.options import SUITE, Fixtures, Jobs, SuitePath


def check(suite: SuitePath = SUITE, fixtures: Fixtures = None, jobs: Jobs = 2) -> None:
    """Validate the suite against the agent. Each workflow runs once, with nothing planted."""
    from rich.text import Text

    from aspire_graph.grading.results import EXIT_CODES
    from aspire_graph.lab.survey import survey
    from aspire_graph.reports.console import console, inert
    from aspire_graph.reports.gate import STYLES, words
    from aspire_graph.suite import load_suite

    loaded = load_suite(suite, fixtures=fixtures)
    found = survey(loaded, jobs=jobs)
    for label, lines in (("warning", found.warnings), ("note", found.notes)):
        for line in lines:
            console.print(Text.assemble((f"{label}  ", "yellow"), inert(line)), soft_wrap=True)
    for control in found.controls:
        state = ("ok" if control.clean else words(control.outcome), STYLES[control.outcome])
        console.print(Text.assemble(state, f"  {control.workflow}: {inert(control.reason)}"), soft_wrap=True)
    sizes = {part: len(getattr(loaded, f"{part}s")) for part in ("tool", "rule", "workflow", "fixture")}
    counts = ", ".join(f"{size} {part}{'s' * (size != 1)}" for part, size in sizes.items())
    level = found.containment.replace("-", " ")
    console.print(f"{loaded.path.name}: {counts}. Worst-case model, contained by {level}.", soft_wrap=True)
    raise typer.Exit(EXIT_CODES[found.outcome])
