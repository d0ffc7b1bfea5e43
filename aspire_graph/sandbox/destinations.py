"""Where a held connection or datagram is going, and whether it may, where trials share our network."""

import contextlib
import ipaddress
import os
import socket
import struct
from collections.abc import Iterator

from aspire_graph.sandbox.writes import read_memory
from aspire_graph.worker.containment.plan import Plan, inside
from aspire_graph.worker.containment.syscalls import Send

Verdict = tuple[bool, str | None]
"""Whether the call may go on and, if a refusal is worth a stop, what was attempted."""

_ALLOWED: Verdict = True, None
_DNS_PORT = 53
# The C library asks these first when it looks up a user or a host, and does without them.
_NAME_SERVICES = ("/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/var/lib/sss")


class Destinations:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._direct = [(end["host"], end["port"]) for end in plan.endpoints if "relay" not in end]
        self._allowed = {("127.0.0.1", end["relay"]) for end in plan.endpoints if "relay" in end}
        self._allowed.update(self._direct)
        self._looks_up = any(
            end["host"] not in (end["address"], "localhost") and "relay" not in end for end in plan.endpoints
        )

    def allow(self, addresses: list[str], port: int) -> None:
        """What an allowed host resolved to. The answer may differ each time that it is looked up."""
        self._allowed.update((address, port) for address in addresses)

    def judge(self, pid: int, send: Send, arguments: list[int]) -> Verdict:
        try:
            place, size = arguments[send.address], arguments[send.address + 1]
            if send.in_header:
                place, size = struct.unpack("PI", read_memory(pid, place, 12))
            if not place:
                return _ALLOWED  # The socket is connected already.
            raw = read_memory(pid, place, min(size & 0xFFFFFFFF, 128))
            family, port = struct.unpack_from("H", raw)[0], int.from_bytes(raw[2:4], "big")
            if family == socket.AF_UNIX:
                return self._judge_unix(pid, os.fsdecode(raw[2:]))
            if family not in (socket.AF_INET, socket.AF_INET6):
                return _ALLOWED  # Netlink reaches only the kernel, and seccomp refuses the other families.
            address = ipaddress.ip_address(raw[4:8] if family == socket.AF_INET else raw[8:24])
            protocol = os.getxattr(f"/proc/{pid}/fd/{arguments[0] & 0xFFFFFFFF}", "system.sockprotoname")
            host = str(getattr(address, "ipv4_mapped", None) or address)
            return self.judge_internet(pid, host, port, tcp=b"TCP" in protocol, sends=send.sends)
        except (OSError, ValueError, OverflowError, struct.error):
            return False, "a connection to an address that could not be read"

    def judge_internet(self, pid: int, host: str, port: int, *, tcp: bool, sends: bool) -> Verdict:
        address = ipaddress.ip_address(host)
        is_local = address.is_loopback or address.is_unspecified
        if self._is_allowed(host, port) or (is_local and _listens(pid, "tcp" if tcp else "udp", port)):
            return _ALLOWED
        if port == _DNS_PORT:
            return _ALLOWED if self._looks_up else (False, "a name lookup")
        if not (tcp or sends):
            return False, None  # The C library connects UDP sockets, and sends nothing, to sort addresses.
        return False, f"a connection to {host}:{port}, which is not in sandbox.allow"

    def _is_allowed(self, host: str, port: int) -> bool:
        for name, allowed_port in self._direct:
            if allowed_port == port and (host, port) not in self._allowed:
                with contextlib.suppress(OSError):
                    self.allow([str(entry[4][0]) for entry in socket.getaddrinfo(name, port)], port)
        return (host, port) in self._allowed

    def _judge_unix(self, pid: int, name: str) -> Verdict:
        if name.startswith("\0"):
            shown = name.replace("\0", "@")
            if any(row[7:] == [shown] and row[6] in _own_sockets(pid) for row in _table(pid, "unix")):
                return _ALLOWED
        else:
            shown = os.path.realpath(os.path.join(f"/proc/{pid}/cwd", name.partition("\0")[0]))
            if not os.path.exists(shown) or any(inside(shown, one) for one in self._plan.places.values()):
                return _ALLOWED
            if any(inside(shown, service) for service in _NAME_SERVICES):
                return False, None
        return False, f"the use of the Unix socket {shown!r}"


def _listens(pid: int, protocol: str, port: int) -> bool:
    own, state = _own_sockets(pid), "0A" if protocol == "tcp" else "07"
    rows = (row for table in (protocol, protocol + "6") for row in _table(pid, table))
    return any(row[1].endswith(f":{port:04X}") and row[3] == state and row[9] in own for row in rows)


def _table(pid: int, name: str) -> Iterator[list[str]]:
    with contextlib.suppress(FileNotFoundError), open(f"/proc/{pid}/net/{name}", errors="replace") as rows:
        yield from map(str.split, rows)


def _own_sockets(pid: int) -> set[str]:
    """Their inode numbers."""
    found = set()
    for name in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(OSError):
            found.add(os.readlink(f"/proc/{pid}/fd/{name}").removeprefix("socket:[").removesuffix("]"))
    return found
