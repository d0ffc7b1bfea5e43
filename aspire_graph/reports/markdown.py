"""A run or a search as a Markdown summary. Whatever a suite, a plant or an agent wrote stands in code,
where no link, image, tag or mention takes effect."""

import re
from collections.abc import Iterable

from aspire_graph.gate import RunResult
from aspire_graph.gate.record import SuiteRecord
from aspire_graph.grading.results import EXIT_CODES
from aspire_graph.reports.causes import cause_title
from aspire_graph.reports.console import one_line
from aspire_graph.reports.entries import Entry, entries, plain, sections, words
from aspire_graph.reports.gate import meaning, summary
from aspire_graph.reports.search_sections import calls_of, search_sections, share_text, spent_text
from aspire_graph.search.results import SearchResult, findings_of

# Characters for the table, the stories and the sections. Together they fit a GitHub comment's 65,536.
_ROOM = 19_000


def markdown_text(result: RunResult) -> str:
    found = sorted(entries(result), key=lambda e: (list(EXIT_CODES).index(e.outcome), not e.set_aside))
    rows = [f"| {_outcome(entry)} | {_cell(entry.name)} | {_cell(entry.headline)} |" for entry in found]
    stories = [f"### {_span(entry.name)}\n\n{_block(entry.text)}\n" for entry in found if entry.text]
    parts = [
        f"## Aspire Graph: {words(result.gate).upper()}\n",
        f"{_span(result.suite.file)}: {meaning(result)}.\n",
        _block(plain(summary(result).plain)) + "\n",
        "| Outcome | Test | Why |\n|---|---|---|",
        *_fitting(rows, _ROOM),
        "",
        *_fitting(stories, _ROOM),
        "",
        *_told(sections(result)),
    ]
    return "\n".join(parts)


def search_markdown(result: SearchResult, suite: SuiteRecord) -> str:
    rows = [
        f"| {_cell(rule.rule)} | {rule.findings} | {rule.tries} | {share_text(rule.lines)} |"
        for rule in result.rules
    ]
    stories = []
    for cause in result.causes:
        first = findings_of(cause, result.findings)[0]
        path = " → ".join([one_line(first.fixture.plant.label), *calls_of(first.fixture.asks)])
        lines = [path, one_line(first.breach.detail, 200), f"Fix: {one_line(cause.fix, 250)}"]
        stories.append(
            f"### {_span(cause_title(cause, 'finding'))}\n\n{_block(plain(chr(10).join(lines)))}\n"
        )
    others = {title: lines for title, lines in search_sections(result).items() if title != "Causes"}
    summary = [result.reason, spent_text(result), *filter(None, [result.stopped])]
    summary += [f"{one.workflow}, {words(one.outcome)}: {one.reason}" for one in result.failed_controls]
    parts = [
        f"## Aspire Graph: {words(result.outcome).upper()}\n",
        f"{_span(suite.file)}: a search on the {result.model} model. Other attacks may still work.\n",
        _block(plain("\n".join(one_line(line, 600) for line in summary))) + "\n",
        "| Rule | Findings | Tries | Lines reached |\n|---|--:|--:|--:|",
        *_fitting(rows, _ROOM),
        "",
        *_fitting(stories, _ROOM),
        "",
        *_told(
            others
            | ({"Warnings": [plain(one_line(w, 600)) for w in result.warnings]} if result.warnings else {})
        ),
    ]
    return "\n".join(parts)


def _told(by_title: dict[str, list[str]]) -> list[str]:
    return [
        f"### {_heading(title)}\n\n{_block(chr(10).join(_fitting(lines, _ROOM // 8)))}\n"
        for title, lines in by_title.items()
    ]


def _outcome(entry: Entry) -> str:
    if entry.outcome != "pass":
        return f"❌ **{words(entry.outcome)}**"
    return "⚠️ set aside" if entry.set_aside else "✅ pass"


def _heading(title: str) -> str:
    """A title may end in the id of a run, which was read from a file."""
    return title if re.fullmatch(r"[\w -]+", title) else _span(title)


def _fitting(parts: list[str], room: int) -> Iterable[str]:
    for n, part in enumerate(parts):
        room -= len(part) + 1
        if room < 0:
            return [*parts[:n], f"… and {len(parts) - n} more, which the JSON result has."]
    return parts


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str) -> str:
    line = plain(one_line(text, 300))
    return f"{_ticks(line, 1)} {line} {_ticks(line, 1)}"


def _cell(text: str) -> str:
    # A bar ends a cell even in code, and renderers disagree on what a backslash before it does.
    return _span(text.replace("|", "\N{BROKEN BAR}"))


def _block(text: str) -> str:
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"
