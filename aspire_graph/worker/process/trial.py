"""One trial, in its forked process."""

import contextlib
import os
import sys
from typing import Any

from . import loading
from .channel import Channel
from .plan import Plan


def run(plan: Plan, channel: Channel, harness: Any) -> None:
    channel.note("contained", [], pid=os.getpid())
    job = channel.receive()
    try:
        if plan.preimports is not None:
            harness.load()
        end = harness.run(job, channel)
    except BaseException as error:
        end = loading.failure(error, plan, "the trial failed")
    channel.emit(end)
    os._exit(0)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
