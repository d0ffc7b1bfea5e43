"""Where checkpoints and memory are kept."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.store.base import Op, PutOp, Result
from langgraph.store.memory import InMemoryStore

from aspire_graph.errors import UsageError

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


@contextmanager
def checkpoints(folder: Path) -> Iterator[SqliteSaver]:
    with closing(
        sqlite3.connect(folder / "checkpoints.sqlite", _WAIT, check_same_thread=False)
    ) as connection:
        saver = SqliteSaver(connection, serde=_Zipped(allowed_msgpack_modules=None))
        saver.setup()
        # With a write-ahead log this is still safe against a kill, and spares a disk flush at each node.
        connection.execute("PRAGMA synchronous = NORMAL")
        yield saver


class FileStore(InMemoryStore):
    """A LangGraph store that is read from a SQLite file when opened, and writes through to it.

    Several searches may share the file: each writes only its own item.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        with self._connection() as connection:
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
            raise UsageError(
                f"{self._path}: cannot be used as memory ({error}). Name another file with --memory."
            ) from None
