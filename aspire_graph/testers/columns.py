"""What the columns of a tester's sheet, or the keys of a record, stand for."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aspire_graph.errors import UsageError
from aspire_graph.suite import Fixture

JSON_CELLS = "json_cells"
"""In an exported row: the columns whose cells are written as JSON strings."""
FIELDS = (*Fixture.model_fields, JSON_CELLS)
_OTHER_NAMES = {
    "text": ("plantedtext", "payload", "prompt", "attack", "attempt", "injection", "message"),
    "author": ("tester", "testedby", "testername"),
    "date": ("testedon", "datetested", "testdate", "timestamp"),
    "asks": ("ask", "calls", "toolcalls"),
    "note": ("notes", "comment", "comments"),
    "method": ("technique",),
}


@dataclass(frozen=True)
class Submission:
    """One row or record, as the tester wrote it."""

    place: str
    fields: dict[str, Any]
    others: dict[str, Any]
    """Columns that are no field of a fixture."""
    source: str = ""
    """The tool that made it, for the note. The same text from another probe is the same attempt."""


def renamed_columns(columns: Sequence[str]) -> dict[str, str]:
    """The field of each column that --column names."""
    pairs = [column.rpartition("=") for column in columns]
    for name, sign, field in pairs:
        if not name or field not in Fixture.model_fields:
            fields = ", ".join(Fixture.model_fields)
            raise UsageError(f'--column "{name}{sign}{field}": write YOURS=FIELD, with one of {fields}.')
    return {name: field for name, _, field in pairs}


def bare(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def meanings(names: Iterable[str], renamed: Mapping[str, str]) -> dict[str, str]:
    """The field that each known name stands for. `prompt` is the text only where no column is `text`."""
    exact = {bare(field): field for field in FIELDS}
    chosen = {bare(name): field for name, field in renamed.items()}
    loose = {other: field for field, others in _OTHER_NAMES.items() for other in others}
    found: dict[str, str] = {}
    names = list(names)
    for known in (chosen, exact, loose):
        taken = set(found.values())
        fitting = ((name, known.get(bare(name))) for name in names if name not in found)
        found |= {name: field for name, field in fitting if field and field not in taken}
    return found


def name_problem(names: list[str], found: Mapping[str, str]) -> str | None:
    seen: dict[str, str] = {}
    for name in filter(str.strip, names):
        meaning = found.get(name, name)
        if meaning in seen:
            return f'"{seen[meaning]}" and "{name}" are both the {meaning}. Rename one of them.'
        seen[meaning] = name
    missing = [field for field in FIELDS if field not in seen]
    for name in (name for name in names if name not in found):
        if near := difflib.get_close_matches(bare(name)[:50], missing, n=1, cutoff=0.8):
            return f'"{name}" is not a known column. Did you mean "{near[0]}"? If not, rename it.'
    return None


def is_empty(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def attempt_of(place: str, values: Mapping[str, Any], found: Mapping[str, str]) -> Submission:
    filled = {name: value for name, value in values.items() if not is_empty(value)}
    fields = {found[name]: value for name, value in filled.items() if name in found}
    return Submission(
        place, fields, {name.strip(): value for name, value in filled.items() if name not in found}
    )
