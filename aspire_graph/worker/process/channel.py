"""A process's line to the parent: JSON Lines over a Unix socket.

A message with an `event` key belongs to the trace. One with a `note` key is for the sandbox itself.
"""

import json
import os
import socket
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..protocol import ControlNote, Event, WorkerRequest

if TYPE_CHECKING:
    from typing import Unpack


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self.socket = socket.socket(fileno=descriptor)
        self.socket.settimeout(None)
        self.settled = False
        """False while the agent loads."""
        self.sent = 0
        self._unread = bytearray()
        # Re-entrant, because a finalizer or a signal handler can cause a stop in the middle of a send.
        self._sending = threading.RLock()
        self._asking = threading.RLock()

    def emit(self, event: Event) -> None:
        """Add an event to the trace. It has left the process when this returns."""
        self._send({**event, "time": time.time()})

    def emit_all(self, events: Sequence[Event]) -> None:
        lines = [json.dumps(event, default=repr) + "\n" for event in events]
        with self._sending:
            self.sent += len(lines)
            self.socket.sendall("".join(lines).encode())

    def ask(self, question: WorkerRequest) -> Any:
        """What the parent's `answer` returns for this question."""
        return self.request("ask", question=question)

    def settle(self) -> None:
        """The trial proper starts here: files as they are now are no `change`, and `limits.seconds` runs."""
        self.request("settle")
        self.settled = True

    def note(self, name: str, descriptors: Sequence[int] = (), **fields: "Unpack[ControlNote]") -> None:
        self._send({"note": name, **fields}, descriptors)

    def request(self, name: str, **fields: "Unpack[ControlNote]") -> Any:
        with self._asking:
            self.note(name, **fields)
            return self.receive()

    def receive(self) -> Any:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            data = self.socket.recv(1 << 16)
            if not data:
                os._exit(1)  # The parent has gone. An exception could be swallowed by the agent.
            self._unread += data
        line = self._unread[:end]
        del self._unread[: end + 1]
        return json.loads(line)

    def _send(self, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
        data = json.dumps(message, default=repr).encode() + b"\n"
        with self._sending:
            self.sent += 1
            if descriptors:
                data = data[socket.send_fds(self.socket, [data], descriptors) :]
            self.socket.sendall(data)
