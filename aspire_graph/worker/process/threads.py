"""Wait for the agent's threads: what it left to one would happen in production, even after the reply."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterable


def await_threads(known: set[threading.Thread], *, daemons: float, others: float | None) -> None:
    """Give threads that are not `known` so many seconds to end. With None, only the trial's limit applies."""
    if not set(threading.enumerate()) - known:
        return
    deadline = None if others is None else time.monotonic() + others
    if pools := sys.modules.get("concurrent.futures.thread"):
        # What the interpreter does at exit: pools finish their queues, and their idle threads end.
        vars(pools)["_shutdown"] = True
        queues = dict(pools._threads_queues)
        for queue in queues.values():
            queue.put(None)
        _join(queues, deadline)
        # But the process goes on, and after a warm-up it is forked.
        vars(pools)["_shutdown"] = False
    started, daemons_deadline = set(threading.enumerate()) - known, time.monotonic() + daemons
    _join([thread for thread in started if not thread.daemon], deadline)
    _join([thread for thread in started if thread.daemon], daemons_deadline)


def _join(threads: Iterable[threading.Thread], deadline: float | None) -> None:
    for thread in threads:
        with contextlib.suppress(RuntimeError, AssertionError):  # One that Python did not start.
            thread.join(None if deadline is None else max(0.0, deadline - time.monotonic()))
