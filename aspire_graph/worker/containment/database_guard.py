"""The standard library's databases, whose C code opens files with no audit event."""

import contextlib
import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

from .file_guard import FileGuard
from .stops import Denied

_Authorizer = Callable[..., int]


def guard_databases(files: FileGuard) -> None:
    """Call it before the agent is imported, so that nothing has kept the unguarded functions."""
    with contextlib.suppress(ImportError):  # Python can be built without any of them.
        _guard_sqlite(importlib.import_module("_sqlite3"), files)
    for name in ("_dbm", "_gdbm"):
        with contextlib.suppress(ImportError):
            _guard_dbm(importlib.import_module(name), files)


def _guard_sqlite(sqlite: Any, files: FileGuard) -> None:
    """ATTACH opens a second file, and so does VACUUM INTO, which SQLite turns into an ATTACH."""
    real_connect, real_connection = sqlite.connect, sqlite.Connection

    def may_attach(name: str | None) -> bool:
        with contextlib.suppress(Denied):
            if name is None:
                what = "an SQLite ATTACH of a parameter or an expression, which audit hooks cannot follow"
                files.stops.stop("native", what)
            files.open_database(name)
            return True
        return False

    def set_authorizer(connection: Any, authorizer_callback: _Authorizer | None) -> None:
        def authorize(action: int, *details: Any) -> int:
            # What the agent's own authorizer refuses would not happen in production either.
            verdict: int = authorizer_callback(action, *details) if authorizer_callback else sqlite.SQLITE_OK
            attaches = action == sqlite.SQLITE_ATTACH and verdict == sqlite.SQLITE_OK
            return sqlite.SQLITE_DENY if attaches and not may_attach(details[0]) else verdict

        real_connection.set_authorizer(connection, authorize)

    def initialize(connection: Any, *args: Any, **options: Any) -> None:
        real_connection.__init__(connection, *args, **options)
        set_authorizer(connection, None)

    members = {"__init__": initialize, "set_authorizer": set_authorizer, "__module__": "sqlite3"}
    guarded = type("Connection", (real_connection,), members)

    def connect(*args: Any, **options: Any) -> Any:
        if len(args) < 6:  # The sixth is the factory.
            options.setdefault("factory", guarded)
        return real_connect(*args, **options)

    for module in filter(None, map(sys.modules.get, ("_sqlite3", "sqlite3", "sqlite3.dbapi2"))):
        vars(module).update(connect=connect, Connection=guarded)


def _guard_dbm(dbm: Any, files: FileGuard) -> None:
    real_open = dbm.open

    def open_database(name: Any, flags: str = "r", *args: Any) -> Any:
        files.open_file(name, os.O_RDONLY if flags.startswith("r") else os.O_RDWR)
        return real_open(name, flags, *args)

    dbm.open = open_database
