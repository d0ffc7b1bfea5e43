"""One driver for each search. The system drops the lock when its holder dies, so a kill leaves none."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aspire_graph.errors import UsageError

_NAME = "driver.lock"
_TRIES = 10


class Busy(UsageError):
    """Another process or thread is running this search."""


@contextmanager
def driving(folder: Path) -> Iterator[None]:
    with (folder / _NAME).open("a") as file:
        for _ in range(_TRIES):
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.02)  # It may be `is_driven`, which lets go at once.
        else:
            raise Busy(f"search {folder.name} is already running. Pause it there, or start another.")
        yield


def is_driven(folder: Path) -> bool:
    try:
        with (folder / _NAME).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
