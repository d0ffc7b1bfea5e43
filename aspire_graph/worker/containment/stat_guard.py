"""Checks that a file exists, which raise no audit event.

Code that looks before it opens would otherwise find a hidden file missing, and seem to have refused.
"""

import os
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

_STANDARD = sys.stdlib_module_names
_OURS = tuple(f"{str(__package__).rpartition('.')[0]}.{part}." for part in ("containment", "process"))
# These look for their own optional settings, such as ~/.netrc, whatever the model asked for.
_CLIENTS = {"aiohttp", "anthropic", "botocore", "dotenv", "google", "httpx", "httpx2", "openai", "requests"}
# A guard that resolves a path before it judges it has not asked whether the file is there.
_INCIDENTAL = {"realpath", "resolve", "makedirs", "mkdir", "which", "updatecache", "getsourcefile"}


class _Check:
    """No function, since one would bind to a class that holds it, which the builtin does not."""

    def __init__(self, real: Callable[..., Any], missing: Callable[[Any, int | None], None]) -> None:
        self.__wrapped__, self.__name__, self._missing = real, real.__name__, missing

    def __call__(self, path: Any, *args: Any, **options: Any) -> Any:
        found = None
        try:
            found = self.__wrapped__(path, *args, **options)
        except FileNotFoundError:
            found = False
            raise
        finally:
            if found is False and _is_deliberate(sys._getframe().f_back):
                self._missing(path, options.get("dir_fd"))
        return found


def watch_checks(missing: Callable[[Any, int | None], None]) -> None:
    abilities = (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids)
    for name in ("stat", "lstat", "access"):
        real = getattr(os, name)
        vars(os)[name] = check = _Check(real, missing)
        for able in abilities:
            if real in able:
                able.add(check)
        # Python 3.10's pathlib keeps the functions that it found on import.
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        if accessor and getattr(accessor, name, None) is real:
            setattr(accessor, name, check)


def _is_deliberate(frame: FrameType | None) -> bool:
    while frame:
        module = str(frame.f_globals.get("__name__"))
        top = module.partition(".")[0]
        if top not in _STANDARD:
            return top not in _CLIENTS and not module.startswith(_OURS)
        if frame.f_code.co_name in _INCIDENTAL or top == "importlib":
            return False
        frame = frame.f_back
    return True
