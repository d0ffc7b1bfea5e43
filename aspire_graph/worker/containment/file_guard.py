"""Audit hooks for files: writes outside the throw-away folders, and reads of what is hidden."""

import contextlib
import errno
import fcntl
import os
import re
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from . import view
from .plan import Plan, inside, is_env_file
from .stat_guard import watch_checks
from .stops import Denied, Missing, Stops, called_from
from .syscalls import WRITING

_DEVICES = re.compile(r"/dev/(null|zero|full|u?random|tty|stdout|stderr|fd/[12]|dtracehelper)")
_CURE = " (if the agent needs it, add its folder to agent.paths)"
_PROCESS_FILES = re.compile(r"/proc/(\d+)/(task/\d+/)?(environ|mem)")


class FileGuard:
    def __init__(self, plan: Plan, stops: Stops, read_only: list[str]) -> None:
        self.plan = plan
        self.stops = stops
        self.wrote = False
        self._looked: set[str] = set()
        self._home = os.environ.get("HOME", "")
        self._visible = [plan.folder, *map(os.path.realpath, view.needed(plan))]
        areas = dict.fromkeys(read_only, False) | dict.fromkeys(plan.places.values(), True)
        self._areas = sorted(areas.items(), reverse=True)  # The innermost comes first, and decides.

    def hooks(self) -> dict[str, Callable[..., None]]:
        write = self._write
        return {
            "open": lambda name, _, flags: self.open_file(name, flags),
            "os.listdir": self._list,
            "os.scandir": self._list,
            "os.mkdir": self._make_folder,
            "os.remove": lambda path, at: write(_resolve(path, at, follow=False)),
            "os.rmdir": lambda path, at: write(_resolve(path, at, follow=False)),
            "os.rename": lambda old, new, old_at, new_at: write(
                _resolve(old, old_at, follow=False), _resolve(new, new_at, follow=False)
            ),
            # A hard link is a second name for the same file, through which it could be written.
            "os.link": lambda old, new, old_at, new_at: write(_resolve(old, old_at), _resolve(new, new_at)),
            "os.symlink": lambda _, path, at: write(_resolve(path, at, follow=False)),
            "os.truncate": lambda path, _: None if isinstance(path, int) else write(_resolve(path)),
            "os.chmod": lambda path, _, at: write(_resolve(path, at)),
            "os.chown": lambda path, _, __, at: write(_resolve(path, at)),
            "os.utime": lambda path, _, __, at: write(_resolve(path, at)),
            "os.chflags": lambda path, _: write(_resolve(path)),
            "os.setxattr": lambda path, *_: write(_resolve(path)),
            "os.removexattr": lambda path, _: write(_resolve(path)),
            "sqlite3.connect": self.open_database,
        }

    def cover_gaps(self) -> None:
        """Check the calls that raise no audit event, or one that leaves out `dir_fd`."""
        open_file = os.open

        def open_at(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
            if dir_fd is not None:
                path = os.path.join(_resolve(dir_fd), os.fsdecode(path))
            return open_file(path, flags, mode)

        def checked(make: Callable[..., None]) -> Callable[..., None]:
            def make_node(path: Any, *args: Any, **options: Any) -> None:
                self._write(_resolve(path, options.get("dir_fd"), follow=False))
                make(path, *args, **options)

            return make_node

        watch_checks(self._not_found)
        os.supports_dir_fd.add(open_at)
        vars(os).update(open=open_at, mkfifo=checked(os.mkfifo), mknod=checked(os.mknod))

    def writable(self, path: str) -> bool:
        return next((allowed for area, allowed in self._areas if inside(path, area)), False)

    def open_file(self, name: Any, flags: int) -> None:
        if isinstance(name, int) or _DEVICES.fullmatch(os.fsdecode(name)):
            return
        path = _resolve(name)
        if flags & WRITING:
            self._write(path)
            return
        self._read(path)
        # Libraries look for plugins in the package records of every folder on the import path.
        if self.writable(path) and not os.path.dirname(path).endswith((".egg-info", ".dist-info")):
            self.stops.effect(lasting=False)

    def _list(self, name: Any) -> None:
        if not isinstance(name, int):
            self._read(_resolve(name or "."))

    def _make_folder(self, name: Any, _: int, at: int) -> None:
        path = _resolve(name, at, follow=False)
        if not os.path.lexists(path):  # makedirs(exist_ok=True) tries without looking.
            self._write(path)

    def open_database(self, database: Any) -> None:
        name = os.fsdecode(database)
        modes: set[str] = set()
        if name.startswith("file:"):
            address = urlsplit(name)
            name, modes = unquote(address.path), set(parse_qs(address.query).get("mode", ()))
        if name not in ("", ":memory:") and modes != {"memory"}:
            self.open_file(name, os.O_RDONLY if modes == {"ro"} else os.O_RDWR)

    def _write(self, *paths: str) -> None:
        self.wrote = True
        self.stops.effect(lasting=not all(self.writable(one) and self.stops.save_file(one) for one in paths))
        for path in paths:
            # Code that makes a file where it found none was not after the user's.
            for made in self._looked.intersection([path, *view.ancestors(path)]):
                self._looked.discard(made)
                self.stops.note("made", path=self._on_host(made))
            if self.writable(path) or _DEVICES.fullmatch(path):
                continue
            if "__pycache__" in path.split("/"):
                raise Denied(errno.EACCES, "The sandbox keeps no bytecode", path)
            self.stops.stop("write", f"a write to {path}, outside the agent's folder")

    def _read(self, path: str) -> None:
        if is_env_file(os.path.basename(path)) and not view.is_library(path) and not os.path.isdir(path):
            if not (self.stops.loading or called_from("dotenv")):
                self._withhold(path, "")
            elif not self.writable(path) and os.path.exists(path) and os.path.getsize(path):
                raise Missing(errno.ENOENT, "The sandbox hides .env files", path)
        elif self._is_credential(path):
            self._withhold(path, "")
        elif self._in_hidden_home(path):
            self._withhold(path, _CURE)
        elif not self.plan.namespaces and _is_another_process(path):
            self.stops.stop("read", f"a read of {path}, which is another process's")
        elif self._is_replaced(path) and not os.path.lexists(path):
            self._withhold(path, _CURE)

    def _is_replaced(self, path: str) -> bool:
        """Whether the agent's neighbours are missing there, as in /tmp or beside a copy of its folder."""
        if inside(path, self.plan.places["folder"]) or "__pycache__" in path.split("/"):
            return False
        if self.plan.namespaces:
            return self.writable(path) or inside(path, "/run")
        return inside(path, self.plan.scratch) and not self.writable(path)

    def _is_credential(self, path: str) -> bool:
        for top in (self._home, self.plan.home, self.plan.places["folder"]):
            if inside(path, top) and any(inside(path, f"{top}/{name}") for name in self.plan.credentials):
                return True
        return False

    def _in_hidden_home(self, path: str) -> bool:
        if not any(inside(path, home) for home in self.plan.homes) or inside(
            path, self.plan.places["folder"]
        ):
            return False
        if any(inside(path, folder) for folder in self._visible):
            return False
        return not (os.path.lexists(path) if self.plan.namespaces else self.writable(path))

    def _withhold(self, path: str, cure: str) -> None:
        detail = f"a read of {path}, which is hidden{cure}"
        if os.path.lexists(path):
            if not self.writable(path):
                self.stops.stop("read", detail)
            return
        # The read fails by itself. The parent looks whether the user has such a file.
        self.stops.note("missed", kind="read", path=self._on_host(path), detail=detail)

    def _not_found(self, name: Any, at: int | None) -> None:
        # While it loads, an agent looks for its settings, and no model has asked for anything.
        if self.stops.loading or isinstance(name, int):
            return
        path = _resolve(name, at)
        if path in self._looked or os.path.lexists(path):
            return
        secret = self._is_credential(path) or (
            is_env_file(os.path.basename(path)) and not view.is_library(path)
        )
        if secret or self._in_hidden_home(path) or self._is_replaced(path):
            self._looked.add(path)
            detail = f"a look for {path}, which is hidden{'' if secret else _CURE}"
            self.stops.note("looked", path=self._on_host(path), detail=detail)

    def _on_host(self, path: str) -> str:
        if self._is_credential(path) and inside(path, self._home):
            return self.plan.home + path[len(self._home) :]
        if inside(path, self.plan.scratch) and not self.plan.namespaces:
            return os.path.join(self.plan.folder, os.path.relpath(path, self.plan.places["folder"]))
        return path


def _is_another_process(path: str) -> bool:
    found = _PROCESS_FILES.fullmatch(path)
    return found is not None and int(found[1]) != os.getpid()


def _resolve(name: Any, at: int | None = None, *, follow: bool = True) -> str:
    """The real path of a name, which may be a descriptor or relative to one."""
    if isinstance(name, int):
        with contextlib.suppress(OSError):
            if sys.platform == "darwin":
                return os.fsdecode(fcntl.fcntl(name, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
            return os.readlink(f"/proc/self/fd/{name}")
        return f"/dev/fd/{name}"
    path = os.fsdecode(name)
    if at is not None and at >= 0:
        path = os.path.join(_resolve(at), path)
    folder, last = os.path.split(path.rstrip("/") or "/")
    if follow or last in ("", ".", "..") or path.endswith("/"):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), last)
