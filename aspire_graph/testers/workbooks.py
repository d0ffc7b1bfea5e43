"""Attempts in an Excel workbook. No formula is run: a cell holds what the spreadsheet last showed."""

import datetime
import io
import itertools
import warnings
import zipfile
from collections.abc import Mapping
from typing import Any

from aspire_graph.suite import SuiteError
from aspire_graph.testers.columns import Submission, meanings
from aspire_graph.testers.sheets import MOST_TITLE_LINES, Row, no_header, read_rows

_MAX_UNPACKED_BYTES = 200_000_000

Cells = list[tuple[Any, Any]]
"""Each cell of a row as it is shown, and as it is written."""


def read_workbook(raw: bytes, name: str, renamed: Mapping[str, str], notices: list[str]) -> list[Submission]:
    """Of every visible sheet that has a text column."""
    sheets = _sheets(raw, name)
    attempts, unread = [], []
    for title, (visible, cells) in sheets.items():
        place = f"{name}[{title}]" if len(sheets) > 1 else name
        header = _find_header(cells, renamed) if visible else None
        if header is None:
            unread += [title] if cells else []
            continue
        if header.number > min(cells):
            notices.append(f"{place}:{header.number}: this is the header. What is above it was not imported.")
        rows = [
            Row(number, [_text(f"{place}:{number}", *cell) for cell in row])
            for number, row in cells.items()
            if number > header.number
        ]
        width = max(len(row.cells) for row in (header, *rows))
        header.cells.extend([""] * (width - len(header.cells)))
        attempts += read_rows(header, rows, place, renamed)
    if unread and not attempts:
        raise no_header(name)
    if unread:
        notices.append(f"{name}: NOT read, as hidden or without a text column: {', '.join(unread)}.")
    return attempts


def _sheets(raw: bytes, name: str) -> dict[str, tuple[bool, dict[int, Cells]]]:
    """By title: whether the sheet is visible, and its rows that hold something, by number."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive, warnings.catch_warnings(action="ignore"):
            if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise ValueError(f"it is over {_MAX_UNPACKED_BYTES // 10**6} MB when unpacked")
            shown, written = (
                load_workbook(io.BytesIO(raw), read_only=True, data_only=values) for values in (True, False)
            )
            return {
                sheet.title: (sheet.sheet_state == "visible", _rows(sheet, written[sheet.title]))
                for sheet in shown.worksheets
            }
    except Exception as error:  # A damaged workbook fails in the zip, the XML or any part of the reader.
        cure = 'Save it as .xlsx, or its sheet as "CSV UTF-8".'
        raise SuiteError(f"{name}: this cannot be read as an Excel workbook ({error}). {cure}") from None


def _rows(shown: Any, written: Any) -> dict[int, Cells]:
    # Some programs record a sheet's size wrongly, which would cut it short.
    shown.reset_dimensions()
    written.reset_dimensions()
    return {
        number: list(zip(values, formulas, strict=True))
        for number, (values, formulas) in enumerate(zip(shown.rows, written.rows, strict=True), start=1)
        if any(cell.value is not None for cell in formulas)
    }


def _find_header(cells: dict[int, Cells], renamed: Mapping[str, str]) -> Row | None:
    """The first row with a text column and more, or else the first with a text column alone."""
    found = []
    for number, row in itertools.islice(cells.items(), MOST_TITLE_LINES):
        names = [str(shown.value or "") for shown, _ in row]
        known = meanings(names, renamed).values()
        if "text" in known:
            found.append((len(known) == 1, Row(number, names)))
    return min(found)[1] if found else None


def _text(place: str, shown: Any, written: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = shown.value
    if shown.data_type == "e" or (value is None and written.data_type == "f" and shown.data_type == "n"):
        raise SuiteError(
            f"{place}: cell {written.coordinate} holds an error, or a formula that was never worked out. "
            "If it is meant as text, type an apostrophe before it."
        )
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(unescape(str(value)))
