"""Tell the parent of code that can read files unseen by the audit hooks: child processes and native code."""

import sys
from types import FrameType
from typing import Any

from .stops import Stops

# Compiled packages that LangChain and the model clients load. None has C code that opens a file whose name
# it is given: NumPy and Pillow open theirs through Python.
_OPEN_NO_FILES = {
    *("PIL", "aiohttp", "charset_normalizer", "frozenlist", "greenlet", "jiter", "markupsafe", "meteorjson"),
    *("multidict", "numpy", "orjson", "ormsgpack", "propcache", "psutil", "pydantic_core", "regex", "rpds"),
    *("sqlalchemy", "tiktoken", "tornado", "uuid_utils", "websockets", "xxhash", "yaml", "yarl", "zstandard"),
}


class BlindSpots:
    def __init__(self, stops: Stops) -> None:
        self._stops = stops
        self._native: set[str] = set()

    def imported(self, name: str, file: str | None, *_: Any) -> None:
        """The `import` audit event has a file only for a compiled module."""
        package = name.partition(".")[0]
        # mypyc gives a package's compiled Python a top-level module of its own.
        if file and not (package in _OPEN_NO_FILES or package.endswith("__mypyc") or _is_standard(file)):
            self._native.add(package)

    def used_ctypes(self) -> None:
        self._native.add("ctypes")

    def started_child(self, *, waited: bool) -> None:
        """A child that nobody waits for, such as a shell or a server, may serve later calls too."""
        self._stops.note("child" if waited or _in_blocking_helper() else "lasting_child")

    def report(self) -> None:
        if self._native:
            self._stops.note("native", detail=", ".join(sorted(self._native)))


def _is_standard(file: str) -> bool:
    return "/lib-dynload/" in file


def _in_blocking_helper() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_globals.get("__name__") == "subprocess" and frame.f_code.co_name in ("run", "call"):
            return True
        frame = frame.f_back
    return False
