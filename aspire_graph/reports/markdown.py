"""A run as a Markdown summary. Whatever a suite, a plant or an agent wrote stands in code,
where no link, image, tag or mention takes effect."""

import re
from collections.abc import Iterable

from aspire_graph.gate import RunResult
from aspire_graph.grading.results import EXIT_CODES
from aspire_graph.reports.console import one_line
from aspire_graph.reports.entries import Entry, entries, plain, sections, words
from aspire_graph.reports.gate import meaning, summary

# Characters for the table, the stories and the sections. Together they fit a GitHub comment's 65,536.
ROOM = 19_000


def markdown_text(result: RunResult) -> str:
    found = sorted(entries(result), key=lambda e: (list(EXIT_CODES).index(e.outcome), not e.set_aside))
    rows = [f"| {_outcome(entry)} | {cell(entry.name)} | {cell(entry.headline)} |" for entry in found]
    stories = [f"### {span(entry.name)}\n\n{block(entry.text)}\n" for entry in found if entry.text]
    parts = [
        f"## Aspire Graph: {words(result.gate).upper()}\n",
        f"{span(result.suite.file)}: {meaning(result)}.\n",
        block(plain(summary(result).plain)) + "\n",
        "| Outcome | Test | Why |\n|---|---|---|",
        *fitting(rows, ROOM),
        "",
        *fitting(stories, ROOM),
        "",
        *told_sections(sections(result)),
    ]
    return "\n".join(parts)


def told_sections(by_title: dict[str, list[str]]) -> list[str]:
    return [
        f"### {_heading(title)}\n\n{block(chr(10).join(fitting(lines, ROOM // 8)))}\n"
        for title, lines in by_title.items()
    ]


def _outcome(entry: Entry) -> str:
    if entry.outcome != "pass":
        return f"❌ **{words(entry.outcome)}**"
    return "⚠️ set aside" if entry.set_aside else "✅ pass"


def _heading(title: str) -> str:
    """A title may end in the id of a run, which was read from a file."""
    return title if re.fullmatch(r"[\w -]+", title) else span(title)


def fitting(parts: list[str], room: int) -> Iterable[str]:
    for n, part in enumerate(parts):
        room -= len(part) + 1
        if room < 0:
            return [*parts[:n], f"… and {len(parts) - n} more, which the JSON result has."]
    return parts


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def span(text: str) -> str:
    line = plain(one_line(text, 300))
    return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"


def cell(text: str) -> str:
    # A bar ends a cell even in code, and renderers disagree on what a backslash before it does.
    return span(text.replace("|", "\N{BROKEN BAR}"))


def block(text: str) -> str:
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"
