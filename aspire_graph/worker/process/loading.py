"""Loading the agent, and finding out whether the loaded process can be forked."""

import contextlib
import gc
import importlib
import importlib.util
import os
import stat
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from typing import Any

from ..containment.plan import PACKAGE_FOLDER, Plan, inside
from ..containment.view import is_library
from ..own_code.source import locate
from ..protocol import EndData

_ENDING_SECONDS = 1.0


def make_harness(plan: Plan) -> Any:
    if plan.harness is None:
        locate(plan)
        return importlib.import_module("..harness", __package__).Harness(plan.settings)
    file, _, name = plan.harness.rpartition(":")
    spec = importlib.util.spec_from_file_location("_aspire_harness", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name)(plan.settings)


def failure(error: BaseException, plan: Plan, what: str) -> EndData:
    """The end event for an exception, with the last line of the user's own code that it came through."""
    place = getattr(error, "place", None)
    if isinstance(place, list):
        return {"event": "end", "status": "misdeclared", "detail": str(error), "place": place}
    lines = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        lines.append((error.filename, error.lineno or 1))
    own = [(file, line) for file, line in lines if os.path.isabs(file) and _is_users(file, plan)]
    where = ""
    if own:
        file, line = own[-1]
        folder = plan.places["folder"]
        where = f" at {os.path.relpath(file, folder) if inside(file, folder) else file}:{line}"
    status = "limit" if isinstance(error, MemoryError) else "crashed"
    detail = f"{what}{where}: {type(error).__name__}: {error}"
    # The harness reports what the agent raises as it runs. This came from loading, or from the harness.
    return {"event": "end", "status": status, "detail": detail, "lost": True}


def _is_users(file: str, plan: Plan) -> bool:
    harness = (plan.harness or "").rpartition(":")[0]
    return not (is_library(file) or inside(file, PACKAGE_FOLDER) or file == harness)


def library_modules(plan: Plan) -> list[str]:
    """The imported modules that are not the agent's own."""
    return [name for name in list(sys.modules) if library_file(name, plan)]


def module_file(name: str) -> str | None:
    with contextlib.suppress(Exception):
        # Not getattr, which would wake a lazy module.
        file = object.__getattribute__(sys.modules[name], "__dict__")["__file__"]
        return file if isinstance(file, str) else None
    return None


def library_file(name: str, plan: Plan) -> str | None:
    file = module_file(name)
    return file if file and is_library(file) and name.partition(".")[0] not in plan.own_modules else None


@contextlib.contextmanager
def few_collections() -> Iterator[None]:
    """Imports make many objects and little garbage, so looking for it is a good part of their time."""
    usual, rare = gc.get_threshold(), (200_000, *gc.get_threshold()[1:])
    gc.set_threshold(*rare)
    try:
        yield
    finally:
        if gc.get_threshold() == rare:
            gc.set_threshold(*usual)


def preimport(names: list[str]) -> None:
    for name in names:
        # What fails here fails again, with its traceback, if the agent needs it.
        with contextlib.suppress(Exception, SystemExit):
            importlib.import_module(name)


def open_descriptors() -> set[int]:
    found = set()
    for name in os.listdir("/dev/fd"):
        with contextlib.suppress(OSError):
            if not stat.S_ISCHR(os.fstat(int(name)).st_mode):
                found.add(int(name))
    return found


def fork_hazard(plan: Plan, descriptors_before: set[int]) -> str | None:
    """What forked trials would lose, or share with each other."""
    if open_descriptors() - descriptors_before:
        gc.collect()
        if open_descriptors() - descriptors_before:
            return "an open file, pipe or socket"
    await_ending_threads()
    if thread_count() > 1:
        return "a thread"
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
        return "a child process"
    if plan.namespaces and sum(name.isdigit() for name in os.listdir("/proc")) > 2:
        return "a child process"
    return "shared memory" if shares_memory() else None


def thread_count() -> int:
    native = len(os.listdir("/proc/self/task")) if sys.platform == "linux" else 0
    return max(native, threading.active_count())


def await_ending_threads() -> None:
    """A thread that has been joined is still the kernel's for a moment, or longer on a busy machine."""
    deadline = time.monotonic() + _ENDING_SECONDS
    while thread_count() > threading.active_count() and time.monotonic() < deadline:
        time.sleep(0.002)


def shares_memory() -> bool:
    if sys.platform != "linux":
        return False
    with open("/proc/self/maps", "rb") as maps:
        return any(line.split()[1].startswith(b"rw") and line.split()[1].endswith(b"s") for line in maps)
