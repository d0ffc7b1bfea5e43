"""The process that loads the agent once, and forks a trial for each request."""

import contextlib
import functools
import gc
import importlib
import os
import resource
import selectors
import signal
import socket
import sys
import traceback
from dataclasses import dataclass
from typing import Any

from ..containment import landlock, linux
from ..containment.audit_hook import AuditHook
from ..containment.namespaces import Namespaces
from ..containment.plan import Plan, inside
from . import loading, trial
from .channel import Channel
from .imports import Imports
from .reseed import Reseeder


def main(plan: Plan, channel: Channel) -> None:
    try:
        namespaces = Namespaces(plan, channel) if plan.namespaces else None
        _set_limits(plan)
        if plan.level == "landlock":
            landlock.enter(plan, functools.partial(trial.announce, channel))
        else:
            handles = {**namespaces.open_network(), "root": os.open("/", os.O_PATH)} if namespaces else {}
            trial.announce(channel, handles)
    except OSError as error:
        channel.request("unavailable", reason=str(error).removeprefix(f"[Errno {error.errno}] "))
        return
    _enter_folder(plan)
    _Server(plan, channel, namespaces).serve()


def _set_limits(plan: Plan) -> None:
    # The parent enforces memory_mb on what is resident. This only catches one enormous allocation, and is
    # loose because it also counts thread stacks and buffers that are never touched.
    for limit, value in {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_DATA: (2 * plan.memory_mb + 4096) << 20,
    }.items():
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))


def _enter_folder(plan: Plan) -> None:
    copy = plan.places["folder"]
    os.chdir(copy)
    sys.path += [path for path in plan.paths if not inside(path, plan.folder)]

    def moved(path: str) -> str:
        there = copy + path[len(plan.folder) :]
        found = inside(path, plan.folder) and (os.path.exists(there) or os.path.exists(there + ".py"))
        return there if found else path

    # An editable install must lead to the copy, where files may be planted in and written.
    sys.path[:] = map(moved, sys.path)
    for name, module in sys.modules.items():
        mapping = getattr(module, "MAPPING", {}) if name.startswith("__editable__") else {}
        mapping.update({package: moved(path) for package, path in mapping.items()})


def wake_on_child_exit() -> tuple[int, int]:
    """A descriptor that becomes readable when a child ends, and the other end of its pipe."""
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    return readable, writable


@dataclass
class _Running:
    leash: int
    """The parent shuts its end to have the trial killed, and reads the exit code from it."""
    pid: int
    first: int | None = None
    """The first process of the trial's namespace. Its death takes all the others along."""
    stack: object = None
    code: int = 0


class _Server:
    def __init__(self, plan: Plan, channel: Channel, namespaces: Namespaces | None) -> None:
        self.plan = plan
        self.channel = channel
        self.namespaces = namespaces
        self.guard = AuditHook(plan, namespaces.read_only if namespaces else [])
        self.reseeder = Reseeder()
        self.imports = Imports(plan, self.guard)
        self.running: dict[int, _Running] = {}
        """By the pid that it is waiting for."""
        self.selector = selectors.PollSelector()
        self.harness: Any = None
        self.loaded = False

    def use_capabilities(self, effective: bool) -> None:
        """Setting up a trial's namespaces needs them. The agent's code must run without."""
        if self.namespaces:
            linux.set_capabilities(effective=effective, permitted=True)

    def load(self) -> bool:
        """Load the agent or, given a list of modules, only those."""
        preimports = self.channel.receive()
        self.loaded = preimports is None
        before = loading.open_descriptors()
        self.use_capabilities(False)
        self.guard.channel = self.channel
        try:
            with loading.few_collections():
                self.harness = loading.make_harness(self.plan)
                if self.loaded:
                    self.harness.load()
                else:
                    loading.preimport(preimports)
                self.harness.warm()
        except BaseException as error:
            self.channel.request("failed", end=loading.failure(error, self.plan, "the agent failed to load"))
            return False
        hazard = loading.fork_hazard(self.plan, before) if self.loaded else None
        self.reseeder.keep()
        self.imports.keep()
        if "ssl" in sys.modules:
            importlib.import_module(".certificates", __package__).defer_loading()
        # A collection in a trial would otherwise touch, and so copy, every page of the loaded agent.
        gc.freeze()
        # With a hazard no answer comes, so nothing that the load left running is ever without its guard.
        self.channel.request("ready", hazard=hazard, modules=loading.library_modules(self.plan))
        self.guard.channel = None
        self.use_capabilities(True)
        return True

    def learn(self) -> None:
        """Import what trials had to. If that leaves a trace, the guard stays on and no more trials come."""
        wanted = self.channel.request("listening")
        self.use_capabilities(False)
        self.guard.channel, self.guard.inert = self.channel, True
        with loading.few_collections():
            fit = self.imports.take(wanted, self.harness.warm)
        gc.freeze()
        self.channel.note("learned" if fit else "spoiled")
        if fit:
            self.guard.channel, self.guard.inert = None, False
            self.use_capabilities(True)

    def serve(self) -> None:
        if not self.load():
            return
        control = self.channel.socket
        self.agents_handler = signal.getsignal(signal.SIGCHLD)
        self.woken, self.waker = wake_on_child_exit()
        self.selector.register(control, selectors.EVENT_READ)
        self.selector.register(self.woken, selectors.EVENT_READ)
        self.channel.note("serving")
        while True:
            ready = [key for key, _ in self.selector.select()]
            for key in ready:
                if key.data:
                    self.selector.unregister(key.fd)
                    os.kill(key.data.first or key.data.pid, signal.SIGKILL)
            if any(key.fd == self.woken for key in ready):
                os.read(self.woken, 4096)
                self.reap()
            if any(key.fileobj is control for key in ready):
                data, descriptors, _, _ = socket.recv_fds(control, 1, 3)
                if not data:
                    return
                if descriptors:
                    self.start(*descriptors)
                else:
                    self.learn()

    def start(self, line: int, leash: int, output: int) -> None:
        running = _Running(leash, *self.namespaces.fork()) if self.namespaces else _Running(leash, os.fork())
        if running.pid == 0:
            try:
                self.become_trial(line, leash, output)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(line)
        os.close(output)
        self.running[running.pid] = running
        self.selector.register(leash, selectors.EVENT_READ, running)

    def become_trial(self, line: int, leash: int, output: int) -> None:
        linux.die_with_parent()
        os.dup2(output, 1)
        os.dup2(output, 2)
        signal.signal(signal.SIGCHLD, self.agents_handler or signal.SIG_DFL)
        # What this returns is no guide: from Python 3.12, asyncio has reset it after the fork.
        signal.set_wakeup_fd(-1)
        ours = [output, leash, self.woken, self.waker, self.channel.socket.detach()]
        for descriptor in [*ours, *(other.leash for other in self.running.values())]:
            os.close(descriptor)
        channel = Channel(line)
        handles = self.namespaces.enter_trial() if self.namespaces else {}
        self.reseeder.renew()
        # It may have been forked ahead. To the parent, a trial that has not announced itself has not begun.
        channel.socket.recv(1, socket.MSG_PEEK)
        trial.announce(channel, handles)
        trial.run(self.plan, channel, self.harness, self.guard, self.imports, loaded=self.loaded)

    def reap(self) -> None:
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = ended
                running = self.running.pop(pid, None)
                if running is None:
                    continue
                if pid == running.pid:
                    running.code = linux.exit_code(status)
                    if running.first:
                        os.kill(running.first, signal.SIGKILL)
                        self.running[running.first] = running
                        continue
                with contextlib.suppress(KeyError):
                    self.selector.unregister(running.leash)
                with contextlib.suppress(OSError):
                    os.write(running.leash, b"%d" % running.code)
                os.close(running.leash)
