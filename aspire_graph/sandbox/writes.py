"""Writes that no audit hook sees: those of child processes and native code.

The kernel shows the parent each call that changes a file. This only records. The read-only mounts refuse.
"""

import contextlib
import fcntl
import os
import struct

from aspire_graph.worker.containment.syscalls import Write, machine

_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_CALL = struct.Struct("QIIiIQ6Q")
_MAX_LINKS = 40


def refused_writes(listener: int) -> list[str]:
    """Let one waiting call go on. Returns those of its paths that are read-only."""
    buffer, refused = bytearray(_CALL.size), []
    with contextlib.suppress(OSError):  # The caller may be killed at any point.
        fcntl.ioctl(listener, _RECEIVE, buffer)
        call, pid, _, number, _, _, *arguments = _CALL.unpack(buffer)
        write = machine().writes[number]
        for folder, name in write.paths:
            with contextlib.suppress(OSError, OverflowError):
                path = _path(pid, None if folder is None else arguments[folder], arguments[name])
                path = _resolve(f"/proc/{pid}/root", path, write.follows)
                if _is_refused(f"/proc/{pid}/root", path, write):
                    refused.append(os.fsencode(path).decode(errors="replace"))
        fcntl.ioctl(listener, _SEND, struct.pack("QqiI", call, 0, 0, _CONTINUE))
    return refused


def _path(pid: int, folder: int | None, address: int) -> str:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        name = os.fsdecode(os.pread(memory.fileno(), 4096, address).partition(b"\0")[0])
    if os.path.isabs(name):
        return name
    start = "cwd" if folder is None or folder & 0x80000000 else f"fd/{folder & 0xFFFFFFFF}"
    return os.path.join(os.readlink(f"/proc/{pid}/{start}"), name)


def _resolve(root: str, path: str, follow: bool) -> str:
    """realpath, as a process with another root would find it."""
    reached, left, links = "/", path.split("/"), 0
    while left:
        step = os.path.normpath(os.path.join(reached, left.pop(0)))
        if (left or follow) and links < _MAX_LINKS and not _is_special(step) and os.path.islink(root + step):
            target = os.readlink(root + step)
            reached, left, links = (
                "/" if os.path.isabs(target) else reached,
                target.split("/") + left,
                links + 1,
            )
        else:
            reached = step
    return reached


def _is_special(path: str) -> bool:
    return path.startswith(("/dev/", "/proc/", "/sys/")) and not path.startswith("/dev/shm/")


def _is_refused(root: str, path: str, write: Write) -> bool:
    if _is_special(path) or "__pycache__" in path.split("/"):
        return False
    if write.makes_folder and os.path.lexists(root + path):
        return False
    if not write.follows:
        path = os.path.dirname(path)
    while path != "/" and not os.path.exists(root + path):
        path = os.path.dirname(path)
    return bool(os.statvfs(root + path).f_flag & os.ST_RDONLY)
