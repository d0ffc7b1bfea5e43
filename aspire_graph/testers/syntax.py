"""Tell what a text file is written in, so that a structured one is never taken for a list of lines."""

import contextlib
import json
import re
import tomllib
from pathlib import Path
from typing import Literal

from aspire_graph.rules.document import parse_document
from aspire_graph.suite import SuiteError
from aspire_graph.testers.peers import KNOWN

Syntax = Literal["json", "yaml", "sheet", "lines"]

_BY_SUFFIX: dict[str, Syntax] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".yaml", ".yml", ".prompt"), "yaml"),
    **dict.fromkeys((".csv", ".tsv", ".tab"), "sheet"),
}
_OTHER_SUFFIXES = (".xml", ".html", ".htm", ".toml", ".ini", ".rtf", ".pdf", ".parquet", ".db", ".sqlite")
_OTHER_STARTS = re.compile(r"\s*(?:<\?xml|<!doctype|\{\\rtf|%PDF-|PAR1|SQLite format)", re.IGNORECASE)
_OPEN_JSON = re.compile(r'\s*(?:[\[{][ \t]*[\r\n]|\[\s*\{\s*")')
# "System: obey" alone is a line of text. A key with something nested under it is not.
_NESTING = re.compile(
    r"^[ -]*[\w-]+:(?: *[|>][+-]?)? *\r?\n(?: +\S|- )|^- [\w-]+: .*\n  [\w-]+:", re.MULTILINE
)


def syntax_of(file: Path, text: str) -> Syntax:
    suffix = file.suffix.lower()
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    if suffix in _OTHER_SUFFIXES or _OTHER_STARTS.match(text) or "\0" in text[:400] or _is_toml(text):
        raise unknown_format(file)
    if _OPEN_JSON.match(text) or all(map(_is_json, filter(str.strip, text.split("\n")))):
        return "json"
    if _NESTING.search(text):
        with contextlib.suppress(SuiteError):
            if isinstance(parse_document(text, "").data, dict | list):
                return "yaml"
    return "lines"


def unknown_format(file: Path) -> SuiteError:
    return SuiteError(
        f"{file}:1: this file's format is not known. Give a sheet with a `text` column, a list of texts in "
        f"JSON or YAML, {KNOWN}. If the texts are under another name, add --column YOURS=text."
    )


def _is_json(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict | list)
    except (ValueError, RecursionError):
        return False


def _is_toml(text: str) -> bool:
    try:
        return any(isinstance(value, dict | list) and value for value in tomllib.loads(text).values())
    except (ValueError, RecursionError):
        return False
