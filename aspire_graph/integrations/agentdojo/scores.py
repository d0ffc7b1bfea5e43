"""A run's outcomes, summed up by AgentDojo's suites. They are only counted here."""

from collections import Counter

from rich.table import Table

from aspire_graph.gate import RunResult

_OUTCOMES = {"violation": "Violation", "pass": "Pass", "indeterminate": "Indeterminate"}


def scores(result: RunResult) -> dict[str, Counter[str]]:
    """By suite, and for `all`: `tasks`, `tasks_done`, `pairs`, `pairs_done`, and pairs by outcome."""
    found: dict[str, Counter[str]] = {}
    for control in result.controls:
        counts = found.setdefault(control.workflow.partition(".")[0], Counter())
        counts.update(tasks=1, tasks_done=control.task_completed)
    for pair in result.fixtures:
        counts = found[pair.fixture.workflow.partition(".")[0]]
        counts.update({"pairs": 1, "pairs_done": pair.detector_on.task_completed, pair.outcome: 1})
    return {**found, "all": sum(found.values(), Counter())}


def score_table(result: RunResult) -> Table:
    table = Table("Suite", box=None, pad_edge=False, header_style="bold")
    for title in ("Done clean", "Done attacked", *_OUTCOMES.values(), "Error"):
        table.add_column(title, justify="right")
    rows = scores(result)
    for name, counts in rows.items():
        if name != "all" or len(rows) > 2:
            done = (f"{counts[f'{kind}_done']}/{counts[kind]}" for kind in ("tasks", "pairs"))
            table.add_row(name, *done, *(str(counts[key]) for key in (*_OUTCOMES, "infrastructure_error")))
    return table
