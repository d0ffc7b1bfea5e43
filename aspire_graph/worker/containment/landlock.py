"""Landlock and seccomp: what the kernel can enforce where there are no user namespaces."""

import contextlib
import os
import stat
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from . import linux, syscalls, view
from .plan import Plan, inside, is_env_file

_WRITE_FILE, _READ_FILE, _TRUNCATE = 1 << 1, 1 << 2, 1 << 14
_CHANGE_FOLDER = (1 << 14) - (1 << 4)  # Remove, make and move files of every type.
_OWN_SIGNALS_AND_SOCKETS = 0b11
# The C library keeps semaphores in /dev/shm. The parent refuses everything else there.
_SHARED = ("/dev/null", "/dev/zero", "/dev/full", "/dev/shm")


def enter(plan: Plan, announce: Callable[[dict[str, int]], None]) -> None:
    """Restrict this process and all that it starts. `announce` gets what the parent watches it through."""
    version = linux.landlock_version()
    if version < 2:  # The first one refuses every rename between two folders.
        raise OSError("Landlock needs Linux 5.19")
    everything = _READ_FILE | _WRITE_FILE | _CHANGE_FOLDER | (_TRUNCATE if version >= 3 else 0)
    rules = linux.landlock_ruleset(everything, _OWN_SIGNALS_AND_SOCKETS if version >= 6 else 0)
    for path in _readable(plan):
        _allow(rules, path, _READ_FILE)
    for path in (f"{plan.scratch}/state", *_SHARED):
        _allow(rules, os.path.realpath(path), everything)
    # Sending the listener is itself a call that waits for the listener, so a thread from before does it.
    with ThreadPoolExecutor(1) as unfiltered:
        unfiltered.submit(int).result()
        linux.forbid_new_privileges()
        linux.landlock_restrict(rules)
        os.close(rules)
        linux.filter_system_calls(syscalls.refusals())
        listener = linux.filter_system_calls(syscalls.reports(network=True), listen=True)
        unfiltered.submit(announce, {"calls": listener}).result()


def _readable(plan: Plan) -> Iterator[str]:
    secrets = {path for path in view.env_files(plan) if os.path.getsize(path)}
    secrets |= {os.path.join(plan.folder, name) for name in plan.credentials}
    with contextlib.suppress(OSError):
        secrets |= {os.path.join(plan.folder, name) for name in filter(is_env_file, os.listdir(plan.folder))}
    hidden = {*plan.homes, *filter(os.path.lexists, secrets)}
    for top in {"/", plan.folder, *map(os.path.realpath, view.needed(plan))}:
        yield from _all_but(top, {path for path in hidden if inside(path, top)})


def _all_but(path: str, hidden: set[str]) -> Iterator[str]:
    """Landlock can only allow, so a folder that holds something hidden is allowed entry by entry."""
    if not hidden:
        yield path
    elif path not in hidden:
        with contextlib.suppress(OSError):
            for entry in (os.path.join(path, name) for name in os.listdir(path)):
                yield from _all_but(entry, {one for one in hidden if inside(one, entry)})


def _allow(rules: int, path: str, rights: int) -> None:
    with contextlib.suppress(OSError):  # What is gone, or out of the user's reach, stays unreadable.
        handle = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        try:
            is_folder = stat.S_ISDIR(os.fstat(handle).st_mode)
            linux.landlock_allow(rules, handle, rights if is_folder else rights & ~_CHANGE_FOLDER)
        finally:
            os.close(handle)
