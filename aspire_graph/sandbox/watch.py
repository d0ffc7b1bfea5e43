"""Following one process, while it loads or runs a trial, within the limits of time and memory."""

import json
import select
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from aspire_graph.errors import SandboxError
from aspire_graph.sandbox.connection import MAX_EVENT_MB, Output, Oversized, Wire
from aspire_graph.sandbox.held_calls import HeldCalls
from aspire_graph.suite.model import Limits

MAX_TRACE_MB = 128
_TICK, _IDLE_TICK = 0.05, 0.2

Message = dict[str, Any]


class ProcessEnded(Exception):
    """The process ended, or must be ended, without an end event of its own."""

    def __init__(self, status: str, detail: str, *, loading: bool = False) -> None:
        super().__init__(detail)
        # A trial that hits a limit was at least watched up to it, unless the agent had not loaded yet.
        lost = status == "crashed" or loading
        self.event: Message = {"event": "end", "status": status, "detail": detail, "lost": lost}


class Watch:
    def __init__(
        self, line: Wire, output: Output, limits: Limits, closed: threading.Event, keys: Iterable[str]
    ) -> None:
        self.memory_mb: Callable[[], float] = lambda: 0
        self.held: HeldCalls | None = None
        self._measured, self._used_mb, self._tick = time.monotonic(), 0.0, _TICK
        # A short value is no real key, and hiding it would garble the trace.
        self._keys = [key for key in keys if len(key) >= 8]
        self._line = line
        self._output = output
        self._limits = limits
        self._closed = closed
        self._lines: deque[bytes] = deque()
        self.loading = True
        """Which clock runs: `load_seconds` or `seconds`."""
        self._left = {True: limits.load_seconds, False: limits.seconds}

    def messages(self, death: int | None = None) -> Iterator[Message]:
        """Each message until the process dies, which `death` shows by becoming readable.

        The clock stands still while the caller handles a message.
        """
        while self._line.open or death is not None:
            started = time.monotonic()
            dead = self._wait(death)
            self._left[self.loading] -= time.monotonic() - started
            self.refuse_if_closed()
            yield from self._read()
            if self.held:  # After the messages, which may say what an allowed host resolved to.
                self._lines += (json.dumps(stop).encode() for stop in self.held.answer())
            if dead:
                yield from self.remaining()
                break
            self._check_limits()
        self.refuse_if_closed()

    def remaining(self) -> Iterator[Message]:
        """What a dead process had already sent."""
        before = -1
        while before < self._line.received:
            before = self._line.received
            yield from self._read()

    def death(self, code: int | None) -> ProcessEnded:
        if code is None:
            how = "was lost with its worker"
        elif code - 128 in set(signal.Signals):
            how = f"was killed by {signal.Signals(code - 128).name}"
        else:
            how = f"exited with code {code}"
        tail = self._hide_keys(self._output.tail())
        when = " while loading" if self.loading else ""
        return ProcessEnded(
            "crashed", f"the agent's process {how}{when}" + (f". Last output:\n{tail}" if tail else "")
        )

    def _hide_keys(self, text: str) -> str:
        for key in self._keys:
            text = text.replace(json.dumps(key)[1:-1], "[key]")
        return text

    def refuse_if_closed(self) -> None:
        if self._closed.is_set():
            raise SandboxError("The sandbox was closed before the trial ended.")

    def _wait(self, death: int | None) -> bool:
        poll = select.poll()
        if self._line.open:
            poll.register(self._line.socket, select.POLLIN | (select.POLLOUT if self._line.unsent else 0))
        if self._output.open:
            poll.register(self._output.readable, select.POLLIN)
        if death is not None:
            poll.register(death, select.POLLIN)
        if self.held and self.held.listener is not None:
            poll.register(self.held.listener, select.POLLIN)
        ready = dict(poll.poll(1000 * max(0.001, min(self._tick, self._left[self.loading]))))
        if self._output.readable.fileno() in ready:
            self._output.read()
        if self._line.unsent:
            self._line.flush()
        return death in ready

    def _read(self) -> Iterator[Message]:
        try:
            self._lines += self._line.read()
        except Oversized:
            raise ProcessEnded("limit", f"an event is larger than the limit of {MAX_EVENT_MB} MB") from None
        while self._lines:
            line = self._lines.popleft()
            try:
                message = json.loads(self._hide_keys(line.decode()))
            except (ValueError, RecursionError):
                message = None
            if not (isinstance(message, dict) and ("event" in message or "note" in message)):
                raise ProcessEnded("crashed", f"the agent's process sent what is no event: {line[:80]!r}")
            if message.get("note") == "resolved" and self.held:
                self.held.destinations.allow(message["addresses"], message["port"])
            yield message
        if self._line.received > MAX_TRACE_MB << 20:
            raise ProcessEnded("limit", f"the trace is larger than the limit of {MAX_TRACE_MB} MB")

    def _check_limits(self) -> None:
        if time.monotonic() - self._measured >= self._tick:
            self._measured, used = time.monotonic(), self.memory_mb()
            # Dozens of trials that wait for a model would otherwise keep the main process busy.
            idle = abs(used - self._used_mb) < 1 and used < self._limits.memory_mb / 2
            self._used_mb, self._tick = used, _IDLE_TICK if idle else _TICK
            if used > self._limits.memory_mb:
                detail = f"the agent used more than limits.memory_mb ({self._limits.memory_mb})"
                raise ProcessEnded("limit", detail, loading=self.loading)
        if self._left[self.loading] <= 0:
            raise ProcessEnded(
                "limit",
                f"loading the agent took more than limits.load_seconds ({self._limits.load_seconds:g})"
                if self.loading
                else f"the trial took more than limits.seconds ({self._limits.seconds:g})",
                loading=self.loading,
            )
