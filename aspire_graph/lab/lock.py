"""One driver for each run or search. The system drops a lock whose holder dies, so a kill leaves none."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aspire_graph.errors import UsageError

_NAME = "driver.lock"
_TRIES = 10


class Busy(UsageError):
    """Another process or thread is running this run or search."""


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
            raise Busy(f"{folder.name} is already running. Let it end or stop it there, or start another.")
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
