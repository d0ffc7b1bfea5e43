"""The parent's end of a channel, and of a process's output."""

import contextlib
import json
import os
import select
import socket
from collections.abc import Callable
from typing import Any

MAX_EVENT_MB = 16
_TAIL_BYTES = 2000


class Oversized(Exception):
    """A message is longer than MAX_EVENT_MB."""


class Wire:
    """Never blocks, so that a process which has stopped reading cannot hold up the clock."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self.socket = connection
        self.unsent = bytearray()
        self.descriptors: list[int] = []
        self.received = 0
        self.open = True
        self._unread = bytearray()

    def send(self, message: Any) -> None:
        self.unsent += json.dumps(message).encode() + b"\n"
        self.flush()

    def flush(self) -> None:
        try:
            del self.unsent[: self.socket.send(self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.unsent.clear()  # The process has died, which reading finds out.

    def read(self) -> list[bytes]:
        """The messages that one read completes."""
        try:
            data, descriptors, _, _ = socket.recv_fds(self.socket, 1 << 18, 200)
        except BlockingIOError:
            return []
        except ConnectionError:
            data, descriptors = b"", []
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        self.descriptors += descriptors
        if not data:
            self.open = False
            return []
        self.received += len(data)
        if len(self._unread) + len(data.partition(b"\n")[0]) > MAX_EVENT_MB << 20:
            raise Oversized
        self._unread += data
        if b"\n" not in data:
            return []
        *messages, self._unread = self._unread.split(b"\n")
        return [bytes(message) for message in messages]

    def close(self) -> None:
        self.socket.close()
        while self.descriptors:
            os.close(self.descriptors.pop())


class Output:
    """A pipe for stdout and stderr, of which only the tail is kept."""

    def __init__(self) -> None:
        readable, writable = os.pipe()
        os.set_blocking(readable, False)
        self.readable = os.fdopen(readable, "rb", buffering=0)
        self.writable = os.fdopen(writable, "wb", buffering=0)
        self.open = True
        self._tail = b""

    def read(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self.readable.fileno(), 1 << 16)
            self.open = bool(data)
            self._tail = (self._tail + data)[-_TAIL_BYTES:]

    def tail(self) -> str:
        self.read()
        return self._tail.decode(errors="replace").strip()

    def close(self) -> None:
        self.readable.close()
        self.writable.close()


class Ties:
    """All that joins the parent to one trial's process. Closing them has the process killed."""

    def __init__(self, fork: Callable[[list[int]], None]) -> None:
        with contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:
            near, far = socket.socketpair()
            self.line = ours.enter_context(contextlib.closing(Wire(near)))
            theirs.enter_context(far)
            self.output = ours.enter_context(contextlib.closing(Output()))
            theirs.enter_context(self.output.writable)
            self.leash, collar = socket.socketpair()
            ours.enter_context(self.leash)
            theirs.enter_context(collar)
            fork([far.fileno(), collar.fileno(), self.output.writable.fileno()])
            self.close = ours.pop_all().close

    @property
    def cut(self) -> bool:
        """Whether the process has ended."""
        poll = select.poll()
        poll.register(self.leash, select.POLLIN)
        return bool(poll.poll(0))
