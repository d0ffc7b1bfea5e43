"""The one driver of a search in this process. Every action names the state that it was issued for."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from aspire_graph.api.search import open_search
from aspire_graph.errors import UsageError
from aspire_graph.files import write_atomic
from aspire_graph.search import Review, Search, Skeleton, Status
from aspire_graph.search.folder import read
from aspire_graph.ui.background_task import BackgroundTask

Pace = Literal["node", "round", "end"]
_DRAFT = "review-draft.json"
_CLOSING = 5


class Draft(BaseModel):
    """A review that is not yet sent. It is on disk, so that every tab and a restart find it."""

    format: Literal[1] = 1
    mark: str
    """Of the status that waits for it."""
    revision: int = 0
    rejected: dict[str, str] = {}
    edited: dict[str, Skeleton] = {}
    added: list[Skeleton] = []

    def written(self) -> dict[str, object]:
        return {
            **self.model_dump(exclude={"edited", "added"}),
            "edited": {id: skeleton.written() for id, skeleton in self.edited.items()},
            "added": [skeleton.written() for skeleton in self.added],
        }


class Driver:
    def __init__(self, folder: Path, jobs: int) -> None:
        self.folder, self._jobs = folder, jobs
        self.task = BackgroundTask()
        self.pace: Pace = "end"
        """How far the last action was to go. A review goes on at this pace."""
        self.pausing = False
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
        self.pausing = True
        self._reader.pause()

    def adjust(self, **caps: int | None) -> None:
        with self._lock:
            self._require_rest()
            self._reader.adjust(**caps)

    def draft(self, status: Status) -> Draft:
        with suppress(UsageError):
            if (kept := read(self.folder / _DRAFT, Draft, "")).mark == status.mark:
                return kept
        return Draft(mark=status.mark)

    def amend(self, shown: Draft, change: Callable[[Draft], object]) -> None:
        """Change the draft, if it is still as it was shown. Raises UsageError otherwise."""
        with self._lock:
            self._require_current(shown)
            draft = shown.model_copy(update={"revision": shown.revision + 1}, deep=True)
            change(draft)
            known = [*shown.edited.values(), *shown.added]
            for skeleton in (one for one in (*draft.edited.values(), *draft.added) if one not in known):
                if problems := self._open().problems(skeleton):
                    raise UsageError(f"That cannot be tried: {problems[0]}")
            write_atomic(self.folder / _DRAFT, json.dumps(draft.written()))

    def send(self, shown: Draft, *, stop: bool = False) -> None:
        """Answer the round with the draft, if it is still as it was shown, and go on."""
        with self._lock:
            number = self._require_current(shown).round + 1
            review = Review(
                round=number, rejected=shown.rejected, edited=shown.edited, added=shown.added, stop=stop
            )

            def answer(search: Search) -> None:
                status = search.review(review)
                if self.pace != "node" and not self.pausing:
                    self._go_on(search, status.mark)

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

    def _require_current(self, shown: Draft) -> Status:
        status = self.status()
        if self.task.busy or not status.waiting or status.mark != shown.mark:
            raise UsageError("That round has been answered already, so nothing was done.")
        if self.draft(status).revision != shown.revision:
            raise UsageError("The review was changed in another tab, so nothing was done. Look at it again.")
        return status

    def _drive(self, action: Callable[[Search], None]) -> None:
        def work() -> None:
            try:
                action(self._open())
            except Exception:
                self._close_search()
                self._failed_at = self._reader.status().mark
                raise
            finally:
                self.pausing = False
            if self._reader.status().finished:
                self._close_search()

        self.pausing = False
        self.task.start(work)

    def _go_on(self, search: Search, mark: str) -> None:
        # A run starts by clearing the request to pause, which may be ours, made a moment too soon.
        search.run(self.pace, mark=mark, on_step=lambda _: search.pause() if self.pausing else None)

    def _open(self) -> Search:
        """Workers stay warm between actions, so an edit made meanwhile has to be looked for."""
        self._search = open_search(self.folder, jobs=self._jobs, warm=self._search)
        return self._search

    def _close_search(self) -> None:
        search, self._search = self._search, None
        if search:
            search.close()
