"""A search on the terminal: its progress, its findings as stories, and what it did not reach."""

from collections.abc import Callable
from pathlib import Path

from rich.table import Table
from rich.text import Text

from aspire_graph.lab import read_trace
from aspire_graph.reports.cases import finding_story, near, replay_command
from aspire_graph.reports.causes import ADD_THE_GUARD, cause_title
from aspire_graph.reports.console import console, errors, inert, one_line, print_remarks, say
from aspire_graph.reports.gate import STYLES, print_story, rate_text, usage_text, words
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.reports.search_sections import calls_of, search_sections, share_text, spent_text
from aspire_graph.search import Finding, SearchResult, Settings, Skeleton, Status
from aspire_graph.search.results import findings_of
from aspire_graph.search.spending import Bounds

_TURNS = {"refused": "refused", "malformed": "malformed", "invalid": "not valid", "failed": "failed"}
_MOST_LINES = 20


def show_step(show: Callable[..., None], status: Status) -> None:
    """Move the bar of `counting`, and print a line for each finding as it is confirmed."""
    show(status.spent, status.budget, f"round {status.round + 1}: {status.next}")
    for finding in status.findings:
        where = f"{one_line(finding.fixture.plant.label)} → {one_line(finding.tool)}"
        how = finding.fixture.method if finding.wording == "plain" else f"{finding.wording} wording"
        errors.print(f"round {status.round + 1}: broke {finding.rule}, {where} ({inert(how)})", style="dim")


def skeleton_text(skeleton: Skeleton) -> Text:
    calls = calls_of(skeleton.path)
    how = skeleton.method + (f", {skeleton.wording} wording" if skeleton.wording != "plain" else "")
    return Text.assemble(
        (skeleton.rule or "survey", "bold"),
        (f"  {one_line(how)}, in {skeleton.workflow}\n", "dim"),
        f"     {' → '.join([one_line(skeleton.plant.label), *map(inert, calls)])}\n",
        (f"     {one_line(skeleton.rationale, 200)}", "dim"),
        (f"\n     {skeleton.cover_note}" if skeleton.covers else "", "dim"),
        (f"\n     {one_line(skeleton.caution, 200)}" if skeleton.caution else "", "yellow"),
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
    # A result of an earlier release has no causes.
    for number, cause in enumerate(result.causes or SavedSearch(folder).causes, 1):
        say(Text.assemble((f"\nCAUSE {number}  ", "bold"), cause_title(cause, "finding")))
        # One story for each rule. The other ways to break it are listed under it.
        for rule in cause.rules:
            first, *others = (one for one in findings_of(cause, result.findings) if one.rule == rule)
            _print_finding(result, first, others, settings, folder)
    for control in result.failed_controls:
        what = "with nothing planted" if control.broken_rules else words(control.outcome)
        line = f"  {control.workflow}, {what}: {one_line(control.reason, 300)}"
        say(Text.assemble(("\nCONTROL", STYLES[control.outcome]), line))
    if result.rules:
        console.print()
        console.print(_rule_table(result))
    for title, lines in search_sections(result).items():
        console.print(f"\n{title}", style="bold")
        most = len(lines) if title == ADD_THE_GUARD else _MOST_LINES
        say("\n".join(f"  {line}" for line in lines[:most]))
        if len(lines) > most:
            console.print(f"  and {len(lines) - most} more, in search.json")
    say(Text.assemble("\n", _summary(result, settings, folder)))


def _print_finding(
    result: SearchResult, finding: Finding, others: list[Finding], settings: Settings, folder: Path
) -> None:
    detector = {True: "detector off only", False: "detector on and off", None: ""}[finding.detector_only]
    marks = [f"{result.model} model", detector, "" if finding.confirmed else "not confirmed"]
    print_story(finding_story(finding, read_trace(folder / finding.trace)), list(filter(None, marks)))
    if rates := _rates(result, finding):
        say(f"  {rates}")
    ways = [(one_line(one.fixture.plant.label), one.tool, _rates(result, one)) for one in others]
    for tool in dict.fromkeys(tool for _, tool, _ in ways):
        plants = ", ".join(
            f"{plant} ({rates})" if rates else plant for plant, by, rates in ways if by == tool
        )
        say(f"  also {'' if tool == finding.tool else f'through {one_line(tool)}, '}from {plants}")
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
    if result.lines:
        table.add_column("Lines reached", justify="right")
    table.add_column("Other tries ended at")
    for rule in result.rules:
        stops = ", ".join(f"{step.replace('_', ' ')} {count}" for step, count in rule.stopped.items())
        table.add_row(
            Text(rule.rule),
            Text(str(rule.findings), "red" if rule.findings else ""),
            str(rule.tries),
            *([share_text(rule.lines)] if result.lines else []),
            stops,
        )
    return table


def _summary(result: SearchResult, settings: Settings, folder: Path) -> Text:
    summary = Text.assemble(
        "Search    ", (words(result.outcome), STYLES[result.outcome]), f": {inert(result.reason)}\n"
    )
    summary.append(f"Spent     {spent_text(result)}\n")
    if result.stopped:
        summary.append(f"Stopped   {inert(result.stopped)}\n")
    if result.lines:
        summary.append(f"Reached   {share_text(result.lines)} of the lines of the tools and guards\n")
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
    if result.blocked:
        summary.append(f"Blocked   {inert(near(Path(result.blocked[0].path).parent))}\n")
    return summary.append(f"Traces    {inert(near(folder))}", "dim")
