"""Checkpoints and memory in PostgreSQL. Needs the `postgres` extra."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from langgraph.checkpoint.serde.base import SerializerProtocol

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.files import FORMAT, require_format
from aspire_graph.redaction import mask

try:
    import psycopg
    from langgraph.checkpoint.postgres import PostgresSaver
    from langgraph.store.postgres import PostgresStore
    from psycopg.conninfo import conninfo_to_dict
    from psycopg.rows import dict_row
except ImportError:
    raise UsageError("--database needs an extra. Install it: pip install 'aspire-graph[postgres]'") from None

# Agents keep LangGraph's tables of the same names, perhaps in this very database.
_SCHEMA = "aspire_graph"
_SETUP_LOCK = 0x41535049
_DEFAULTS = {"connect_timeout": 10, "tcp_user_timeout": 30_000, "keepalives_idle": 10}
_URL = re.compile(r"(postgres(?:ql)?://)(?:([^:@/?]*)(?::([^@/]*))?@)?([^@?]*)(?:\?([^@]*))?")
_SECRET_OPTION = re.compile("password|secret|_key$")


def split_url(url: str) -> tuple[str, list[str]]:
    """The URL without its passwords, and those. No error quotes it, as a mistyped one may show them."""
    try:
        match = _URL.fullmatch(url)
        if not match or not re.fullmatch("[0-9,]*", str(conninfo_to_dict(url).get("port", ""))):
            raise ValueError
    except (psycopg.Error, ValueError):
        raise UsageError(
            "--database is no PostgreSQL URL. Write postgresql://USER@HOST:PORT/NAME, and put the password "
            "in PGPASSWORD or percent-encode it."
        ) from None
    scheme, user, password, place, query = (part or "" for part in match.groups())
    options = [option.partition("=") for option in query.split("&") if option]
    hidden = [option for option in options if _SECRET_OPTION.search(unquote(option[0]))]
    kept = "&".join("".join(option) for option in options if option not in hidden)
    secrets = [secret for secret in (password, *(value for _, _, value in hidden)) if secret]
    public = scheme + (f"{user}@" if user else "") + place + (f"?{kept}" if kept else "")
    return public, [*secrets, *map(unquote, secrets)]


class Database:
    def __init__(self, url: str, serde: SerializerProtocol) -> None:
        self._name, self._secrets = split_url(url)
        options: dict[str, Any] = {**_DEFAULTS, **conninfo_to_dict(url)}
        self._connections: list[psycopg.Connection[dict[str, Any]]] = []
        try:
            with self.guarded():
                # One each, as the two are used from different threads at once.
                self.checkpoints = PostgresSaver(self._connect(options), serde=serde)
                self.memory = PostgresStore(self._connect(options))
                self._set_up(self._connections[0])
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = mask(str(error).strip().partition("\n")[0], self._secrets)
            raise AspireError(
                f"{self._name}: this database cannot be used ({cause}). Check the server, and the password "
                "in --database or PGPASSWORD. A search that had begun continues with --resume."
            ) from None

    def _connect(self, options: dict[str, Any]) -> "psycopg.Connection[dict[str, Any]]":
        connection = psycopg.Connection.connect(autocommit=True, row_factory=dict_row, **options)
        self._connections.append(connection)
        connection.execute(f"SET search_path TO {_SCHEMA}")
        return connection

    def _set_up(self, connection: "psycopg.Connection[dict[str, Any]]") -> None:
        def value(query: str) -> Any:
            return next(iter(connection.execute(query).fetchall()[0].values()))

        # A session that blocked on the lock would deadlock with its holder's CREATE INDEX CONCURRENTLY.
        while not value(f"SELECT pg_try_advisory_lock({_SETUP_LOCK})"):
            time.sleep(0.05)
        if not value(f"SELECT to_regnamespace('{_SCHEMA}')"):
            connection.execute(f"CREATE SCHEMA {_SCHEMA}")
        connection.execute(f"CREATE TABLE IF NOT EXISTS aspire_format AS SELECT {FORMAT} AS format")
        require_format(self._name, value("SELECT max(format) FROM aspire_format"))
        self.checkpoints.setup()
        self.memory.setup()
        value(f"SELECT pg_advisory_unlock({_SETUP_LOCK})")
