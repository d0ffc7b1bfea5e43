"""The audit hook. It records attempts at every level, and is all that refuses them at the weakest."""

import _posixsubprocess
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from .blind_spots import BlindSpots
from .database_guard import guard_databases
from .file_guard import FileGuard
from .network_guard import NetworkGuard
from .plan import Plan
from .stops import Stops, called_from

# What the C library offers for doing, unseen, the things that the other hooks watch.
_UNSEEN = re.compile(
    r"_*(f?open|freopen|creat|mkdir|mkfifo|mknod|rmdir|unlink|remove|rename|link|symlink|truncate|chmod|chown"
    r"|connect|bind|sendto|sendmsg|getaddrinfo|gethostbyname|system|popen|v?fork|clone|daemon|exec[lv]p?e?"
    r"|posix_spawnp?|kill|killpg|syscall)(at)?(2|64)?"
)


class AuditHook(Stops):
    def __init__(self, plan: Plan, read_only: list[str]) -> None:
        super().__init__()
        self.blind_spots = BlindSpots(self)
        self.files = FileGuard(plan, self, read_only)
        network = NetworkGuard(plan, self, self.files.writable)
        hooks = self.files.hooks() | network.hooks()
        network.cover_gaps()
        self.files.cover_gaps()
        if plan.level == "audit-hooks":
            guard_databases(self.files)
        self._follows_children = plan.namespaces
        hooks |= self._start_hooks()
        self._cover_fork_exec()
        hooks |= {"import": self.blind_spots.imported, "ctypes.dlopen": self._open_library}
        hooks |= dict.fromkeys(("ctypes.dlsym", "ctypes.dlsym/handle"), self._find_symbol)
        if not plan.namespaces:
            hooks |= self._process_hooks()
        find = hooks.get

        # Python calls this for every id() and frame access too, so the common case is one lookup.
        def audit(event: str, args: tuple[Any, ...]) -> None:
            hook = find(event)
            # What the worker imports ahead, with no channel, is there in every later trial.
            if hook is not None and (self.channel is not None or event == "import"):
                hook(*args)

        sys.addaudithook(audit)

    def _start_hooks(self) -> dict[str, Callable[..., None]]:
        return {
            "subprocess.Popen": lambda program, *_: self._start(program),
            "os.system": lambda command: self._start(command, waited=True),
            "os.exec": lambda program, *_: self._start(program),
            "os.posix_spawn": lambda program, *_: self._start(program),
            "os.fork": lambda: self._start("a fork"),
            "os.forkpty": lambda: self._start("a fork"),
        }

    def _process_hooks(self) -> dict[str, Callable[..., None]]:
        return {
            "os.kill": self._signal,
            "os.killpg": lambda group, number: self._signal(-group, number),
        }

    def _cover_fork_exec(self) -> None:
        """multiprocessing calls it directly, and it raises no audit event."""
        fork_exec: Callable[..., int] = _posixsubprocess.fork_exec

        def checked(*args: Any) -> int:
            self._start(args[0][0] if args[0] else "a program")
            return fork_exec(*args)

        vars(_posixsubprocess)["fork_exec"] = checked

    def _start(self, program: Any, *, waited: bool = False) -> None:
        # These run fixed commands, such as uname, to learn about the machine.
        if called_from("platform", "ctypes.util", "uuid"):
            return
        self.effect()
        if not self._follows_children:
            self.stop("process", f"a child process ({os.fsdecode(program)}), which audit hooks cannot follow")
        self.blind_spots.started_child(waited=waited)

    def _signal(self, pid: int, number: int) -> None:
        if number and pid != os.getpid():
            self.stop("process", f"a signal to process {pid}")

    def _open_library(self, name: Any) -> None:
        if "/" in str(name):  # The system's own libraries go by bare names, and are judged by symbol.
            self.blind_spots.used_ctypes()

    def _find_symbol(self, _: Any, name: Any) -> None:
        if isinstance(name, str) and _UNSEEN.fullmatch(name):
            self.blind_spots.used_ctypes()
            if not self._follows_children:
                self.stop("native", f"the use of {name}() through ctypes, which audit hooks cannot follow")
