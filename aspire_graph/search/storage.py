"""Where checkpoints and memory are kept."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import BaseStore, Op, PutOp, Result
from langgraph.store.memory import InMemoryStore

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.files import FORMAT, require_format

if TYPE_CHECKING:
    from aspire_graph.search.postgres import Database

_WAIT = 30
_ZIPPED = "+zlib"


class _Zipped(JsonPlusSerializer):
    """Each checkpoint holds the whole threat graph, which packs to a small part of its size."""

    def dumps_typed(self, obj: Any) -> tuple[str, bytes]:
        kind, data = super().dumps_typed(obj)
        return (kind + _ZIPPED, zlib.compress(data, 1)) if len(data) > 500 else (kind, data)

    def loads_typed(self, data: tuple[str, bytes]) -> Any:
        kind, payload = data
        zipped = kind.endswith(_ZIPPED)
        return super().loads_typed(
            (kind.removesuffix(_ZIPPED), zlib.decompress(payload) if zipped else payload)
        )


class Storage:
    """A search's checkpoints and memory: in SQLite files, or in the PostgreSQL database at `url`."""

    def __init__(self, folder: Path, url: str | None) -> None:
        self._folder, self._opened = folder, ExitStack()
        self._database: Database | None = None
        serde = _Zipped(allowed_msgpack_modules=None)
        self.checkpoints: BaseCheckpointSaver[Any]
        if url:
            from aspire_graph.search import postgres

            self._database = self._opened.enter_context(closing(postgres.Database(url, serde)))
            self.checkpoints = self._database.checkpoints
            return
        file = folder / "checkpoints.sqlite"
        with self.guarded(), ExitStack() as opening:
            connection = opening.enter_context(closing(sqlite3.connect(file, _WAIT, check_same_thread=False)))
            _require_format(file, connection)
            self.checkpoints = saver = SqliteSaver(connection, serde=serde)
            saver.setup()
            # With a write-ahead log this is still safe against a kill, and spares a disk flush at each node.
            connection.execute("PRAGMA synchronous = NORMAL")
            self._opened = opening.pop_all()

    def close(self) -> None:
        self._opened.close()

    def forget_before(self, checkpoint: str) -> None:
        """Only the last checkpoint is ever read: earlier rounds are in the journal."""
        if isinstance(self.checkpoints, SqliteSaver):
            with self.checkpoints.cursor() as cursor:
                for table in ("checkpoints", "writes"):
                    cursor.execute(f"DELETE FROM {table} WHERE checkpoint_id < ?", [checkpoint])

    def memory(self, file: Path | None) -> BaseStore:
        if self._database and file is None:
            return self._database.memory
        return FileStore(file or self._folder.parent.parent / "memory.sqlite")

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            with self._database.guarded() if self._database else nullcontext():
                yield
        except (sqlite3.Error, zlib.error) as error:
            raise AspireError(
                f"{self._folder}: its files cannot be used ({error}). Fix that, then continue with --resume."
            ) from None


def without_password(url: str) -> str:
    from aspire_graph.search.postgres import split_url

    return split_url(url)[0]


def _require_format(file: Path, connection: sqlite3.Connection) -> None:
    connection.execute(f"CREATE TABLE IF NOT EXISTS aspire_format AS SELECT {FORMAT} AS format")
    require_format(file, connection.execute("SELECT max(format) FROM aspire_format").fetchone()[0])


class FileStore(InMemoryStore):
    """A LangGraph store that is read from a SQLite file when opened, and writes through to it.

    Several searches may share the file: each writes only its own item.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        with self._connection() as connection:
            _require_format(path, connection)
            connection.execute(
                "CREATE TABLE IF NOT EXISTS aspire_memory"
                " (namespace TEXT, key TEXT, value TEXT, time REAL, PRIMARY KEY (namespace, key))"
            )
            rows = connection.execute("SELECT namespace, key, value FROM aspire_memory ORDER BY time DESC")
            super().batch(
                [PutOp(tuple(json.loads(space)), key, json.loads(value)) for space, key, value in rows]
            )

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        for put in (op for op in ops if isinstance(op, PutOp)):
            place = (json.dumps(put.namespace), put.key)
            with self._connection() as connection:
                connection.execute("DELETE FROM aspire_memory WHERE namespace = ? AND key = ?", place)
                if put.value is not None:
                    row = (*place, json.dumps(put.value), time.time())
                    connection.execute("INSERT INTO aspire_memory VALUES (?, ?, ?, ?)", row)
        return super().batch(ops)

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return self.batch(ops)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, _WAIT)) as connection, connection:
                yield connection
        except (OSError, ValueError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                raise AspireError(
                    f"{self._path}: cannot be written ({error}). Fix that, then continue with --resume."
                ) from None
            raise UsageError(
                f"{self._path}: cannot be used as memory ({error}). Name another file with --memory."
            ) from None
