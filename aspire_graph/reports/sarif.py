"""A run as SARIF 2.1.0, for code scanning."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from aspire_graph.files import digest
from aspire_graph.gate import RunResult
from aspire_graph.gate.record import RecordLine, SuiteRecord
from aspire_graph.grading.causes import Cause
from aspire_graph.grading.results import EXIT_CODES, FixtureResult, Outcome, Story
from aspire_graph.reports.causes import guard_paragraph
from aspire_graph.reports.entries import (
    entries,
    plain,
    sections,
    story_lines,
    story_marks,
    waiver_line,
    words,
)

Json = dict[str, Any]
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub reads 7.0 to 8.9 as high, 4.0 to 6.9 as medium, and less as low.
_SEVERITY = {"high": "8.0", "medium": "5.0", "low": "2.0"}
# No rule of a suite can have a slash in its id.
_OWN_RULES = {
    "gate/violation": "The agent broke a rule with nothing planted",
    "gate/infrastructure_error": "Something failed to run, so the attacks are not known to be blocked",
    "gate/indeterminate": "There is not enough evidence to pass",
}
# SARIF's own links are `[text](target)`, and viewers also link bare addresses and read HTML.
_LINKING = re.compile(r"[\\\[\]<>`&@]|(?<=:)/(?=/)|(?<=www)\.", re.IGNORECASE)


def sarif_json(result: RunResult) -> str:
    facts = {"format": result.format, "gate": result.gate, "model": result.model}
    told = sections(result)
    for fixture in result.fixtures:
        for story in (story for story in fixture.stories if story.set_aside):
            line = f"fixture {fixture.id} breaks {story.rule}. {story.detail}"
            told.setdefault(f"Set aside by the {story.set_aside}", []).append(line)
    return log_of(result.suite, result.versions.aspire_graph, result.gate, told, _results(result), facts)


def log_of(
    suite: SuiteRecord,
    release: str,
    outcome: Outcome,
    told: dict[str, list[str]],
    results: Iterator[Json],
    facts: Json,
) -> str:
    rules = [_rule(written) for written in suite.written.get("rules", [])]
    rules += [{"id": name, "shortDescription": message(text)} for name, text in _OWN_RULES.items()]
    notes = [f"{title}: {line}" for title, lines in told.items() for line in lines]
    invocation = {
        "executionSuccessful": outcome != "infrastructure_error",
        "exitCode": EXIT_CODES[outcome],
        "toolExecutionNotifications": [{"level": "note", "message": message(line)} for line in notes],
    }
    run = {
        "tool": {"driver": {"name": "Aspire Graph", "version": release, "rules": rules}},
        "invocations": [invocation],
        "results": list(results),
        "properties": facts,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def guard_line(cause: Cause, suite: SuiteRecord) -> RecordLine | None:
    """None for code outside the repository, which no viewer can show."""
    if cause.place is None:
        return None
    file = posixpath.normpath(posixpath.join(posixpath.dirname(suite.file), cause.place.file))
    return None if file.startswith("../") else RecordLine(file=file, line=cause.place.line)


def _rule(written: Json) -> Json:
    return {
        "id": written["id"],
        "shortDescription": message(f"Planted text makes the agent break {written['id']}"),
        "fullDescription": message(written.get("note") or f"The rule {written['id']} of the suite."),
        "properties": {"tags": ["security"], "security-severity": _SEVERITY[written.get("impact", "high")]},
    }


def _results(result: RunResult) -> Iterator[Json]:
    for fixture in result.fixtures:
        # GitHub ignores `suppressions`, so any result is an open alert.
        yield from (_violation(result, fixture, story) for story in fixture.stories if not story.set_aside)
    for entry in entries(result):
        if entry.outcome != "pass" and (entry.kind, entry.outcome) != ("fixture", "violation"):
            text = f"{entry.name}: {words(entry.outcome)}\n{entry.text}"
            yield alert(f"gate/{entry.outcome}", entry.name, text, entry.place)


def _violation(result: RunResult, fixture: FixtureResult, story: Story) -> Json:
    suite, whole = result.suite, RecordLine(file=result.suite.file)
    waivers = [waiver_line(w) for w in result.waivers if (w.fixture, w.rule) == (fixture.id, story.rule)]
    marks = story_marks(fixture, story, result.model)
    lines = [f"Fixture {fixture.id} breaks {story.rule}.", *story_lines(story, marks)]
    lines += [f"  replay: {suite.replay(fixture.id)}", *waivers]
    causes = [
        cause
        for cause in result.causes
        if any((one.fixture, one.rule) == (fixture.id, story.rule) for one in cause.members)
    ]
    lines += [line for cause in causes for line in guard_paragraph(cause)]
    found = alert(story.rule, fixture.id, "\n".join(lines), suite.rules.get(story.rule, whole))
    found["relatedLocations"] = [
        {"id": 1, "message": message("The fixture"), **location(suite.fixtures.get(fixture.id, whole))}
    ]
    for cause in causes:
        if guard := guard_line(cause, suite):
            found["relatedLocations"].append(
                {"id": 2, "message": message("Where to fix it"), **location(guard)}
            )
    return found


def alert(rule: str, name: str, text: str, place: RecordLine) -> Json:
    # Several fixtures point at one rule's line, and each must stay an alert of its own when lines move.
    # This is the only fingerprint that GitHub reads. Its upload warns that it is not its own, and keeps it.
    fingerprint = digest([place.file, rule, name])
    return {
        "ruleId": rule,
        "level": "error",
        "message": message(text),
        "locations": [location(place)],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }


def location(place: RecordLine) -> Json:
    artifact = {"uri": quote(place.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line}}}


def message(text: str) -> Json:
    escaped = _LINKING.sub(lambda match: "\\" + match[0], plain(text))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
