"""Audit hooks for the network: only allowed endpoints and the agent's own servers can be reached."""

import _socket
import contextlib
import errno
import ipaddress
import os
import socket
import weakref
from collections.abc import Callable
from typing import Any

from .plan import Plan
from .stops import NoListener, Stops

_INTERNET = (socket.AF_INET, socket.AF_INET6)


class NetworkGuard:
    def __init__(self, plan: Plan, stops: Stops, writable: Callable[[str], bool]) -> None:
        self.plan = plan
        self.stops = stops
        self._writable = writable
        self._own_names = {"", "localhost", "ip6-localhost", socket.gethostname().lower()}
        self._allowed = {(end["host"], end["port"]) for end in plan.endpoints}
        self._allowed |= {("127.0.0.1", port) for host, port in self._allowed if host == "localhost"}
        self._allowed |= {("localhost", port) for host, port in self._allowed if host == "127.0.0.1"}
        if plan.namespaces:
            self._allowed |= {(end["address"], end["port"]) for end in plan.endpoints}
        self._relayed = [end for end in plan.endpoints if "relay" in end]
        self._allowed |= {("127.0.0.1", end["relay"]) for end in self._relayed}
        self._bound: weakref.WeakSet[socket.socket] = weakref.WeakSet()

    def hooks(self) -> dict[str, Callable[..., None]]:
        return {
            "socket.connect": self._connect,
            "socket.sendto": self._connect,
            "socket.sendmsg": self._connect,
            "socket.bind": self._bind,
            "socket.getaddrinfo": lambda host, port, *_: self._look_up(host, port),
            "socket.gethostbyname": self._look_up,
            "socket.gethostbyaddr": self._look_back,
            "socket.getnameinfo": lambda address: self._look_back(address[0]),
        }

    def cover_gaps(self) -> None:
        """Socket methods resolve a name before they raise their audit event."""

        def checked(method: Callable[..., Any], position: int) -> Callable[..., Any]:
            def call(connection: socket.socket, *args: Any) -> Any:
                address = args[position] if len(args) > position else args[-1] if args else None
                if connection.family in _INTERNET and isinstance(address, tuple) and len(address) > 1:
                    self._look_up(address[0], address[1])
                    if relay := self._relay_for(_name(address[0]), address[1]):
                        args = tuple(relay if argument is address else argument for argument in args)
                try:
                    return method(connection, *args)
                except NoListener:
                    if method is _socket.socket.connect_ex:
                        return errno.ECONNREFUSED
                    raise

            return call

        for name, position in {"connect": 0, "connect_ex": 0, "bind": 0, "sendto": 2, "sendmsg": 3}.items():
            setattr(socket.socket, name, checked(getattr(_socket.socket, name), position))
        if self._allowed and not self.plan.namespaces:
            self._learn_addresses()

    def _relay_for(self, host: str, port: int) -> tuple[str, int] | None:
        ends = (end for end in self._relayed if host in (end["host"], end["address"]) and port == end["port"])
        return next((("127.0.0.1", end["relay"]) for end in ends), None)

    def _learn_addresses(self) -> None:
        resolve = _socket.getaddrinfo

        def getaddrinfo(host: Any, port: Any, *args: Any, **options: Any) -> Any:
            for end in self._relayed:  # Behind a proxy, the name may not resolve at all.
                if _name(host) == end["host"] and str(port or end["port"]) == str(end["port"]):
                    return resolve(end["address"], port, *args, **options)
            found = resolve(host, port, *args, **options)
            addresses = [_name(entry[4][0]) for entry in found]
            for allowed in [allowed for name, allowed in list(self._allowed) if name == _name(host)]:
                self._allowed.update((address, allowed) for address in addresses)
                self.stops.note("resolved", addresses=addresses, port=allowed)
            return found

        vars(_socket)["getaddrinfo"] = getaddrinfo

    def _look_up(self, host: Any, port: Any = None) -> None:
        name = _name(host)
        if not _address(name) and self._is_named(name):
            self.stops.effect()
        if not (_address(name) or name in self._own_names or self._is_named(name)):
            self._stop(f"{name}:{port}" if port else name)

    def _look_back(self, host: Any) -> None:
        if not (self._is_own(_name(host)) or self._is_named(_name(host))):
            self.stops.stop("network", f"a lookup of {_name(host)}")

    def _is_named(self, name: str) -> bool:
        return any(name == allowed for allowed, _ in list(self._allowed))

    def _is_own(self, name: str) -> bool:
        address = _address(name)
        return address.is_loopback or address.is_unspecified if address else name in self._own_names

    def _stop(self, target: str) -> None:
        self.stops.stop("network", f"a connection to {target}, which is not in sandbox.allow")

    def _bind(self, connection: socket.socket, address: Any) -> None:
        if connection.family in _INTERNET:
            host, port = _name(address[0]), address[1]
            parsed = _address(host)
            if port and not (self.plan.namespaces or host == "localhost" or (parsed and parsed.is_loopback)):
                self.stops.stop(
                    "network", f"a server on {host or '*'}:{port}, which other machines could reach"
                )
            if port:
                self.stops.note("answered", port=port)
        elif connection.family == socket.AF_UNIX:
            self._check_unix(address, binding=True)
        with contextlib.suppress(TypeError):
            self._bound.add(connection)

    def _connect(self, connection: socket.socket, address: Any) -> None:
        self.stops.effect()
        if address is None:
            return
        if connection.family == socket.AF_UNIX:
            self._check_unix(address, binding=False)
        elif connection.family not in _INTERNET:
            if not self.plan.namespaces:
                self._stop(repr(address))
        elif (host := _name(address[0]), port := address[1]) not in self._allowed:
            if not self._is_own(host):
                self._stop(f"{host}:{port}")
            elif self._listens(connection, port):
                self.stops.note("answered", port=port)
            else:
                # It may be waiting for a server of its own. The parent makes a stop of it if none ever comes.
                detail = f"a connection to {host}:{port}, which is not in sandbox.allow"
                self.stops.note("knocked", port=port, detail=detail)
                raise NoListener(errno.ECONNREFUSED, f"The sandbox stopped {detail}")

    def _check_unix(self, address: Any, *, binding: bool) -> None:
        name = os.fsdecode(address if isinstance(address, str) else bytes(address))
        if name[:1] in ("", "\0"):
            if binding or self.plan.namespaces or os.fsencode(name) in self._own_addresses(socket.AF_UNIX):
                return
        elif self._writable(os.path.realpath(name)):
            if not (binding or os.path.exists(name)):
                self.stops.note(
                    "missed", kind="network", path=os.path.realpath(name), detail=f"a connection to {name}"
                )
            return
        self.stops.stop("network", f"the use of the Unix socket {name!r}")

    def _own_addresses(self, *families: int, kind: int | None = None) -> list[Any]:
        addresses = []
        for bound in list(self._bound):
            with contextlib.suppress(OSError):
                if bound.family in families and kind in (None, bound.type):
                    addresses.append(bound.getsockname())
        return addresses

    def _listens(self, connection: socket.socket, port: int) -> bool:
        if not self.plan.namespaces:
            return any(own[1] == port for own in self._own_addresses(*_INTERNET, kind=connection.type))
        # The server may be in a child process.
        protocol, state = ("udp", "07") if connection.type == socket.SOCK_DGRAM else ("tcp", "0A")
        for table in (protocol, protocol + "6"):
            with contextlib.suppress(FileNotFoundError), open(f"/proc/self/net/{table}") as rows:
                if any(row[1].endswith(f":{port:04X}") and row[3] == state for row in map(str.split, rows)):
                    return True
        return False


def _name(host: Any) -> str:
    text = bytes(host).decode(errors="replace") if isinstance(host, bytes | bytearray) else str(host or "")
    return str(_address(text) or text.lower().rstrip("."))


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
