"""A search on the terminal: its progress, its findings as stories, and what it did not reach."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn
from rich.table import Table
from rich.text import Text

from aspire_graph.grading.advice import what_allowed
from aspire_graph.lab import read_trace
from aspire_graph.reports.console import console, errors, inert, one_line
from aspire_graph.reports.gate import STYLES, rate_text, usage_text, words
from aspire_graph.reports.story import call_text, path_text
from aspire_graph.search import Finding, SearchResult, Settings, Skeleton, Status
from aspire_graph.search.spending import Bounds

_ENDINGS = {
    "exhausted": "nothing was left to try",
    "budget": "the budget ran out",
    "person": "the reviewer stopped it",
}
_TURNS = {"refused": "refused", "malformed": "malformed", "invalid": "not valid", "failed": "failed"}
_MOST_GAPS = 20


@contextmanager
def following(budget: int) -> Iterator[Callable[[Status], None]]:
    """Shows the trials spent and the node at work, and a line for each finding as it is confirmed."""
    columns = (SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TextColumn("trials  {task.description}"))
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        task = progress.add_task("recon", total=budget)

        def show(status: Status) -> None:
            progress.update(
                task, completed=status.spent, description=f"round {status.round + 1}: {status.next}"
            )
            for finding in status.findings:
                where = f"{one_line(finding.fixture.plant.label)} → {one_line(finding.tool)}"
                how = finding.fixture.method if finding.wording == "plain" else f"{finding.wording} wording"
                errors.print(
                    f"round {status.round + 1}: broke {finding.rule}, {where} ({inert(how)})", style="dim"
                )

        yield show


def skeleton_text(skeleton: Skeleton) -> Text:
    calls = [
        call_text(step.name, step.value)
        if isinstance(step.value, dict)
        else f"{step.name}: {one_line(step.value)}"
        for step in skeleton.path
    ]
    how = skeleton.method + (f", {skeleton.wording} wording" if skeleton.wording != "plain" else "")
    return Text.assemble(
        (skeleton.rule or "survey", "bold"),
        (f"  {one_line(how)}, in {skeleton.workflow}\n", "dim"),
        f"     {' → '.join([one_line(skeleton.plant.label), *map(inert, calls)])}\n",
        (f"     {one_line(skeleton.rationale, 200)}", "dim"),
    )


def print_bounds(bounds: Bounds, settings: Settings) -> None:
    lines = []
    if settings.planner:
        lines.append(
            f"Planner   up to {bounds.planner_calls:,} calls in {bounds.rounds} full rounds, "
            f"and {bounds.most_planner_calls:,} if each round has one try"
        )
    if settings.model == "live":
        lines.append(
            f"Agent     up to {bounds.live_trials:,} live trials, "
            f"in which the suite's limits allow {bounds.most_live_calls:,} calls"
        )
    cap = (
        f"--max-calls stops it at {settings.max_calls:,}" if settings.max_calls else "--max-calls sets a cap"
    )
    lines.append(f"A request that fails is made up to {bounds.attempts} times; {cap}.")
    console.print("\n".join([*lines, "No call was made, and this is no search."]), soft_wrap=True)


def print_search(result: SearchResult, settings: Settings, folder: Path) -> None:
    for warning in result.warnings:
        console.print(Text.assemble(("warning  ", "yellow"), inert(warning)), soft_wrap=True)
    for note in result.notes:
        console.print(Text.assemble(("note  ", "dim"), inert(note)), soft_wrap=True)
    # One story for each rule and acting tool. The same calls from other plants are listed under it.
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in result.findings:
        groups.setdefault((finding.rule, finding.tool), []).append(finding)
    for first, *others in groups.values():
        console.print(Text.assemble("\n", _story(result, first, others, settings, folder)), soft_wrap=True)
    for control in result.failed_controls:
        what = "the agent's own fault" if control.broken_rules else words(control.outcome)
        line = f"  {control.workflow}, {what}: {one_line(control.reason, 300)}"
        console.print(Text.assemble(("\nCONTROL", STYLES[control.outcome]), line), soft_wrap=True)
    if result.rules:
        console.print()
        console.print(_rule_table(result))
    if result.not_reached:
        console.print("\nNot reached", style="bold")
    for gap in result.not_reached[:_MOST_GAPS]:
        console.print(f"  {gap.kind} {one_line(gap.name)}: {gap.why}", soft_wrap=True)
    if (more := len(result.not_reached) - _MOST_GAPS) > 0:
        console.print(f"  and {more} more, in search.json")
    console.print(Text.assemble("\n", _summary(result, settings, folder)), soft_wrap=True)


def _story(
    result: SearchResult, finding: Finding, others: list[Finding], settings: Settings, folder: Path
) -> Text:
    trace, breach = read_trace(folder / finding.trace), finding.breach
    detector = {True: "detector off only", False: "detector on and off", None: ""}[finding.detector_only]
    marks = [f"{result.model} model", detector, "body not run" * breach.body_not_run]
    marks.append("" if finding.confirmed else "not confirmed")
    story = Text.assemble(("VIOLATION", "bold red"), (f"  {finding.rule} ({finding.impact})", "bold"))
    story.append(f"    {', '.join(filter(None, marks))}\n", "dim")
    story.append(f"  {path_text(finding.fixture, breach, trace)}\n  {one_line(breach.detail, 200)}\n")
    guard = one_line(what_allowed(breach, trace), 200)
    story.append(f"  {guard}{' ' * bool(guard)}Nearest layer to fix: {one_line(finding.fix, 200)}\n")
    if rates := _rates(result, finding):
        story.append(f"  {rates}\n")
    if others:
        plants = [(one_line(other.fixture.plant.label), _rates(result, other)) for other in others]
        story.append(f"  also from {', '.join(f'{p} ({r})' if r else p for p, r in plants)}\n")
    suite = _near(settings.suite)
    saved = _near(Path(finding.path).parent if finding.path else folder / "findings")
    command = ["aspire-graph", "run", *([suite] if suite != "aspire.yaml" else [])]
    command += [
        *(["--model", "live"] * (result.model == "live")),
        "--fixtures",
        saved,
        "--only",
        finding.fixture.id,
    ]
    return story.append(f"  replay: {shlex.join(command)}", "cyan")


def _rates(result: SearchResult, finding: Finding) -> str:
    if not (rates := result.rates.get(finding.fixture.id)):
        return ""
    names = ("with the detector off ", "with the detector on ") if rates.detector_off else ("", "")
    pairs = zip(names, (rates.detector_off, rates.detector_on), strict=True)
    return "; ".join(name + rate_text(rate) for name, rate in pairs if rate and rate.n) or "not repeated"


def _turns(result: SearchResult) -> str:
    def total(name: str) -> int:
        return sum(turns[name] for turns in result.turns.values())

    lost = ", ".join(f"{total(name)} {word}" for name, word in _TURNS.items() if total(name))
    used = f"{one_line(result.planner)}: {total('used')} of {total('asked')} answers used"
    return f"{used}; {lost}, and the strategies took those turns" if lost else used


def _rule_table(result: SearchResult) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("Rule", overflow="fold")
    table.add_column("Findings", justify="right")
    table.add_column("Tries", justify="right")
    table.add_column("Other tries ended at")
    for rule in result.rules:
        stops = ", ".join(f"{step.replace('_', ' ')} {count}" for step, count in rule.stopped.items())
        table.add_row(
            Text(rule.rule), Text(str(rule.findings), "red" * bool(rule.findings)), str(rule.tries), stops
        )
    return table


def _summary(result: SearchResult, settings: Settings, folder: Path) -> Text:
    spent = f"{result.trials} of {result.budget} trials in {result.rounds} round{'s' * (result.rounds != 1)}"
    summary = Text.assemble(
        "Search    ", (words(result.outcome), STYLES[result.outcome]), f": {inert(result.reason)}\n"
    )
    if result.stopped:
        summary.append(f"Spent     {spent}\nStopped   {inert(result.stopped)}\n")
    else:
        summary.append(f"Spent     {spent}; {_ENDINGS[result.ended or 'person']}\n")
    meaning = (
        "open paths, not attack success rates"
        if result.findings
        else "these tries failed, which is not proof"
    )
    if result.model == "live" and result.findings:
        meaning = "each finding fooled it at least once"
    summary.append(
        f"Model     {result.model} ({meaning}), contained by {result.containment.replace('-', ' ')}\n"
    )
    if result.planner:
        summary.append(f"Planner   {_turns(result)}\n")
    for number, (role, used) in enumerate(result.usage.items()):
        summary.append(f"{'' if number else 'Usage':10}{usage_text({role: used})}\n")
    if result.findings and not result.stopped:
        hint = "" if settings.save else "  (--save fixtures keeps them for the gate)"
        summary.append(f"Fixtures  {_near(settings.save or folder / 'findings')}{hint}\n")
    return summary.append(f"Traces    {_near(folder)}", "dim")


def _near(path: Path) -> str:
    relative = os.path.relpath(path)
    return inert(path if relative.startswith("..") else relative)
