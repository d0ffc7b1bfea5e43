"""The system calls that Python 3.10 has no functions for."""

import contextlib
import ctypes
import os
import signal
import struct
import sys
from typing import Any

from .syscalls import Program, machine

NEW_MOUNTS, NEW_IPC, NEW_USER, NEW_PIDS, NEW_NETWORK = 0x20000, 0x8000000, 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NO_SUID, NO_DEVICES, NO_EXEC = 1, 2, 4, 8
BIND, RECURSIVE, PRIVATE = 0x1000, 0x4000, 0x40000

_MOUNT_SETATTR = 442
_LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 444, 445, 446
_ALL = 0xFFFFFFFF
_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: Any, about: str = "") -> int:
    converted = [
        os.fsencode(value)
        if isinstance(value, str)
        else ctypes.c_long(value)
        if type(value) is int
        else value
        for value in arguments
    ]
    result: int = getattr(_libc, name)(*converted)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{about or name}: {os.strerror(number)}")
    return result


def unshare(flags: int) -> None:
    _call("unshare", flags)


def rejoin(namespace: int) -> None:
    _call("setns", namespace, 0)


def mount(source: str, target: str, kind: str | None = None, flags: int = 0, options: str = "") -> None:
    _call("mount", source, target, kind, flags, options or None, about=f"mounting {target}")


def bind(source: str, target: str) -> None:
    mount(source, target, flags=BIND | RECURSIVE)


def detach(target: str) -> None:
    _call("umount2", target, 2)


def make_read_only(target: str) -> None:
    """With every mount below it."""
    _set_attributes(target, 0x8000, add=READ_ONLY | NO_SUID, clear=0)


def make_writable(target: str) -> None:
    _set_attributes(target, 0, add=0, clear=READ_ONLY)


def _set_attributes(target: str, flags: int, *, add: int, clear: int) -> None:
    attributes = (ctypes.c_uint64 * 4)(add, clear, 0, 0)
    _call("syscall", _MOUNT_SETATTR, -100, target, flags, attributes, 32, about="mount_setattr (Linux 5.12)")


def change_root(folder: str) -> None:
    os.chdir(folder)
    _call("syscall", machine().pivot_root, ".", ".", about="pivot_root")
    detach(".")
    os.chdir("/")


def start_idle_process() -> tuple[int, object]:
    """A child that only sleeps, and the stack that must outlive it.

    It shares our memory, so that it costs microseconds where a fork of a loaded agent costs milliseconds.
    """
    stack = ctypes.create_string_buffer(1 << 15)
    top = ctypes.c_void_p((ctypes.addressof(stack) + len(stack) - 64) & ~15)
    share_memory_and_files = 0x100 | 0x400
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    try:
        return _call("clone", _libc.pause, top, share_memory_and_files | int(signal.SIGCHLD), None), stack
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


_SIGNALS = [int(number) for number in signal.valid_signals()]


def set_capabilities(*, effective: bool, permitted: bool) -> None:
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    sets = (ctypes.c_uint32 * 6)()
    _call("capget", header, sets)
    for half in (0, 3):
        sets[half + 1] &= _ALL if permitted else 0
        sets[half] = sets[half + 1] if effective else 0
        sets[half + 2] = 0
    _call("capset", header, sets)


def forbid_new_privileges() -> None:
    """No program that is run from here on gets a capability, even as root."""
    for capability in range(64):
        with contextlib.suppress(OSError):  # The kernel knows fewer.
            _call("prctl", 24, capability, 0, 0, 0)
    _call("prctl", 38, 1, 0, 0, 0)


def filter_system_calls(program: Program, *, listen: bool = False) -> int:
    """With `listen`, returns the descriptor on which the program's reports arrive."""
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return _call("syscall", machine().seccomp, 1, 8 if listen else 0, header, about="seccomp")


def landlock_version() -> int:
    return _call("syscall", _LANDLOCK_CREATE, None, 0, 1, about="Landlock")


def landlock_ruleset(rights: int, scopes: int) -> int:
    """Rules that refuse these rights to files, until `landlock_allow` gives them."""
    return _call("syscall", _LANDLOCK_CREATE, struct.pack("QQQ", rights, 0, scopes), 24, 0, about="Landlock")


def landlock_allow(rules: int, beneath: int, rights: int) -> None:
    _call("syscall", _LANDLOCK_ADD, rules, 1, struct.pack("=Qi", rights, beneath), 0, about="Landlock")


def landlock_restrict(rules: int) -> None:
    _call("syscall", _LANDLOCK_RESTRICT, rules, 0, about="Landlock")


def die_with_parent() -> None:
    if sys.platform == "linux":
        _call("prctl", 1, int(signal.SIGKILL), 0, 0, 0)


def adopt_orphans() -> None:
    if sys.platform == "linux":
        _call("prctl", 36, 1, 0, 0, 0)


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def exit_code(status: int) -> int:
    """A wait status as a shell gives it, so that it can be passed up a chain of processes."""
    code = os.waitstatus_to_exitcode(status)
    return 128 - code if code < 0 else code
