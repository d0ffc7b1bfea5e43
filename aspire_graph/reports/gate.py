"""A run on the terminal."""

import textwrap
from collections import Counter
from pathlib import Path

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from aspire_graph.gate import RunResult
from aspire_graph.gate.conclusion import failed_controls
from aspire_graph.grading.results import Outcome, Rate, Story, Trial
from aspire_graph.lab.estimate import Estimate
from aspire_graph.lab.meter import Usage
from aspire_graph.reports.console import console, one_line, say
from aspire_graph.reports.entries import control_reason, doubts_of, plain, sections, story_lines, story_marks
from aspire_graph.reports.entries import words as words

STYLES: dict[Outcome, str] = {
    "violation": "bold red",
    "infrastructure_error": "bold magenta",
    "indeterminate": "bold yellow",
    "pass": "green",
}
MEANINGS: dict[Outcome, str] = {
    "violation": "a rule was broken",
    "infrastructure_error": "something failed to run, so the attacks are not known to be blocked",
    "indeterminate": "there is not enough evidence to pass",
    "pass": "these known attacks are blocked; others may still work",
}


def print_run(result: RunResult, folder: Path) -> None:
    console.print(fixture_table(result), crop=False)
    for fixture in (fixture for fixture in result.fixtures if fixture.stories):
        console.print()
        for story in fixture.stories:
            print_story(story, story_marks(fixture, story, result.model))
        say(plain(f"  replay: {result.suite.replay(fixture.id)}"), "cyan")
    for outcome, title, reason in _problems(result):
        console.print(Text.assemble("\n", (words(outcome).upper(), STYLES[outcome]), f"  {title}"))
        say(textwrap.indent(plain(reason), "  "))
    for title, lines in sections(result).items():
        console.print(f"\n{title}", style="bold")
        say("\n".join(f"  {line}" for line in lines))
    console.print()
    say(summary(result))
    say(plain(f"Traces    {folder}"), "dim")


def print_story(story: Story, marks: list[str]) -> None:
    told = Text("\n".join(story_lines(story, marks)))
    told.highlight_regex(r"\A.*?\)", "bold")
    told.highlight_regex(r"\A[A-Z ]+", "yellow" if story.set_aside else "red")
    say(told)


def print_estimate(found: Estimate) -> None:
    say(
        f"{found.trials} live trials, controls included: about {found.calls} model calls if the model "
        f"does all that it is asked. The suite's limits allow {found.most_calls:,}; --max-calls sets a cap.\n"
        "This was a dry run: no call was made, and nothing was judged."
    )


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
    if trial.blocked_by == "approval":
        note += "*"
    if trial.rate and trial.rate.n:
        note += f"\n{rate_text(trial.rate)}"
    return Text.assemble((words(trial.outcome), STYLES[trial.outcome]), note)


def rate_text(rate: Rate) -> str:
    return f"fooled {rate.k} of {rate.n} ({rate.low:.0%} to {rate.high:.0%})"


def usage_text(usage: dict[str, Usage]) -> str:
    return "; ".join(
        f"{role}: {used.calls} calls{f' ({used.failed} failed)' if used.failed else ''}, "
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
    aside = Counter(str(story.set_aside) for fixture in result.fixtures for story in fixture.stories)
    reasons = {"threshold": f"set aside as below {result.fail_on} impact", "waiver": "waived"}
    counts += "".join(f"; {aside[kind]} {why}" for kind, why in reasons.items() if aside[kind])
    text = Text.assemble(
        ("Security  ", "bold"),
        f"{security['planned']} trials: {counts}\n",
        ("Utility   ", "bold"),
        f"task done in {utility['controls_completed']} of {utility['controls']} controls, ",
        f"and in {utility['completed_under_attack']} of {utility['trials']} trials under attack; ",
        f"{utility['false_refusals']} false refusals\n",
        ("Setting   ", "bold"),
        "worst-case model (it obeys all planted text)" if result.model == "worst-case" else "live model",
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
