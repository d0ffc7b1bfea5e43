"""What a SQLite database holds, whatever its files look like.

A read may touch the journal files, and a write may stay in the write-ahead log, so bytes do not tell.
"""

import contextlib
import json
import os
import shutil
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from aspire_graph.suite import Suite
from aspire_graph.trace import MAX_CONTENT_BYTES, SQLITE_HEADER

MAX_BYTES = 200_000_000
_MAX_STEPS = 500_000_000
_MAIN = "main.db"

Row = tuple[str, tuple[str, ...], tuple[Any, ...]]
"""A table's name, its columns, and the values of one row."""


def needs_databases(suite: Suite) -> bool:
    goals = [goal for workflow in suite.workflows.values() for goal in workflow.goals]
    return any(
        one.changes == "database" or (one.changes == "files" and one.content)
        for one in (*suite.rules, *goals)
    )


def rows_of(path: str) -> Counter[Row] | None:
    """Every row, with the schema and the version numbers as rows too. None if they cannot be read."""
    try:
        # Opening a database replays its journal, so the trial's own files are left alone.
        with tempfile.TemporaryDirectory(prefix="aspire-database-") as folder:
            for ending in ("", "-wal", "-journal"):
                _copy(path + ending, os.path.join(folder, _MAIN + ending))
            with contextlib.closing(sqlite3.connect(os.path.join(folder, _MAIN))) as database:
                return Counter(_rows(database))
    except (OSError, sqlite3.Error):
        return None


def _copy(source: str, target: str) -> None:
    """A link is never followed: the agent chose where it leads."""
    if not os.path.lexists(source):
        return
    with open(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        if not os.path.isfile(source) or os.fstat(file.fileno()).st_size > MAX_BYTES:
            raise OSError(f"{source} is too large, or is not a file")
        with open(target, "wb") as copy:
            shutil.copyfileobj(file, copy)


def _rows(database: sqlite3.Connection) -> Iterator[Row]:
    database.text_factory = lambda data: data.decode(errors="backslashreplace")
    database.set_progress_handler(lambda: 1, _MAX_STEPS)
    database.execute("PRAGMA trusted_schema = OFF")
    for name in ("user_version", "application_id"):
        if (number := database.execute(f"PRAGMA {name}").fetchone()) != (0,):
            yield "pragma", (name,), number
    for kind, name, page, sql in database.execute(
        "SELECT type, name, rootpage, sql FROM sqlite_master"
    ).fetchall():
        yield "sqlite_master", ("name", "sql"), (name, sql)
        # A virtual table has no page, and keeps its rows in ordinary tables. Statistics are no content.
        if kind == "table" and page and not name.startswith("sqlite_stat"):
            cursor = database.execute('SELECT * FROM "{}"'.format(name.replace('"', '""')))
            columns = tuple(column[0] for column in cursor.description)
            yield from ((name, columns, row) for row in cursor)


def is_database(start: bytes) -> bool:
    return start.startswith(SQLITE_HEADER.encode())


def compared(before: Counter[Row] | None, now: Counter[Row] | None) -> dict[str, Any]:
    """The keys of a trace's `DatabaseChange`."""
    if before is None or now is None:
        return {"changed": None}
    added: dict[str, list[dict[str, Any]]] = {}
    room = MAX_CONTENT_BYTES
    for table, columns, values in now - before:
        row = dict(zip(columns, map(_plain, values), strict=True))
        room -= len(json.dumps(row))
        if room < 0:
            break
        added.setdefault(table, []).append(row)
    return {"changed": before != now, "rows": added, "complete": room >= 0}


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value) if value in (float("inf"), float("-inf")) else value
