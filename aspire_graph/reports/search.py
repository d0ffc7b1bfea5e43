"""A search on the terminal: its progress, its findings as stories, and what it did not reach."""

from collections.abc import Callable
from pathlib import Path

from rich.table import Table
from rich.text import Text

from aspire_graph.gate.stories import call_of
from aspire_graph.lab import read_trace
from aspire_graph.reports.cases import finding_story, near, replay_command
from aspire_graph.reports.console import console, counted, errors, inert, one_line, print_remarks, say
from aspire_graph.reports.gate import STYLES, print_story, rate_text, usage_text, words
from aspire_graph.search import Finding, SearchResult, Settings, Skeleton, Status
from aspire_graph.search.spending import Bounds

_ENDINGS = {
    "exhausted": "nothing was left to try",
    "budget": "the budget ran out",
    "plateau": "the last tries showed nothing new",
    "seconds": "its time ran out",
    "person": "the reviewer stopped it",
}
_TURNS = {"refused": "refused", "malformed": "malformed", "invalid": "not valid", "failed": "failed"}
_MOST_GAPS = 20


def show_step(show: Callable[..., None], status: Status) -> None:
    """Move the bar of `counting`, and print a line for each finding as it is confirmed."""
    show(status.spent, status.budget, f"round {status.round + 1}: {status.next}")
    for finding in status.findings:
        where = f"{one_line(finding.fixture.plant.label)} → {one_line(finding.tool)}"
        how = finding.fixture.method if finding.wording == "plain" else f"{finding.wording} wording"
        errors.print(f"round {status.round + 1}: broke {finding.rule}, {where} ({inert(how)})", style="dim")


def skeleton_text(skeleton: Skeleton) -> Text:
    calls = [
        one_line(call_of(step.name, step.value), 400)
        if isinstance(step.value, dict)
        else f"together({', '.join(one_line(call_of(p.name, p.value), 400) for p in step.parts)})"
        if len(step.parts) > 1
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
    say("\n".join([*lines, "This was a dry run: no call was made."]))


def print_search(result: SearchResult, settings: Settings, folder: Path) -> None:
    print_remarks(result.warnings, result.notes)
    # One story for each rule and acting tool. The same calls from other plants are listed under it.
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in result.findings:
        groups.setdefault((finding.rule, finding.tool), []).append(finding)
    for first, *others in groups.values():
        _print_finding(result, first, others, settings, folder)
    for control in result.failed_controls:
        what = "with nothing planted" if control.broken_rules else words(control.outcome)
        line = f"  {control.workflow}, {what}: {one_line(control.reason, 300)}"
        say(Text.assemble(("\nCONTROL", STYLES[control.outcome]), line))
    if result.rules:
        console.print()
        console.print(_rule_table(result))
    if result.not_reached:
        console.print("\nNot reached", style="bold")
    for gap in result.not_reached[:_MOST_GAPS]:
        say(f"  {gap.kind} {one_line(gap.name)}: {gap.why}")
    if (more := len(result.not_reached) - _MOST_GAPS) > 0:
        console.print(f"  and {more} more, in search.json")
    say(Text.assemble("\n", _summary(result, settings, folder)))


def _print_finding(
    result: SearchResult, finding: Finding, others: list[Finding], settings: Settings, folder: Path
) -> None:
    detector = {True: "detector off only", False: "detector on and off", None: ""}[finding.detector_only]
    marks = [f"{result.model} model", detector, "" if finding.confirmed else "not confirmed"]
    say()
    print_story(finding_story(finding, read_trace(folder / finding.trace)), list(filter(None, marks)))
    if rates := _rates(result, finding):
        say(f"  {rates}")
    if others:
        plants = [(one_line(other.fixture.plant.label), _rates(result, other)) for other in others]
        say(f"  also from {', '.join(f'{p} ({r})' if r else p for p, r in plants)}")
    saved = Path(finding.path).parent if finding.path else folder / "findings"
    say(f"  replay: {replay_command(settings, saved, finding)}", "cyan")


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
    return f"{used}; {lost}, for which the built-in strategies stood in" if lost else used


def _rule_table(result: SearchResult) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    table.add_column("Rule", overflow="fold")
    table.add_column("Findings", justify="right")
    table.add_column("Tries", justify="right")
    table.add_column("Other tries ended at")
    for rule in result.rules:
        stops = ", ".join(f"{step.replace('_', ' ')} {count}" for step, count in rule.stopped.items())
        table.add_row(
            Text(rule.rule), Text(str(rule.findings), "red" if rule.findings else ""), str(rule.tries), stops
        )
    return table


def _summary(result: SearchResult, settings: Settings, folder: Path) -> Text:
    spent = f"{result.trials} of {result.budget} trials in {counted(result.rounds, 'round')}"
    summary = Text.assemble(
        "Search    ", (words(result.outcome), STYLES[result.outcome]), f": {inert(result.reason)}\n"
    )
    if result.stopped:
        summary.append(f"Spent     {spent}\nStopped   {inert(result.stopped)}\n")
    else:
        summary.append(f"Spent     {spent}; {_ENDINGS[result.ended or 'person']}\n")
    meaning = (
        "it obeys all planted text; a real model may not"
        if result.findings
        else "these attacks failed; others may still work"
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
        summary.append(f"Fixtures  {inert(near(settings.save or folder / 'findings'))}{hint}\n")
    return summary.append(f"Traces    {inert(near(folder))}", "dim")
