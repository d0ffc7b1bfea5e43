"""The file system that a worker sees: the host's, read-only, with its private parts covered."""

import contextlib
import os
import socket
import stat

from . import linux, view
from .plan import Plan, inside

STATE = "/run/aspire/state"
LAYER = "/run/aspire/layer"
PROC_FLAGS = linux.READ_ONLY | linux.NO_SUID | linux.NO_DEVICES | linux.NO_EXEC


class Root:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.top = os.path.join(plan.scratch, "root")
        covered = {os.path.realpath(path) for path in [*plan.homes, "/run", "/var/run", "/dev"]}
        self.covered = _outermost({path for path in covered if os.path.isdir(path)})
        self.replaced = [*self.covered, *plan.places.values()]
        self.needed = view.needed(plan)
        self.brought_back = _outermost(
            set(filter(self._lacks, map(os.path.realpath, self.needed))), plan.folder
        )
        """Host paths, shown read-only inside a folder that was replaced."""

    def _lacks(self, path: str) -> bool:
        if path in self.replaced:
            return False
        if inside(path, self.plan.folder):
            return not os.path.exists(f"{self.plan.scratch}/state/folder{path[len(self.plan.folder) :]}")
        return self._is_replaced(path)

    def _is_replaced(self, path: str) -> bool:
        return any(inside(path, folder) for folder in self.replaced)

    def enter(self) -> None:
        plan, top = self.plan, self.top
        unreadable = view.env_files(plan) | view.host_sockets()
        os.mkdir(top)
        linux.mount("none", "/", flags=linux.RECURSIVE | linux.PRIVATE)
        linux.bind("/", top)
        for folder in self.covered:
            linux.mount("tmpfs", top + folder, "tmpfs", options="mode=755")
        self._make_devices()
        os.makedirs(top + LAYER)
        writable = {place: f"{plan.scratch}/state/{name}" for name, place in plan.places.items()}
        writable[STATE] = f"{plan.scratch}/state"
        for target, source in sorted(({path: path for path in self.brought_back} | writable).items()):
            self._show(source, target)
        for link in {link for path in self.needed for link in view.links(path)}:
            if self._is_replaced(link) and not os.path.lexists(top + link):
                os.makedirs(os.path.dirname(top + link), exist_ok=True)
                os.symlink(os.readlink(link), top + link)
        self._blank(unreadable)
        self._name_hosts()
        linux.mount("proc", top + "/proc", "proc", PROC_FLAGS)
        linux.make_read_only(top)
        for target in writable:
            linux.make_writable(top + target)
        linux.change_root(top)

    def _show(self, source: str, target: str) -> None:
        point = self.top + target
        if not os.path.exists(point):
            if not self._is_replaced(os.path.dirname(target)):
                return  # Making it would write to the host.
            os.makedirs(point if os.path.isdir(source) else os.path.dirname(point), exist_ok=True)
            if not os.path.isdir(source):
                os.close(os.open(point, os.O_CREAT | os.O_WRONLY, 0o644))
        linux.bind(source, point)

    def _make_devices(self) -> None:
        for name in ("null", "zero", "full", "random", "urandom"):
            self._show(f"/dev/{name}", f"/dev/{name}")
        for name, target in {"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"}.items():
            os.symlink("/proc/self/fd" + target, f"{self.top}/dev/{name}")

    def _blank(self, paths: set[str]) -> None:
        empty = self._write("empty", "")
        for path in paths:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                if not stat.S_ISDIR(os.lstat(self.top + path).st_mode):
                    linux.bind(empty, self.top + path)

    def _name_hosts(self) -> None:
        lines = [f"127.0.0.1 localhost {socket.gethostname()}", "::1 ip6-localhost"]
        lines += [
            f"{end['address']} {end['host']}" for end in self.plan.endpoints if end["address"] != end["host"]
        ]
        hosts = "\n".join(dict.fromkeys(lines)) + "\n"
        # Nothing listens there, so a lookup fails at once and shows in the namespace's counters.
        resolver = "nameserver 127.0.0.1\noptions attempts:1 timeout:1\n"
        for name, text in {"hosts": hosts, "resolv.conf": resolver}.items():
            self._show(self._write(name, text), os.path.realpath(f"/etc/{name}"))

    def _write(self, name: str, text: str) -> str:
        path = os.path.join(self.plan.scratch, name)
        with open(path, "w") as file:
            file.write(text)
        return path


def _outermost(paths: set[str], boundary: str | None = None) -> list[str]:
    """Those that no other holds. The agent's folder, as a boundary, hides what a path above it holds."""

    def holds(outer: str, path: str) -> bool:
        crosses = boundary is not None and inside(path, boundary) and not inside(outer, boundary)
        return outer != path and inside(path, outer) and not crosses

    return sorted(path for path in paths if not any(holds(outer, path) for outer in paths))
