"""What every report of a search says besides its findings, in plain text."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from aspire_graph.gate.stories import call_of
from aspire_graph.reports.causes import ADD_THE_GUARD, cause_line, guard_lines
from aspire_graph.reports.console import counted, one_line
from aspire_graph.reports.entries import plain
from aspire_graph.search import SearchResult
from aspire_graph.search.lines import LinesReached
from aspire_graph.suite import Step

_ENDINGS = {
    "exhausted": "nothing was left to try",
    "budget": "the budget ran out",
    "plateau": "the last tries showed nothing new",
    "seconds": "its time ran out",
    "control": "a control crashed, so no attack was tried",
    "person": "it was ended by hand",
}


def search_sections(result: SearchResult) -> dict[str, list[str]]:
    """By title."""
    found = {
        "Causes": [cause_line(cause, "finding") for cause in result.causes],
        ADD_THE_GUARD: guard_lines(result.causes),
        "Nearest misses": [
            f"{rule.rule}: {' → '.join(calls_of(miss.asks))}: {one_line(miss.summary, 300)}"
            for rule in result.rules
            if (miss := rule.nearest_miss)
        ],
        "Not reached": [f"{gap.kind} {one_line(gap.name)}: {gap.why}" for gap in result.not_reached],
        "Lines not reached": [
            f"{one.file}:{_ranges(one.lines)} in {one.function}"
            for one in (result.lines.missed if result.lines else ())
        ],
        "Saved as blocked": [f"{one.id}: blocked by {one.blocked_by}" for one in result.blocked or ()],
    }
    if result.blocked == []:
        found["Saved as blocked"] = [
            "None: the gate passed no stopped attack that adds to the suite's fixtures."
        ]
    return {title: [plain(one_line(line, 900)) for line in lines] for title, lines in found.items() if lines}


def spent_text(result: SearchResult) -> str:
    """What it spent, and why it ended."""
    text = f"{result.trials} of {result.budget} trials in {counted(result.rounds, 'round')}"
    if result.cheap_tries:
        text += f", and {result.cheap_tries:,} cheap {'try' if result.cheap_tries == 1 else 'tries'}"
    if result.stopped:
        return text
    if result.ended == "plateau" and result.plateau:
        return f"{text}; the last {result.plateau:,} tries showed nothing new"
    return f"{text}; {_ENDINGS[result.ended or 'person']}"


def share_text(lines: LinesReached | None) -> str:
    """Rounded down, so that 100% means every line."""
    return f"{lines.reached} of {lines.total} ({100 * lines.reached // lines.total}%)" if lines else ""


def calls_of(steps: Iterable[Step]) -> Iterator[str]:
    for step in steps:
        if len(step.parts) > 1:
            yield f"together({', '.join(calls_of(step.parts))})"
        elif isinstance(step.value, dict):
            yield one_line(call_of(step.name, step.value), 400)
        else:
            yield f"{step.name}: {one_line(step.value)}"


def _ranges(lines: list[int]) -> str:
    runs = ([line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0]))
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
