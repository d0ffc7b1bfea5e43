"""Slow work, done outside Streamlit's reruns so that a reload neither ends nor repeats it."""

import threading
import traceback
from collections.abc import Callable

from aspire_graph.errors import AspireError


def explained(error: Exception) -> str:
    if isinstance(error, AspireError | OSError):
        return str(error)
    return "".join(traceback.format_exception(error)) + "This is a fault in Aspire Graph. Please report it."


class BackgroundTask:
    """One piece of work at a time, for every tab."""

    def __init__(self) -> None:
        self.ended = 0
        """How many have ended. An action can name the state that it was issued for by this."""
        self.busy = False
        self.error = ""
        """Why the last one failed."""
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def start(self, work: Callable[[], None], *, after: int | None = None) -> bool:
        """False, and nothing is done, if one is under way or another has ended since `after`."""
        with self._lock:
            if self.busy or after not in (None, self.ended):
                return False
            self.busy, self.error = True, ""
            self._thread = threading.Thread(target=self._do, args=(work,), daemon=True)
            self._thread.start()
        return True

    def _do(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self.error = explained(error)
        finally:
            with self._lock:
                self.ended += 1
                self.busy = False

    def wait(self, seconds: float | None = None) -> None:
        if self._thread:
            self._thread.join(seconds)
