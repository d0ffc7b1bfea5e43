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

MOST_TITLE_LINES = 50
_SIGNS = "=+@\uff1d\uff0b\uff0d\uff20-"
# A spreadsheet that expects another separator starts a new cell after it, whatever the quotes say.
_FORMULA = re.compile(rf'((?:\A|[,;\t\n])[ "]*)([{_SIGNS}])')
_RETYPED = re.compile(r"[\d\s.,:/%$()eE+-]+|true|false", re.IGNORECASE)


class _Header(NamedTuple):
    line: int
    names: list[str]
    separator: str
    padded: bool


class Row(NamedTuple):
    number: int
    cells: list[str]


def read_sheet(text: str, name: str, renamed: Mapping[str, str], notices: list[str]) -> list[Submission]:
    lines = io.StringIO(text, newline="").readlines()
    header = _find_header(lines, renamed)
    if header is None:
        raise no_header(name)
    above = [line for line in lines[: header.line - 1] if re.search(r"\w", line) and not _separator(line)]
    if above:
        notices.append(f"{name}:{header.line}: this is the header. What is above it was not imported.")
    rows = [row for row in _rows(lines, header, name) if _holds_attempt(row, header.names)]
    width = len(header.names)
    # A separator at the end of every row is a habit. At the end of some, it has pushed cells along.
    habit = all(len(cells) > width for _, cells in rows)
    if problems := [
        f"{name}:{line}: this row has {len(cells)} cells, and the header has {width}. "
        f"Put double quotes round each cell that holds {header.separator!r}."
        for line, cells in rows
        if len(cells) > width and (not habit or any(map(str.strip, cells[width:])))
    ]:
        raise SuiteError(problems)
    return read_rows(Row(header.line, header.names), rows, name, renamed)


def starts_with_header(text: str, renamed: Mapping[str, str]) -> bool:
    """Whether the first line names a text column and another known one."""
    header = _find_header(io.StringIO(text, newline="").readlines()[:1], renamed)
    return header is not None and len(meanings(header.names, renamed)) > 1


def read_rows(header: Row, rows: list[Row], name: str, renamed: Mapping[str, str]) -> list[Submission]:
    found = meanings(header.cells, renamed)
    if problem := name_problem(header.cells, found):
        raise SuiteError(f"{name}:{header.number}: {problem}")
    titles = [title if title.strip() else f"column {n}" for n, title in enumerate(header.cells, start=1)]
    attempts = [
        attempt_of(f"{name}:{row.number}", dict(zip(titles, row.cells, strict=False)), found)
        for row in rows
        if _holds_attempt(row, header.cells)
    ]
    if problems := [problem for attempt in attempts for problem in _decode_cells(attempt)]:
        raise SuiteError(problems)
    return attempts


def _holds_attempt(row: Row, names: list[str]) -> bool:
    return any(map(str.strip, row.cells)) and row.cells != names


def no_header(name: str) -> SuiteError:
    return SuiteError(
        f'{name}:1: no header row names a "text" column. Add a first row such as '
        "`text,asks,author,date`, or give --column YOURS=text."
    )


def _separator(line: str) -> str | None:
    match = re.match(r'"?sep=([^\w\r\n"])', line, re.IGNORECASE)
    return match[1] if match else None


def _find_header(lines: list[str], renamed: Mapping[str, str]) -> _Header | None:
    """The first line with a text column and more, or else the first that is a text column alone."""
    declared = _separator(lines[0]) if lines else None
    alone = None
    for number, line in enumerate(lines[:MOST_TITLE_LINES], start=1):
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
    return alone


def _rows(lines: list[str], header: _Header, name: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    ending = lines[header.line - 1].removeprefix(lines[header.line - 1].rstrip("\r\n")) or "\n"
    body = lines[header.line :]
    reader = csv.reader(body, delimiter=header.separator, skipinitialspace=header.padded, strict=True)
    line = header.line + 1
    try:
        for row in reader:
            # Whatever changed the file's line endings changed those inside its cells too.
            yield Row(line, [cell.replace(ending, "\n") for cell in row])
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
