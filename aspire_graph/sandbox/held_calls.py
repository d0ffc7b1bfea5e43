"""System calls that no audit hook sees: those of child processes and native code.

The kernel holds each call that changes a file until the parent has seen it. Under namespaces this only
records, and the read-only mounts refuse. Under Landlock it holds connections too, and refuses here.
"""

import contextlib
import errno
import fcntl
import select
import struct
from typing import Any

from aspire_graph.sandbox.destinations import Destinations
from aspire_graph.sandbox.writes import refused_writes
from aspire_graph.worker.containment.plan import Plan
from aspire_graph.worker.containment.syscalls import machine

_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_CALL = struct.Struct("QIIiIQ6Q")


class HeldCalls:
    def __init__(self, listener: int, plan: Plan) -> None:
        self.listener: int | None = listener
        """None once every process that it listened to has gone."""
        self.destinations = Destinations(plan)
        self._plan = plan

    def answer(self) -> list[dict[str, Any]]:
        """Answer the call that is waiting, if there is one. Returns the stops that it amounts to."""
        if self.listener is None:
            return []
        poll = select.poll()
        poll.register(self.listener, select.POLLIN)
        state = dict(poll.poll(0)).get(self.listener, 0)
        stops: list[dict[str, Any]] = []
        if state & select.POLLHUP:
            self.listener = None
        elif state & select.POLLIN:
            with contextlib.suppress(OSError):  # The caller may be killed at any point.
                buffer = bytearray(_CALL.size)
                fcntl.ioctl(self.listener, _RECEIVE, buffer)
                call, pid, _, number, _, _, *arguments = _CALL.unpack(buffer)
                refused, stops = self._judge(pid, number, arguments)
                reply = (-errno.EACCES, 0) if refused else (0, _CONTINUE)
                fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", call, 0, *reply))
        return stops

    def _judge(self, pid: int, number: int, arguments: list[int]) -> tuple[bool, list[dict[str, Any]]]:
        if write := machine().writes.get(number):
            paths = refused_writes(pid, write, arguments, self._plan)
            stops = [_stop("write", f"a write to {path}, outside the agent's folder") for path in paths]
            return bool(paths) and not self._plan.namespaces, stops
        allowed, attempt = self.destinations.judge(pid, machine().sends[number], arguments)
        return not allowed, [_stop("network", attempt)] if attempt else []


def _stop(kind: str, attempt: str) -> dict[str, Any]:
    return {"event": "stop", "kind": kind, "detail": f"{attempt}, by a child process or native code"}
