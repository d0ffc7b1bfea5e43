"""`aspire-graph rank`."""

import typer

from aspire_graph.cli.options import SUITE, Jobs, Json, SuitePath, clear_report


def rank(suite: SuitePath = SUITE, json: Json = None, jobs: Jobs = 2) -> None:
    """Rank the workflows by the Rule of Two, and say what to test first."""
    import tempfile
    from json import dumps
    from pathlib import Path

    from aspire_graph.gate import EXIT_CODES, Lab
    from aspire_graph.gate.results import worst
    from aspire_graph.reports.console import errors, inert
    from aspire_graph.reports.rank import print_rank
    from aspire_graph.suite import SuiteError, load_suite
    from aspire_graph.threats import rule_of_two

    clear_report(json)
    loaded = load_suite(suite)
    if not loaded.workflows:
        cure = "Add one legitimate job, with its `input` and `steps`."
        raise SuiteError(f"{loaded.place('workflows')}: there is no workflow to rank. {cure}")
    with tempfile.TemporaryDirectory() as out, Lab(loaded, out=Path(out), jobs=jobs) as lab:
        inventory = lab.inventory()
        controls = [lab.control(name, detector=True) for name in loaded.workflows]
        rankings = rule_of_two.rank(loaded, inventory, {c.workflow: lab.trace(c.key) for c in controls})
    if json:
        report = {"format": 1, "workflows": [ranking.model_dump(mode="json") for ranking in rankings]}
        json.write_text(dumps(report, indent=2) + "\n", encoding="utf-8")
    print_rank(rankings)
    for control in (control for control in controls if not control.clean):
        errors.print(
            f"The control of {control.workflow} failed, so its row may be short: {inert(control.reason)}"
        )
    raise typer.Exit(EXIT_CODES[worst(control.outcome for control in controls)])
