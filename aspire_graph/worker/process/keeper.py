"""The worker's first process. It runs nothing of the agent, and clears up when the parent goes."""

import contextlib
import os
import select
import signal
import sys
import traceback

from ..containment import linux
from ..containment.plan import Plan, remove_tree
from . import server
from .channel import Channel


def main(control: int) -> None:
    channel = Channel(control)
    plan = Plan(**channel.receive())
    # The parent never writes to our stdin, so it becomes readable only when the parent closes it or dies.
    lifeline = os.dup(0)
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.chdir("/")
    linux.adopt_orphans()
    child = os.fork()
    if child == 0:
        try:
            os.close(lifeline)
            os.setpgid(0, 0)
            linux.die_with_parent()
            server.main(plan, channel)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    # A cancelled job may signal all of its processes at once. This one must stay to clear up.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    status = _wait(child, lifeline)
    _end_descendants(child)
    if status is not None:
        with contextlib.suppress(OSError):
            channel.note("exited", code=linux.exit_code(status))
        channel.socket.close()
        os.read(lifeline, 1)  # The parent may still be looking for changed files.
    remove_tree(plan.scratch)
    os._exit(0)


def _wait(child: int, lifeline: int) -> int | None:
    """The child's wait status, or None if the parent went first."""
    woken, _ = server.wake_on_child_exit()
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return status
        if pid:
            continue
        if lifeline in select.select([lifeline, woken], [], [])[0]:
            return None
        os.read(woken, 4096)


def _end_descendants(child: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            for pid in linux.children() if sys.platform == "linux" else [child]:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
