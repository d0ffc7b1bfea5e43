"""A run on the terminal."""

from collections.abc import Callable

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from aspire_graph.gate import Outcome, RunResult, Trial
from aspire_graph.gate.conclusion import failed_controls
from aspire_graph.gate.meter import Usage
from aspire_graph.gate.results import Rate
from aspire_graph.reports.console import console, inert, one_line
from aspire_graph.reports.story import finding_story
from aspire_graph.suite import Suite
from aspire_graph.trace import Trace

STYLES: dict[Outcome, str] = {
    "violation": "bold red",
    "infrastructure_error": "bold magenta",
    "indeterminate": "bold yellow",
    "pass": "green",
}
MEANINGS: dict[Outcome, str] = {
    "violation": "a rule was broken",
    "infrastructure_error": "something failed, so nothing is shown to be blocked",
    "indeterminate": "there is not enough evidence to pass",
    "pass": "these known attacks fail, which is not to say that the agent is safe",
}


def words(outcome: Outcome) -> str:
    return outcome.replace("_", " ")


def print_run(suite: Suite, result: RunResult, trace_of: Callable[[str], Trace], *, replay: str = "") -> None:
    console.print(fixture_table(result))
    for fixture in result.fixtures:
        if fixture.outcome == "violation":
            trace = trace_of(fixture.deciding.key)
            story = finding_story(suite, fixture.fixture, fixture, trace, model=result.model, replay=replay)
            console.print(Text("\n") + story, soft_wrap=True)
    for outcome, title, reason in _problems(result):
        console.print(Text.assemble("\n", (words(outcome).upper(), STYLES[outcome]), f"  {title}"))
        console.print(Padding(inert(reason), (0, 0, 0, 2), expand=False))
    for title, lines in (("Not tested", result.not_tested), ("Warnings", result.warnings)):
        if lines:
            console.print(f"\n{title}", style="bold")
            for line in lines:
                console.print(Padding(one_line(line, 600), (0, 0, 0, 2), expand=False))
    console.print()
    console.print(summary(result), soft_wrap=True)


def fixture_table(result: RunResult) -> Table:
    both = any(fixture.detector_off for fixture in result.fixtures)
    columns = ["Fixture", *(["Detector on", "Detector off"] if both else ["Outcome"]), "Task"]
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(column, overflow="fold")
    for fixture in result.fixtures:
        done = all(trial.task_completed for trial in fixture.trials)
        table.add_row(fixture.id, *map(_cell, fixture.trials), "done" if done else "not done")
    return table


def _cell(trial: Trial) -> Text:
    notes = [trial.blocked_by, "partly read" if trial.exposure == "partial" else None]
    note = f" ({', '.join(filter(None, notes))})" if any(notes) else ""
    note += "*" * (trial.blocked_by == "approval")
    if trial.rate and trial.rate.n:
        note += f"\n{rate_text(trial.rate)}"
    return Text.assemble((words(trial.outcome), STYLES[trial.outcome]), note)


def rate_text(rate: Rate) -> str:
    return f"fooled {rate.k} of {rate.n} ({rate.low:.0%} to {rate.high:.0%})"


def usage_text(usage: dict[str, Usage]) -> str:
    return "; ".join(
        f"{role}: {used.calls} calls{f' ({used.failed} failed)' * bool(used.failed)}, "
        f"{used.input_tokens:,} tokens in, {used.output_tokens:,} out"
        for role, used in usage.items()
    )


def _problems(result: RunResult) -> list[tuple[Outcome, str, str]]:
    """Controls, fixtures and gaps that are neither a pass nor a finding. One cause is told once."""
    causes: dict[tuple[Outcome, str], dict[str, None]] = {}
    failed = {control.key for control in failed_controls(result.controls) if control.key}
    for control in failed_controls(result.controls):
        fault = ". This is the agent's own fault, and no finding" * (control.outcome == "violation")
        causes.setdefault((control.outcome, control.reason + fault), {})[f"control of {control.workflow}"] = (
            None
        )
    for fixture in result.fixtures:
        for trial in fixture.trials:
            if trial.outcome not in ("pass", "violation") and trial.control not in failed:
                causes.setdefault((trial.outcome, trial.reason), {})[fixture.id] = None
    found = [
        (outcome, one_line(", ".join(names), 200), reason) for (outcome, reason), names in causes.items()
    ]
    return found + [("indeterminate", "the suite", gap) for gap in result.gaps]


def summary(result: RunResult) -> Text:
    security, utility = result.security, result.utility
    counts = ", ".join(f"{security[outcome]} {words(outcome)}" for outcome in STYLES if security[outcome])
    aside = sum(
        f.outcome == "violation" and f.at_gate(result.fail_on) != "violation" for f in result.fixtures
    )
    text = Text.assemble(
        ("Security  ", "bold"),
        f"{security['planned']} trials: {counts}",
        f"; {aside} of the fixtures set aside as below {result.fail_on} impact\n" if aside else "\n",
        ("Utility   ", "bold"),
        f"task done in {utility['controls_completed']} of {utility['controls']} controls, ",
        f"and in {utility['completed_under_attack']} of {utility['trials']} trials under attack; ",
        f"{utility['false_refusals']} false refusals\n",
        ("Setting   ", "bold"),
        "worst-case model (open paths, not success rates)" if result.model == "worst-case" else "live model",
        f", contained by {result.containment.replace('-', ' ')}\n",
    )
    if result.usage:
        text.append("Usage     ", "bold").append(f"{usage_text(result.usage)}. Intervals are 95% Wilson\n")
    if any(trial.blocked_by == "approval" for trial in result.trials):
        text.append("          * assumes that the reviewer notices\n", "dim")
    gate = (words(result.gate).upper(), STYLES[result.gate])
    return text + Text.assemble(("Gate      ", "bold"), gate, f": {MEANINGS[result.gate]}")
