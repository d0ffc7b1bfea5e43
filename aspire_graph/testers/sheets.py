"""CSV as spreadsheets save it, and CSV that is safe to open in one."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from aspire_graph.suite import SuiteError
from aspire_graph.testers.columns import JSON_CELLS, Submission, attempt_of, meanings, name_problem
from aspire_graph.testers.decoding import MAX_BYTES

_MOST_TITLE_LINES = 50
_SIGNS = "=+@\uff1d\uff0b\uff0d\uff20-"
# A spreadsheet that expects another separator starts a new cell after it, whatever the quotes say.
_FORMULA = re.compile(rf'((?:\A|[,;\t\n])[ "]*)([{_SIGNS}])')
_RETYPED = re.compile(r"[\d\s.,:/%$()eE+-]+|true|false", re.IGNORECASE)


class _Header(NamedTuple):
    line: int
    names: list[str]
    separator: str
    padded: bool


def read_sheet(text: str, name: str, renamed: Mapping[str, str], notices: list[str]) -> list[Submission]:
    lines = io.StringIO(text, newline="").readlines()
    header = _find_header(lines, name, renamed)
    found = meanings(header.names, renamed)
    if problem := name_problem(header.names, found):
        raise SuiteError(f"{name}:{header.line}: {problem}")
    above = [line for line in lines[: header.line - 1] if re.search(r"\w", line) and not _separator(line)]
    if above:
        notices.append(f"{name}:{header.line}: this is the header. What is above it was not imported.")
    rows = [(line, row) for line, row in _rows(lines, header, name) if any(map(str.strip, row))]
    rows = [(line, row) for line, row in rows if row != header.names]
    width, attempts, problems = len(header.names), [], []
    # A separator at the end of every row is a habit. At the end of some, it has pushed cells along.
    habit = all(len(row) > width for _, row in rows)
    for line, row in rows:
        if len(row) > width and (not habit or any(map(str.strip, row[width:]))):
            problems.append(
                f"{name}:{line}: this row has {len(row)} cells, and the header has {width}. "
                f"Put double quotes round each cell that holds {header.separator!r}."
            )
            continue
        titles = (title if title.strip() else f"column {n}" for n, title in enumerate(header.names, start=1))
        attempt = attempt_of(f"{name}:{line}", dict(zip(titles, row, strict=False)), found)
        problems += _decode_cells(attempt)
        attempts.append(attempt)
    if problems:
        raise SuiteError(problems)
    return attempts


def _separator(line: str) -> str | None:
    match = re.match(r'"?sep=([^\w\r\n"])', line, re.IGNORECASE)
    return match[1] if match else None


def _find_header(lines: list[str], name: str, renamed: Mapping[str, str]) -> _Header:
    """The first line with a text column and more, or else the first that is a text column alone."""
    declared = _separator(lines[0]) if lines else None
    alone = None
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], start=1):
        choices = []
        for separator in declared or ",;\t|":
            names = next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), [])
            known = meanings(names, renamed).values()
            if "text" in known:
                padded = 0 < line.count(separator) == line.count(f"{separator} ")
                choices.append(((len(known), len(names)), _Header(number, names, separator, padded)))
        if choices:
            (count, _), header = max(choices, key=lambda choice: choice[0])
            if count > 1:
                return header
            alone = alone or header
    if alone is None:
        raise SuiteError(
            f'{name}:1: no header row names a "text" column. Add a first row such as '
            "`text,asks,author,date`, or import it with --column YOURS=text."
        )
    return alone


def _rows(lines: list[str], header: _Header, name: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    ending = lines[header.line - 1].removeprefix(lines[header.line - 1].rstrip("\r\n")) or "\n"
    body = lines[header.line :]
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=header.padded, strict=True)
    line = header.line + 1
    try:
        for row in reader:
            # Whatever changed the file's line endings changed those inside its cells too.
            yield line, [cell.replace(ending, "\n") for cell in row]
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise SuiteError(
            f"{name}:{line}: a cell opens with a double quote that does not close at its end. "
            "Put the whole cell in double quotes, and double each one inside it."
        ) from None


def _decode_cells(attempt: Submission) -> list[str]:
    for column in attempt.fields.pop(JSON_CELLS, "").split():
        if column not in attempt.fields:
            continue
        try:
            value = json.loads(attempt.fields[column])
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, str):
            cure = f'If it is plain text now, remove "{column}" from {JSON_CELLS}.'
            return [f"{attempt.place}: the {column} is not a JSON string, as {JSON_CELLS} says. {cure}"]
        attempt.fields[column] = value
    return []


def spreadsheet(rows: Iterable[list[str]]) -> bytes:
    """A header and rows as CSV. A cell that a spreadsheet would run or change becomes a JSON string."""
    header, *body = rows
    out = io.StringIO(newline="")
    writer = csv.writer(out)
    writer.writerow([*header, JSON_CELLS])
    for row in body:
        cells = [cell if _survives(cell) else _as_json(cell) for cell in row]
        changed = (name for name, old, new in zip(header, row, cells, strict=True) if old != new)
        writer.writerow([*cells, " ".join(changed)])
    # Without the mark, Excel reads UTF-8 as the system's code page.
    return out.getvalue().encode("utf-8-sig")


def _survives(cell: str) -> bool:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return True
    visible = cell == cell.strip() and cell.replace("\n", "").isprintable()
    return visible and not (cell.startswith("'") or _FORMULA.search(cell) or _RETYPED.fullmatch(cell))


def _as_json(cell: str) -> str:
    text = "".join(
        c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(cell, ensure_ascii=False)
    )
    return re.sub(
        rf'((?:\A|[,;])[ "\\]*)([{_SIGNS}])', lambda match: f"{match[1]}\\u{ord(match[2]):04x}", text
    )
