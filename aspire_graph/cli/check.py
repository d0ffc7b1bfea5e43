"""`aspire-graph check`."""

import tempfile
from pathlib import Path

import typer

from aspire_graph.cli.options import SUITE, Fixtures, SuitePath


def check(suite: SuitePath = SUITE, fixtures: Fixtures = None) -> None:
    """Validate the suite against the agent, and run each workflow once with nothing planted."""
    from rich.text import Text

    from aspire_graph.gate import EXIT_CODES, Lab
    from aspire_graph.gate.results import worst
    from aspire_graph.reports.console import console, inert
    from aspire_graph.reports.gate import STYLES, words
    from aspire_graph.suite import SuiteError, load_suite

    loaded = load_suite(suite, fixtures=fixtures)
    if not loaded.workflows:
        cure = "Add one legitimate job, with its `input` and `steps`."
        raise SuiteError(f"{loaded.place('workflows')}: there is no workflow, so nothing to do. {cure}")
    with tempfile.TemporaryDirectory() as out, Lab(loaded, out=Path(out)) as lab:
        lab.inventory()
        controls = [lab.control(name, detector=True) for name in loaded.workflows]
        level = lab.containment.replace("-", " ")
    for warning in lab.warnings:
        console.print(Text.assemble(("warning  ", "yellow"), inert(warning)), soft_wrap=True)
    for control in controls:
        state = ("ok" if control.clean else words(control.outcome), STYLES[control.outcome])
        console.print(Text.assemble(state, f"  {control.workflow}: {inert(control.reason)}"), soft_wrap=True)
    parts = ("tools", "rules", "workflows", "fixtures")
    counts = ", ".join(
        f"{(n := len(getattr(loaded, part)))} {part[: -1 if n == 1 else None]}" for part in parts
    )
    console.print(f"{loaded.path}: {counts}. Worst-case model, contained by {level}.", soft_wrap=True)
    raise typer.Exit(EXIT_CODES[worst(control.outcome for control in controls)])
