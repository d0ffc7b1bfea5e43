"""What the parent can see of a contained process from outside, even after it has died."""

import contextlib
import os
import socket
import subprocess
import sys

from aspire_graph.sandbox.connection import Wire
from aspire_graph.sandbox.relay import Relay
from aspire_graph.sandbox.watch import Message
from aspire_graph.worker.containment.plan import Plan

_FAILED_ATTEMPTS = {
    "a connection to an outside address": ("IpOutNoRoutes", "Ip6OutNoRoutes"),
    "a connection to a local port that is not in sandbox.allow": ("TcpAttemptFails",),
    "a name lookup or datagram": ("UdpNoPorts", "Udp6NoPorts"),
}


class Observer:
    def __init__(self, plan: Plan, *, guest: bool) -> None:
        self.contained = False
        self.handles: dict[str, int] = {}
        self._plan = plan
        self._guest = guest
        self._looked: dict[str, str] = {}
        self._pid = 0
        self.relays: list[Relay] = []
        self._knocked: dict[int, str] = {}
        self._answered: set[int] = set()

    def hear(self, message: Message, line: Wire) -> Message | None:
        """The event that a message amounts to, if any."""
        match message.get("note"):
            case None:
                return message
            case "contained" if not self.contained:
                self._attach(message, line)
            case "missed":
                return self.missed(message["kind"], message["path"], message["detail"])
            case "looked":
                self._looked.setdefault(message["path"], message["detail"])
            case "made":
                self._looked.pop(message["path"], None)
            case "knocked":
                self._knocked.setdefault(message["port"], message["detail"])
            case "answered":
                self._answered.add(message["port"])
        return None

    def missed(self, kind: str, path: str, detail: str) -> Message | None:
        """Not finding a file is a stop if the user has it. For a guest, the user's own machine must look."""
        if os.path.lexists(path):
            return _stop(kind, detail)
        return {"event": "missed", "kind": kind, "detail": detail, "path": path} if self._guest else None

    def _attach(self, message: Message, line: Wire) -> None:
        self.contained = True
        self._pid = message["pid"]
        self.handles = {name: line.descriptors.pop(0) for name in message["handles"]}
        for number, endpoint in enumerate(self._plan.endpoints if self._plan.namespaces else []):
            self.relays.append(Relay(socket.socket(fileno=self.handles.pop(f"endpoint-{number}")), endpoint))

    def late_stops(self) -> list[Message]:
        """Attempts that are only known once the process has ended."""
        details = [detail for port, detail in self._knocked.items() if port not in self._answered]
        # The audit hook refuses before the kernel counts, so these are attempts that it could not see.
        counters = self._counters()
        for attempt, names in _FAILED_ATTEMPTS.items():
            if any(counters.get(name, "0") != "0" for name in names):
                details.append(f"{attempt}, by a child process or native code")
        unfound = (self.missed("read", path, detail) for path, detail in self._looked.items())
        return [*(_stop("network", detail) for detail in details), *filter(None, unfound)]

    def _counters(self) -> dict[str, str]:
        counters: dict[str, str] = {}
        if "snmp" in self.handles:
            rows = [row.split() for row in os.read(self.handles["snmp"], 1 << 16).decode().splitlines()]
            for names, values in zip(rows[::2], rows[1::2], strict=False):
                counters |= {names[0][:-1] + name: value for name, value in zip(names, values, strict=False)}
        if "snmp6" in self.handles:
            words = os.read(self.handles["snmp6"], 1 << 16).decode().split()
            counters |= dict(zip(words[::2], words[1::2], strict=False))
        return counters

    def memory_mb(self) -> float:
        """Resident memory that no file backs, over the process and its descendants."""
        if not self.contained:
            return 0
        if "proc" in self.handles:
            proc = f"/proc/self/fd/{self.handles['proc']}"
            return sum(
                _resident_mb(f"{proc}/{pid}") for pid in os.listdir(proc) if pid.isdigit() and pid != "1"
            )
        if sys.platform == "linux":
            return _resident_mb(f"/proc/{self._pid}")
        listing = subprocess.run(["ps", "-o", "rss=", "-p", str(self._pid)], capture_output=True, check=False)
        return int(listing.stdout.strip() or 0) / 1024

    def close(self) -> None:
        while self.relays:
            self.relays.pop().close()
        while self.handles:
            os.close(self.handles.popitem()[1])


def _resident_mb(process: str) -> float:
    with contextlib.suppress(OSError, ValueError), open(f"{process}/statm") as file:
        _, resident, shared, *_ = map(int, file.read().split())
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE") / (1 << 20)
    return 0


def _stop(kind: str, detail: str) -> Message:
    return {"event": "stop", "kind": kind, "detail": detail}
