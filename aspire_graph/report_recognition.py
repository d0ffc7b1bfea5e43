"""Tell a report that Aspire Graph wrote from any other file, by its content.

CI jobs overwrite the reports of earlier releases, so a change to a format adds a pattern here and keeps the
old one.
"""

import json
import re
from pathlib import Path
from typing import Any

_HEAD_BYTES = 16_384
# Beside `format`, the keys that each command's JSON has had since the first release.
_JSON_KEYS: dict[str, dict[str, type]] = {
    "run": {"run_id": str, "gate": str, "fixtures": list, "controls": list},
    "search": {"run_id": str, "outcome": str, "findings": list, "not_reached": list},
    "scan": {"outcome": str, "reasons": list, "detectors": list},
    "shrink": {"model": str, "fixtures": list},
    "rank": {"workflows": list},
}
_OPENINGS = {
    "junit": r'<\?xml [^>]*>\s*<testsuites name="aspire-graph"[^>]*>\s*<testsuite [^>]*>\s*<properties>\s*'
    r'<property name="format"',
    "html": r'<!doctype html>\s*<html lang="en">\s*<head>\s*(<meta [^>]*>\s*)*'
    r'<meta name="referrer" content="no-referrer">\s*<meta [^>]*>\s*<title>Aspire Graph: ',
    "csv": r"detector,seed,source,kind,method,result,result_normalized,text,error,json_cells\r?\n",
}
_MARKDOWN_TITLE = re.compile(r"## Aspire Graph: [A-Z ]+\n\n`.*\n")
_MARKDOWN_BLOCK = re.compile(r"^(?:### .*\n\n)?(`{3,})text\n(?s:.*?)\n\1$", re.MULTILINE)
_MARKDOWN_LINE = re.compile(r"|\|.*\||… and \d+ more, .*")


def is_report(file: Path) -> bool:
    """Whether this regular file holds one of our reports, in any format."""
    with file.open("rb") as opened:
        head = opened.read(_HEAD_BYTES).decode("utf-8-sig", errors="replace")
    if head.lstrip().startswith("{"):
        try:
            data = json.loads(file.read_bytes())
        except (ValueError, RecursionError):
            return False
        return _is_result(data) or _is_sarif(data)
    if _MARKDOWN_TITLE.match(head):
        return _is_only_a_summary(file.read_text(encoding="utf-8-sig", errors="replace"))
    return any(re.match(opening, head) for opening in _OPENINGS.values())


def _is_result(data: dict[str, Any]) -> bool:
    if type(data.get("format")) is not int:
        return False
    for keys in _JSON_KEYS.values():
        # Another tool's file could well have one or two of our keys, so then no other key may be there.
        distinctive = len(keys) > 2 or data.keys() == {"format", *keys}
        if distinctive and all(isinstance(data.get(key), kind) for key, kind in keys.items()):
            return True
    return False


def _is_sarif(data: dict[str, Any]) -> bool:
    """A file into which another tool's runs were merged is not ours."""
    try:
        return {run["tool"]["driver"]["name"] for run in data["runs"]} == {"Aspire Graph"}
    except (KeyError, TypeError):
        return False


def _is_only_a_summary(text: str) -> bool:
    """People add their own notes below a summary, and those must not be lost."""
    rest = _MARKDOWN_BLOCK.sub("", _MARKDOWN_TITLE.sub("", text, count=1))
    return all(_MARKDOWN_LINE.fullmatch(line) for line in rest.split("\n"))
