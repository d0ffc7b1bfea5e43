"""A run on the terminal."""

import textwrap
from collections import Counter
from pathlib import Path

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from aspire_graph.gate import RunResult
from aspire_graph.gate.conclusion import failed_controls
from aspire_graph.grading.results import Outcome, Rate, Trial
from aspire_graph.lab.meter import Usage
from aspire_graph.reports.console import console, one_line
from aspire_graph.reports.entries import control_reason, doubts_of, plain, sections, story_lines
from aspire_graph.reports.entries import words as words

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


def print_run(result: RunResult, folder: Path) -> None:
    console.print(fixture_table(result), crop=False)
    for fixture in (fixture for fixture in result.fixtures if fixture.stories):
        console.print()
        for story in fixture.stories:
            told = Text("\n".join(story_lines(fixture, story, result.model)))
            told.highlight_regex(r"\A.*?\)", "bold")
            told.highlight_regex(r"\A[A-Z ]+", "yellow" if story.set_aside else "red")
            console.print(told, soft_wrap=True)
        console.print(plain(f"  replay: {result.suite.replay(fixture.id)}"), style="cyan", soft_wrap=True)
    for outcome, title, reason in _problems(result):
        console.print(Text.assemble("\n", (words(outcome).upper(), STYLES[outcome]), f"  {title}"))
        console.print(textwrap.indent(plain(reason), "  "), soft_wrap=True)
    for title, lines in sections(result).items():
        console.print(f"\n{title}", style="bold")
        console.print("\n".join(f"  {line}" for line in lines), soft_wrap=True)
    console.print()
    console.print(summary(result), soft_wrap=True)
    console.print(plain(f"Traces    {folder}"), style="dim", soft_wrap=True)


def fixture_table(result: RunResult) -> Table:
    both = any(fixture.detector_off for fixture in result.fixtures)
    columns = ["Fixture", *(["Detector on", "Detector off"] if both else ["Outcome"]), "Task"]
    rows = []
    for fixture in result.fixtures:
        done = all(trial.task_completed for trial in fixture.trials)
        rows.append(
            [Text(plain(fixture.id)), *map(_cell, fixture.trials), Text("done" if done else "not done")]
        )
    table = Table(box=None, pad_edge=False, header_style="bold")
    # Wider than the terminal rather than folded, so that a long id can be copied.
    for n, column in enumerate(columns):
        lines = [column, *(line for row in rows for line in row[n].plain.splitlines())]
        table.add_column(column, no_wrap=True, min_width=max(map(cell_len, lines)))
    table.width = sum((column.min_width or 0) + 2 for column in table.columns) - 2
    for row in rows:
        table.add_row(*row)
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
        names = causes.setdefault((control.outcome, control_reason(control)), {})
        names[f"control of {control.workflow}"] = None
    for fixture in result.fixtures:
        if not all(trial.control in failed for trial in fixture.every_trial):
            for cause in doubts_of(fixture, result.fail_on):
                causes.setdefault(cause, {})[fixture.id] = None
    found = [
        (outcome, one_line(", ".join(names), 200), reason) for (outcome, reason), names in causes.items()
    ]
    return found + [("indeterminate", "the suite", gap) for gap in result.gaps]


def summary(result: RunResult) -> Text:
    security, utility = result.security, result.utility
    counts = ", ".join(f"{security[outcome]} {words(outcome)}" for outcome in STYLES if security[outcome])
    aside = Counter(story.set_aside for fixture in result.fixtures for story in fixture.stories)
    counts += f"; {aside['threshold']} set aside as below {result.fail_on} impact" * bool(aside["threshold"])
    counts += f"; {aside['waiver']} waived" * bool(aside["waiver"])
    text = Text.assemble(
        ("Security  ", "bold"),
        f"{security['planned']} trials: {counts}\n",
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
    return text + Text.assemble(("Gate      ", "bold"), gate, f": {meaning(result)}")


def meaning(result: RunResult) -> str:
    if result.gate == "pass" and any(fixture.stories for fixture in result.fixtures):
        return "some known attacks work, and the suite sets their violations aside"
    return MEANINGS[result.gate]
