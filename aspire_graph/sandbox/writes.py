"""Which paths a held system call would change, that the sandbox does not let it."""

import contextlib
import os

from aspire_graph.worker.containment.plan import Plan, inside
from aspire_graph.worker.containment.syscalls import Write

_MAX_LINKS = 40


def refused_writes(pid: int, write: Write, arguments: list[int], plan: Plan) -> list[str]:
    root, refused = f"/proc/{pid}/root", []
    for folder, name in write.paths:
        with contextlib.suppress(OSError, OverflowError):
            path = _path(pid, None if folder is None else arguments[folder], arguments[name])
            path = _resolve(root, path, write.follows)
            if _is_refused(root, path, write, plan):
                refused.append(os.fsencode(path).decode(errors="replace"))
    return refused


def read_memory(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)


def _path(pid: int, folder: int | None, address: int) -> str:
    name = os.fsdecode(read_memory(pid, address, 4096).partition(b"\0")[0])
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


def _is_refused(root: str, path: str, write: Write, plan: Plan) -> bool:
    if _is_special(path) or "__pycache__" in path.split("/"):
        return False
    if write.makes_folder and os.path.lexists(root + path):
        return False
    if not plan.namespaces:
        return not (
            path.startswith("/dev/shm/sem.") or any(inside(path, one) for one in plan.places.values())
        )
    if not write.follows:
        path = os.path.dirname(path)
    while path != "/" and not os.path.exists(root + path):
        path = os.path.dirname(path)
    return bool(os.statvfs(root + path).f_flag & os.ST_RDONLY)
