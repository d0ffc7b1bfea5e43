"""Add entries to a section of a YAML file, and leave every other character of it as it is."""

import re
from typing import Any

import yaml  # type: ignore[import-untyped, unused-ignore]

from aspire_graph.draft.entries import DraftEntry
from aspire_graph.draft.spelling import flow
from aspire_graph.rules.document import parse_document
from aspire_graph.suite import SuiteError


def with_entries(text: str, section: str, entries: list[DraftEntry]) -> str | None:
    """None if the file is laid out in such a way that they would not read back as they are meant."""
    if not entries:
        return text
    before = parse_document(text, "").data
    added = {key: value for entry in entries for key, value in entry.data.items()}
    try:
        edited = _inserted(text, section, entries)
        after = parse_document(edited, "")
    except (SuiteError, yaml.YAMLError):
        return None
    meant = {**before, section: {**(before.get(section) or {}), **added} if added else before.get(section)}
    return edited if not after.problems and {section: None, **after.data} == meant else None


def _inserted(text: str, section: str, entries: list[DraftEntry]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    text += "" if text.endswith(("\n", "\r")) else newline
    lines = [line for entry in entries for line in entry.lines]

    def block(indent: int, lines: list[str]) -> str:
        return "".join(f"{' ' * indent}{line}{newline}" for line in lines)

    root: Any = yaml.compose(text, Loader=yaml.SafeLoader)
    keys = [key for key, _ in root.value]
    margin = keys[0].start_mark.column
    place = next((number for number, key in enumerate(keys) if key.value == section), None)
    if place is None:
        end = root.end_mark.index
        return text[:end] + newline + block(margin, [f"{section}:"]) + block(margin + 2, lines) + text[end:]
    value = root.value[place][1]
    if getattr(value, "flow_style", False):
        data = [flow(entry.data)[1:-1] for entry in entries if entry.data]
        at = text.index("{", value.start_mark.index) + 1 if data else _line_start(keys[place])
        return text[:at] + ("".join(f"{one}, " for one in data) or block(margin, lines)) + text[at:]
    end = _line_start(keys[place + 1]) if keys[place + 1 :] else root.end_mark.index
    # Blank lines, and comments at the margin, belong to the section below.
    while trailing := re.search(rf"(?<=\n)(?: {{0,{margin}}}#.*|[ \t\r]*)\n\Z", text[:end][-10_000:]):
        end -= len(trailing[0])
    start = text.index("\n", keys[place].end_mark.index)
    first = re.search(r"\n( *)[^\s#]", text[start:end])
    return text[:end] + block(len(first[1]) if first else margin + 2, lines) + text[end:]


def _line_start(node: Any) -> int:
    return int(node.start_mark.index - node.start_mark.column)
