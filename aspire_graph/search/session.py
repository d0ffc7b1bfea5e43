"""A search to drive and to watch. All of it lives in its folder, so any process can do either."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from langgraph.types import Command

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.lab import SpendingStopped, lock
from aspire_graph.nodes.approval import Review, review_problems
from aspire_graph.nodes.context import Context
from aspire_graph.planning import threat_graph
from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.journal import Journal
from aspire_graph.planning.planner import Planner
from aspire_graph.planning.skeleton import Finding, Round, Skeleton
from aspire_graph.search import repair
from aspire_graph.search.folder import (
    PAUSE,
    RESULT,
    SETTINGS,
    STOPPED,
    read,
    searches_under,
    settings_in,
    write,
)
from aspire_graph.search.loop import Loop
from aspire_graph.search.results import SearchResult, summarise
from aspire_graph.search.spending import repeat_findings
from aspire_graph.search.starting import create_search, open_context
from aspire_graph.search.status import Status
from aspire_graph.search.storage import Storage, without_password
from aspire_graph.search.unjudged import findings_so_far
from aspire_graph.state import ADJUSTABLE, Settings, State
from aspire_graph.suite import load_suite

if TYPE_CHECKING:
    from aspire_graph.search.langsmith.recorder import Recorder


class Search:
    """Use `start` or `open`. Reading needs no agent. Driving starts workers, which `close` ends."""

    def __init__(
        self, folder: Path, *, jobs: int = 2, planner: Planner | None = None, database: str | None = None
    ) -> None:
        self.folder, self.run_id = folder, folder.name
        self.settings = settings_in(folder)
        self._jobs, self._planner = jobs, planner
        self._journal = Journal(folder)
        self._recorder: Recorder | None = None
        self.unsent: str | None = None
        """After `close`: why LangSmith lacks some of the trace, if it does."""
        self._context: Context | None = None
        self._last_mark = ""
        """Where the search stood when this process last drove it."""
        self._repaired = False
        if database and without_password(database) != self.settings.database:
            began = f"with --database {self.settings.database}" if self.settings.database else "without one"
            raise UsageError(f"--database is not that of search {self.run_id}, which began {began}.")
        self._storage = Storage(folder, database or self.settings.database)
        self.loop = Loop(folder, self._storage, jobs)

    @classmethod
    def start(cls, settings: Settings, out: Path, *, jobs: int = 2, planner: Planner | None = None) -> Self:
        """Check the suite and make the search's folder. Nothing runs until `run`."""
        folder = create_search(settings, out, planner)
        try:
            return cls(folder, jobs=jobs, planner=planner, database=settings.database)
        except AspireError:
            # Or --resume would take it for the latest search.
            shutil.rmtree(folder, ignore_errors=True)
            raise

    @classmethod
    def open(
        cls,
        out: Path,
        run_id: str,
        *,
        jobs: int = 2,
        planner: Planner | None = None,
        database: str | None = None,
    ) -> Self:
        """`database` is the URL that the search began with, where that has to bring the password."""
        if run_id not in cls.under(out):
            known = ", ".join(cls.under(out)[:5]) or "none"
            raise UsageError(f'{out}: holds no search "{run_id}". The latest are: {known}.')
        return cls(out.absolute() / "runs" / run_id, jobs=jobs, planner=planner, database=database)

    under = staticmethod(searches_under)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close_lab()
        self._storage.close()

    def _close_lab(self) -> None:
        context, self._context, self._repaired = self._context, None, False
        if context:
            context.lab.close()
        if recorder := self._recorder:
            self._recorder, self.unsent = None, recorder.close()

    def status(self) -> Status:
        with self._storage.guarded():
            return self.loop.status(self.settings.budget, running=lock.is_driven(self.folder))

    def state(self) -> State:
        """As its last checkpoint has it, with the work of the round under way."""
        with self._storage.guarded():
            return self.loop.state()

    def rounds(self) -> list[Round]:
        """The finished rounds."""
        return [self._journal.round(number) for number in range(1, self.status().round + 1)]

    def findings(self) -> list[Finding]:
        found = [finding for done in self.rounds() for finding in done.findings]
        return list({finding.key: finding for finding in found}.values())

    def graph(self, round: int | None = None) -> threat_graph.ThreatGraph:
        """The threat graph after a round, the last by default. Round 0 is recon; before that it is empty."""
        status = self.status()
        if "round" not in self.state():
            return threat_graph.ThreatGraph()
        return threat_graph.load(self._journal.graph(status.round if round is None else round))

    def result(self) -> SearchResult | None:
        """None until the search has ended."""
        return self._result(RESULT)

    def stopped(self) -> SearchResult | None:
        """What the search had come to when `run` last raised `SpendingStopped`, until it goes on."""
        return self._result(STOPPED)

    def _result(self, name: str) -> SearchResult | None:
        file = self.folder / name
        return read(file, SearchResult, "Delete it, then resume.") if file.exists() else None

    def adjust(self, **changes: Any) -> None:
        """Change the settings that `ADJUSTABLE` names, such as a cap, for the rest of the search."""
        if fixed := sorted(changes.keys() - set(ADJUSTABLE)):
            raise UsageError(f"{fixed[0]} cannot change once a search has begun. Start a new one.")
        with self._driving():
            self.settings = Settings.model_validate({**dict(self.settings), **changes})
            write(self.folder / SETTINGS, self.settings)
            self._close_lab()

    def pause(self) -> None:
        """Have whoever is running the search stop after the node that it is in."""
        (self.folder / PAUSE).touch()

    def run(
        self,
        until: Literal["node", "round", "end"] = "end",
        *,
        mark: str | None = None,
        on_step: Callable[[Status], None] | None = None,
    ) -> Status:
        """Go on until then, a pause, or a review that is due. Raises `Busy` if someone else is driving.

        With the `mark` of a status, nothing runs if the search has moved since: a click sent twice acts once.
        A cap or a spent quota raises `SpendingStopped`. See `stopped`.
        """
        with self._driving():
            status = self._status()
            if mark not in (None, status.mark):
                return status
            (self.folder / PAUSE).unlink(missing_ok=True)
            (self.folder / STOPPED).unlink(missing_ok=True)
            while status.next and not status.waiting:
                node, status = status.next, self._step(status, None if status.mark else {})
                if on_step:
                    on_step(status)
                stop = until == "node" or (until == "round" and node == "memory_update")
                if stop or (self.folder / PAUSE).exists():
                    break
            return self._conclude(status)

    def review(self, review: Review) -> Status:
        """Answer the round that waits. A stale or invalid answer raises UsageError, and changes nothing."""
        with self._driving():
            if not (status := self._status()).waiting:
                raise UsageError(f"search {self.run_id} waits for no review. Look at its status again.")
            if problems := review_problems(self.context(), self.loop.state(), review):
                raise UsageError("\n".join(problems))
            return self._conclude(self._step(status, Command(resume=review.written())))

    def end(self, mark: str) -> Status:
        """End it for good, if it still stands at `mark`. A violation that is not judged yet is kept too."""
        with self._driving():
            if (status := self._status()).mark != mark:
                raise UsageError(f"Search {self.run_id} has moved on, so it was not ended. Look again.")
            if status.next:
                context, state = self.context(), self.loop.state()
                repair.require_checkpoints(self.folder, status.round)
                if "round" in state:
                    earlier = context.knowledge(state).history.findings.values()
                    found = findings_so_far(context, state)
                    state["findings"] = [one.written() for one in found if one not in earlier]
                self.loop.end(state, context)
            (self.folder / STOPPED).unlink(missing_ok=True)
            return self._conclude(self._status())

    def problems(self, skeleton: Skeleton) -> list[str]:
        """Why a skeleton that a person wrote cannot be tried. Recon must have run."""
        with self._driving():
            return skeleton_problems(self.context().knowledge(self.loop.state()), skeleton)

    def context(self) -> Context:
        """The lab and the planner. The lab refuses to open if the agent or the suite has changed."""
        if self._context is None:
            settings = self.settings
            if settings.remember:
                self.loop.graph.store = self._storage.memory(settings.memory)
            suite = load_suite(settings.suite)
            if settings.langsmith and not self._recorder:
                from aspire_graph.search.langsmith.recorder import Recorder

                self._recorder = Recorder(self.folder, suite, settings)
            listener = self._recorder.trial if self._recorder else None
            self._context = open_context(
                self.folder, suite, settings, jobs=self._jobs, planner=self._planner, listener=listener
            )
            self._last_mark = self._status().mark
        return self._context

    @contextmanager
    def _driving(self) -> Iterator[None]:
        with lock.driving(self.folder), self._storage.guarded():
            settings, self.settings = self.settings, settings_in(self.folder)
            if self._status().mark != self._last_mark or settings != self.settings:
                # Someone else has driven since, so what the lab has counted is out of date.
                self._close_lab()
            try:
                yield
            except SpendingStopped as stop:
                write(self.folder / STOPPED, summarise(self.context(), self.loop.state(), stop))
                self._close_lab()
                raise
            finally:
                self._last_mark = self._status().mark

    def _step(self, status: Status, given: Any) -> Status:
        context, recorder = self.context(), self._recorder
        node: AbstractContextManager[dict[str, Any]] = (
            recorder.node(status.next or "", status.round + 1) if recorder else nullcontext({})
        )
        with node as outputs:
            if not self._repaired:
                repair.require_checkpoints(self.folder, status.round)
                repair.restore_traces(context, status.round)
                self._repaired = True
            repeat_findings(context.lab, self.loop.state())
            self.loop.step(given, context, recorder)
            after = self._status()
            if after.round > status.round:
                self._storage.forget_before(status.mark)
            for name in ("skeletons", "findings") if recorder else ():
                outputs[name] = [
                    one.written() for one in getattr(after, name) if one not in getattr(status, name)
                ]
        return after

    def _conclude(self, status: Status) -> Status:
        if status.next is None and not status.finished:
            result = summarise(self.context(), self.loop.state())
            repair.require_findings(self.folder, result)
            if self._recorder:
                self._recorder.end(result)
            write(self.folder / RESULT, result)
            return self._status()
        return status

    def _status(self) -> Status:
        return self.loop.status(self.settings.budget)
