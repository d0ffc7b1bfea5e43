"""One trial, in its forked process."""

import contextlib
import gc
import io
import os
import threading
from typing import Any, NoReturn

from ..containment.audit_hook import AuditHook
from ..containment.plan import Plan
from . import loading
from .channel import Channel
from .imports import Imports
from .threads import await_threads

_GRACE_SECONDS = 1.0


def announce(channel: Channel, handles: dict[str, int]) -> None:
    """Give the parent what it watches this process through, and keep none of it."""
    channel.note("contained", list(handles.values()), handles=list(handles), pid=os.getpid())
    for descriptor in handles.values():
        os.close(descriptor)


def run(
    plan: Plan, channel: Channel, harness: Any, guard: AuditHook, imports: Imports, *, loaded: bool
) -> NoReturn:
    os.chdir(plan.places["folder"])
    imports.follow()
    job = channel.receive()
    # A harness that has no agent yet loads it, after planting in files, and then settles.
    channel.settled = loaded
    guard.channel, guard.files.wrote = channel, False
    try:
        end = harness.run(job, channel)
    except BaseException as error:
        end = loading.failure(
            error, plan, "the trial failed" if channel.settled else "the agent failed to load"
        )
    await_threads({threading.current_thread()}, daemons=0, others=_GRACE_SECONDS)
    if guard.files.wrote:
        _flush_files()
    if imports.found:
        channel.note("imported", modules=imports.found)
    guard.blind_spots.report()
    channel.emit(end)
    os._exit(0)


def _flush_files() -> None:
    """os._exit would lose what is buffered. Frozen objects are not listed, so this is quick."""
    for item in gc.get_objects():
        if type(item) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                if item.seekable():
                    item.flush()
