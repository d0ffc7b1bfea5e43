"""A search as Markdown and as SARIF."""

from collections.abc import Iterator
from importlib.metadata import version

from aspire_graph.gate.record import RecordLine, SuiteRecord
from aspire_graph.reports.causes import cause_title, fix_text, guard_paragraph
from aspire_graph.reports.console import one_line
from aspire_graph.reports.entries import plain, words
from aspire_graph.reports.markdown import ROOM, block, cell, fitting, span, told_sections
from aspire_graph.reports.sarif import Json, alert, guard_line, location, log_of, message
from aspire_graph.reports.search_sections import calls_of, search_sections, share_text, spent_text
from aspire_graph.search.results import SearchResult, findings_of


def search_markdown(result: SearchResult, suite: SuiteRecord) -> str:
    rows = [
        f"| {cell(rule.rule)} | {rule.findings} | {rule.tries} | {share_text(rule.lines)} |"
        for rule in result.rules
    ]
    stories = []
    for cause in result.causes:
        first = findings_of(cause, result.findings)[0]
        path = " → ".join([one_line(first.fixture.plant.label), *calls_of(first.fixture.asks)])
        lines = [path, one_line(first.breach.detail, 200), f"Fix: {fix_text(cause)}"]
        stories.append(f"### {span(cause_title(cause, 'finding'))}\n\n{block(plain(chr(10).join(lines)))}\n")
    others = {title: lines for title, lines in search_sections(result).items() if title != "Causes"}
    summary = [result.reason, spent_text(result), *filter(None, [result.stopped])]
    summary += [f"{one.workflow}, {words(one.outcome)}: {one.reason}" for one in result.failed_controls]
    parts = [
        f"## Aspire Graph: {words(result.outcome).upper()}\n",
        f"{span(suite.file)}: a search on the {result.model} model. Other attacks may still work.\n",
        block(plain("\n".join(one_line(line, 600) for line in summary))) + "\n",
        "| Rule | Findings | Tries | Lines reached |\n|---|--:|--:|--:|",
        *fitting(rows, ROOM),
        "",
        *fitting(stories, ROOM),
        "",
        *told_sections(
            others
            | ({"Warnings": [plain(one_line(w, 600)) for w in result.warnings]} if result.warnings else {})
        ),
    ]
    return "\n".join(parts)


def search_sarif(result: SearchResult, suite: SuiteRecord) -> str:
    facts = {"format": result.format, "search": result.outcome, "model": result.model}
    told = {"Spent": [spent_text(result)], **search_sections(result), "Warnings": result.warnings}
    return log_of(suite, version("aspire-graph"), result.outcome, told, _causes(result, suite), facts)


def _causes(result: SearchResult, suite: SuiteRecord) -> Iterator[Json]:
    """One alert for each cause and rule, at the guard."""
    whole = RecordLine(file=suite.file)
    for cause in result.causes:
        for rule in cause.rules:
            findings = [one for one in findings_of(cause, result.findings) if one.rule == rule]
            lines = [f"Planted text breaks {rule}. Fix: {one_line(cause.fix, 250)}"]
            lines += [
                " → ".join([one_line(one.fixture.plant.label), *calls_of(one.fixture.asks)])
                for one in findings
            ]
            lines += guard_paragraph(cause)
            written = suite.rules.get(rule, whole)
            found = alert(
                rule, f"{cause.tool}: {cause.fix}", "\n".join(lines), guard_line(cause, suite) or written
            )
            yield found | {
                "relatedLocations": [{"id": 1, "message": message("The rule"), **location(written)}]
            }
    if result.outcome != "pass" and not result.causes:
        yield alert(f"gate/{result.outcome}", "search", f"The search: {result.reason}", whole)
