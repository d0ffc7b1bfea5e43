"""The one driver of a search in this process. Every action names the state that it was issued for."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from aspire_graph.api.review import ReviewDraft, amend_draft, read_draft, require_current, send_draft
from aspire_graph.api.search import open_search
from aspire_graph.errors import UsageError
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Search, Status
from aspire_graph.search.folder import PAUSE
from aspire_graph.ui.background_task import BackgroundTask
from aspire_graph.ui.round_work import RoundWork, work_under_way

Pace = Literal["node", "round", "end"]
_CLOSING = 5


class Driver:
    def __init__(self, folder: Path, jobs: int) -> None:
        self.folder, self._jobs = folder, jobs
        self.task = BackgroundTask()
        self.pace: Pace = "end"
        """How far the last action was to go. A review goes on at this pace."""
        self._pausing = False
        self._failed_at = ""
        self._reader = open_search(folder)
        self._search: Search | None = None
        self._lock = threading.RLock()

    def status(self) -> Status:
        with self._lock:
            # Asked first: work that ends in between must not leave an old status that looks at rest.
            busy = self.task.busy
            status = self._reader.status()
        return status.model_copy(update={"running": busy or status.running})

    def under_way(self) -> RoundWork | None:
        with self._lock:
            return work_under_way(self._reader.state(), self._reader.status().next)

    def saved(self) -> SavedSearch:
        """With what the round under way has tried and found."""
        work = self.under_way()
        return SavedSearch(self.folder, work.round if work else None)

    def error(self, status: Status) -> str:
        """Why the last action failed, unless someone has taken the search further since."""
        return self.task.error if status.mark == self._failed_at else ""

    def run(self, pace: Pace, mark: str) -> None:
        with self._lock:
            status = self.status()
            if status.mark == mark and not status.running:
                self.pace = pace
                self._drive(lambda search: self._go_on(search, mark))

    def pause(self) -> None:
        """Whoever drives stops after the node that it is in, the command line too."""
        self._pausing = self.task.busy
        self._reader.pause()

    @property
    def pausing(self) -> bool:
        """Whoever goes on with the search takes the request back."""
        return self._pausing or (self.folder / PAUSE).exists()

    def end(self, mark: str) -> None:
        with self._lock:
            self._require_rest()
            self._drive(lambda search: search.end(mark))

    def adjust(self, **caps: int | None) -> None:
        with self._lock:
            self._require_rest()
            self._reader.adjust(**caps)

    def draft(self, status: Status) -> ReviewDraft:
        return read_draft(self._reader, status)

    def amend(self, shown: ReviewDraft, change: Callable[[ReviewDraft], object]) -> None:
        """Change the draft, if it is still as it was shown. Raises UsageError otherwise."""
        with self._lock:
            self._require_current(shown)
            self._search = self._search or self._open()
            amend_draft(self._search, shown, change)

    def send(self, shown: ReviewDraft, *, stop: bool = False) -> None:
        """Answer the round with the draft, if it is still as it was shown, and go on."""

        def answer(search: Search) -> None:
            status = send_draft(search, shown, stop=stop)
            if self.pace != "node" and not self._pausing:
                self._go_on(search, status.mark)

        with self._lock:
            self._require_current(shown)
            self._drive(answer)

    def close(self) -> None:
        if self.task.busy:
            self.pause()
        self.task.wait(_CLOSING)
        self._close_search()
        self._reader.close()

    def _require_rest(self) -> None:
        if self.task.busy:
            raise UsageError("The search is running, so nothing was changed. Pause it first.")

    def _require_current(self, shown: ReviewDraft) -> None:
        if self.task.busy:
            raise UsageError("That round has been answered already, so nothing was done.")
        require_current(self._reader, shown)

    def _drive(self, action: Callable[[Search], object]) -> None:
        def work() -> None:
            try:
                action(self._open())
            except Exception:
                self._close_search()
                self._failed_at = self._reader.status().mark
                raise
            finally:
                self._pausing = False
            if self._reader.status().finished:
                self._close_search()

        self._pausing = False
        (self.folder / PAUSE).unlink(missing_ok=True)
        self.task.start(work)

    def _go_on(self, search: Search, mark: str) -> None:
        # A run starts by clearing the request to pause, which may be ours, made a moment too soon.
        search.run(self.pace, mark=mark, on_step=lambda _: search.pause() if self._pausing else None)

    def _open(self) -> Search:
        """Workers stay warm between actions, so an edit made meanwhile has to be looked for."""
        self._search = open_search(self.folder, jobs=self._jobs, warm=self._search)
        return self._search

    def _close_search(self) -> None:
        search, self._search = self._search, None
        if search:
            search.close()
