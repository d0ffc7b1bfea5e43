"""Allowed endpoints. A trial listens for them inside its namespace, and the parent carries the bytes."""

import contextlib
import ipaddress
import re
import socket
import threading
from typing import Any

from aspire_graph.errors import UsageError
from aspire_graph.sandbox.proxy import proxy_for, tunnel
from aspire_graph.suite.model import Suite

_ENDPOINT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+)):(\d{1,5})")
_CONNECT_SECONDS = 30
_HTTPS_PORT = 443


def endpoints(suite: Suite, *, live: bool) -> list[dict[str, Any]]:
    """Each endpoint's host and port, and the address that stands for the host inside the sandbox."""
    named = {"sandbox.allow": suite.sandbox.allow, "agent.live.endpoints": suite.agent.live.endpoints * live}
    addresses = {"localhost": "127.0.0.1"}
    found: dict[tuple[str, int], dict[str, Any]] = {}
    for key, entries in named.items():
        for entry in entries:
            match = _ENDPOINT.fullmatch(entry.lower())
            if not match or not 0 < int(match[3]) < 65536:
                raise UsageError(
                    f'{suite.path}: {key} has "{entry}". Write host:port, such as localhost:5432.'
                )
            host, port = (match[1] or match[2]).rstrip("."), int(match[3])
            try:
                address = host = str(ipaddress.ip_address(host))
            except ValueError:
                address = addresses.setdefault(host, str(ipaddress.ip_address("127.77.0.0") + len(addresses)))
            # A database in sandbox.allow is no business of an HTTPS proxy.
            proxied = (port == _HTTPS_PORT or key != "sandbox.allow") and proxy_for(host, port) is not None
            found[address, port] = {"host": host, "port": port, "address": address, "proxied": proxied}
    return list(found.values())


class Relay:
    """Bytes pass unread, so TLS holds from the agent to the endpoint."""

    def __init__(self, listener: socket.socket, endpoint: dict[str, Any]) -> None:
        self._host, self._port = endpoint["host"], endpoint["port"]
        self._proxy = proxy_for(self._host, self._port) if endpoint["proxied"] else None
        self._failure: str | None = None
        self._listener = listener
        self._listener.settimeout(None)
        self._open: set[socket.socket] = set()
        self._closed = False
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        for connection in [self._listener, *self._open]:
            _shut(connection, socket.SHUT_RDWR)

    def take_failure(self) -> str | None:
        """Why the endpoint was last out of reach. The agent saw only a connection that closed at once."""
        failure, self._failure = self._failure, None
        return failure

    def _accept(self) -> None:
        with self._listener, contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=[self._listener.accept()[0]], daemon=True).start()

    def _connect(self) -> socket.socket:
        failures = []
        if self._proxy:
            try:
                return tunnel(self._proxy, self._host, self._port, _CONNECT_SECONDS)
            except OSError as error:
                failures.append(str(error))
        # Proxies tend to tunnel to one port only, and a model on another is usually served in-house.
        if not (self._proxy and self._port == _HTTPS_PORT):
            try:
                return socket.create_connection((self._host, self._port), _CONNECT_SECONDS)
            except OSError as error:
                failures.insert(0, error.strerror or str(error))
        self._failure = f"{self._host}:{self._port} could not be reached: {'; '.join(failures)}"
        raise OSError(self._failure)

    def _carry(self, inner: socket.socket) -> None:
        with inner, contextlib.suppress(OSError), self._connect() as outer:
            self._open.add(outer)
            if not self._closed:
                for connection in (inner, outer):
                    connection.settimeout(None)
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                back = threading.Thread(target=_pump, args=[outer, inner], daemon=True)
                back.start()
                _pump(inner, outer)
                back.join()
            self._open.discard(outer)


def _pump(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    _shut(target, socket.SHUT_WR)


def _shut(connection: socket.socket, how: int) -> None:
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, how)  # An SSLSocket's own would end the other direction too.
