"""The sandbox: which worker a trial goes to."""

import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Self

from aspire_graph.sandbox.environment import environment, interpreter
from aspire_graph.sandbox.line import Line, Output
from aspire_graph.sandbox.scratch import Scratch
from aspire_graph.sandbox.watch import Ended, Message, Watch
from aspire_graph.suite.model import Suite
from aspire_graph.worker.process.plan import PACKAGE_FOLDER, Plan


class Sandbox:
    def __init__(
        self,
        suite: Suite,
        settings: Message,
        *,
        jobs: int = 2,
        live: bool = False,
        _harness: str | None = None,
    ) -> None:
        self._suite, self._settings, self._live, self._harness = suite, settings, live, _harness
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._workers: dict[bool, Any] = {}
        self._failed: Message | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def level(self) -> Literal["namespaces", "audit-hooks"]:
        return "audit-hooks"

    def close(self) -> None:
        self._closed.set()
        while self._workers:
            process, _, _ = self._workers.popitem()[1]
            process.stdin.close()
            process.wait()

    def _start(self, fresh: bool) -> None:
        suite = self._suite
        scratch = Scratch(suite.folder, namespaces=False)
        ours, theirs = socket.socketpair()
        output, line = Output(), Line(ours)
        process = subprocess.Popen(
            [interpreter(suite), os.path.join(PACKAGE_FOLDER, "boot.py"), str(theirs.fileno())],
            stdin=subprocess.PIPE,
            stdout=output.writable,
            stderr=output.writable,
            pass_fds=[theirs.fileno()],
            env=environment(
                suite, home=scratch.places["tmp"], temporary=scratch.places["tmp"], live=self._live
            ),
            start_new_session=True,
        )
        theirs.close()
        self._workers[fresh] = (process, line, output)
        line.send(
            vars(
                Plan(
                    "audit-hooks",
                    self._settings,
                    self._harness,
                    str(scratch.path),
                    scratch.places,
                    str(suite.folder),
                    [],
                    str(Path.home()),
                    [],
                    [],
                    [],
                    [],
                    suite.limits.memory_mb,
                    [],
                    [] if fresh else None,
                )
            )
        )
        watch = Watch(line, output, suite.limits, self._closed)
        for message in watch.messages():
            if message.get("note") == "failed":
                self._failed = message["end"]
                return
            if message.get("note") == "ready":
                line.send(None)
                time.sleep(0.1)
                return
        self._failed = watch.death(process.wait()).event

    def run(
        self,
        job: Message,
        *,
        on_event: Callable[[Message], None],
        answer: Callable[[Message], Any],
        fresh: bool = False,
    ) -> None:
        with self._lock:
            if fresh not in self._workers and not self._failed:
                self._start(fresh)
        if self._failed:
            on_event(dict(self._failed))
            return
        (ours, theirs), (leash, collar), output = socket.socketpair(), socket.socketpair(), Output()
        socket.send_fds(
            self._workers[fresh][1].socket,
            [b"t"],
            [theirs.fileno(), collar.fileno(), output.writable.fileno()],
        )
        theirs.close()
        collar.close()
        line = Line(ours)
        watch = Watch(line, output, self._suite.limits, self._closed)
        watch.set_loading(False)
        line.send(job)
        try:
            for message in watch.messages(leash.fileno()):
                if message.get("note") in ("ask", "settle"):
                    line.send(answer(message["question"]) if "question" in message else None)
                elif "event" in message:
                    on_event(message)
                    if message["event"] == "end":
                        return
            raise watch.death(int(leash.recv(16) or 1))
        except Ended as ended:
            on_event(ended.event)
        finally:
            leash.close()
            line.close()
            output.close()
