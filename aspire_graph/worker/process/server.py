"""The process that loads the agent once, and forks a trial for each request."""

import contextlib
import gc
import os
import selectors
import signal
import socket
import sys
import traceback
from dataclasses import dataclass
from typing import Any

from . import linux, loading, trial
from .channel import Channel
from .plan import Plan


def main(plan: Plan, channel: Channel) -> None:
    os.chdir(plan.places["folder"])
    channel.note("contained", [], pid=os.getpid())
    before = loading.open_descriptors()
    try:
        harness = loading.make_harness(plan)
        if plan.preimports is None:
            harness.load()
        else:
            loading.preimport(plan.preimports)
        harness.warm()
    except BaseException as error:
        channel.request("failed", end=loading.failure(error, plan, "the agent failed to load"))
        return
    hazard = loading.fork_hazard(before) if plan.preimports is None else None
    trial.flush_output()
    # A collection in a trial would otherwise touch, and so copy, every page of the loaded agent.
    gc.freeze()
    channel.request("ready", hazard=hazard, modules=loading.library_modules(plan))
    _Server(plan, channel, harness).serve()


def wake_on_child_exit() -> int:
    """A descriptor that becomes readable when a child ends."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    return readable


@dataclass
class _Running:
    leash: int
    """The parent shuts its end to have the trial killed, and reads the exit code from it."""


class _Server:
    def __init__(self, plan: Plan, channel: Channel, harness: Any) -> None:
        self.plan = plan
        self.control = channel.socket
        self.harness = harness
        self.running: dict[int, _Running] = {}
        self.selector = selectors.PollSelector()
        self.agents_handler = signal.getsignal(signal.SIGCHLD)
        self.woken = wake_on_child_exit()

    def serve(self) -> None:
        self.selector.register(self.control, selectors.EVENT_READ)
        self.selector.register(self.woken, selectors.EVENT_READ)
        while True:
            ready = [key for key, _ in self.selector.select()]
            for key in ready:
                if key.data:
                    self.selector.unregister(key.fd)
                    os.kill(key.data, signal.SIGKILL)
            if any(key.fd == self.woken for key in ready):
                os.read(self.woken, 4096)
                self.reap()
            if any(key.fileobj is self.control for key in ready):
                data, descriptors, _, _ = socket.recv_fds(self.control, 1, 3)
                if not data:
                    return
                self.start(*descriptors)

    def start(self, line: int, leash: int, output: int) -> None:
        pid = os.fork()
        if pid == 0:
            try:
                os.dup2(output, 1)
                os.dup2(output, 2)
                signal.signal(signal.SIGCHLD, self.agents_handler or signal.SIG_DFL)
                ours = [output, leash, self.woken, signal.set_wakeup_fd(-1), self.control.detach()]
                for descriptor in [*ours, *(other.leash for other in self.running.values())]:
                    os.close(descriptor)
                trial.run(self.plan, Channel(line), self.harness)
            except BaseException:
                traceback.print_exc()
                sys.stderr.flush()
            finally:
                os._exit(1)
        os.close(line)
        os.close(output)
        self.running[pid] = _Running(leash)
        self.selector.register(leash, selectors.EVENT_READ, pid)

    def reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if running := self.running.pop(ended[0], None):
                    with contextlib.suppress(KeyError):
                        self.selector.unregister(running.leash)
                    with contextlib.suppress(OSError):
                        os.write(running.leash, b"%d" % linux.exit_code(ended[1]))
                    os.close(running.leash)
