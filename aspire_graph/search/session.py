"""A search to drive and to watch. All of it lives in its folder, so any process can do either."""

import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command
from langsmith import tracing_context

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.graph import build_graph
from aspire_graph.lab import Lab, SpendingStopped
from aspire_graph.nodes.approval import Review, review_problems
from aspire_graph.nodes.context import Context
from aspire_graph.planning import threat_graph
from aspire_graph.planning.implementing import skeleton_problems
from aspire_graph.planning.journal import Journal
from aspire_graph.planning.planner import Planner
from aspire_graph.planning.skeleton import Finding, Round, Skeleton
from aspire_graph.search import lock, repair
from aspire_graph.search.folder import PAUSE, RESULT, SETTINGS, STOPPED, read, write
from aspire_graph.search.results import SearchResult, summarise
from aspire_graph.search.spending import lab_options, measure, planner_for
from aspire_graph.search.status import Status, status_of
from aspire_graph.search.storage import Storage, without_password
from aspire_graph.state import ADJUSTABLE, Settings, State
from aspire_graph.suite import Suite, SuiteError, load_suite

if TYPE_CHECKING:
    from aspire_graph.search.langsmith.recorder import Recorder


class Search:
    """Use `start` or `open`. Reading needs no agent. Driving starts workers, which `close` ends."""

    def __init__(
        self, folder: Path, *, jobs: int = 2, planner: Planner | None = None, database: str | None = None
    ) -> None:
        self.folder, self.run_id = folder, folder.name
        self.settings = _settings_in(folder)
        self._jobs, self._planner = jobs, planner
        self._journal = Journal(folder)
        self._config: RunnableConfig = {"configurable": {"thread_id": self.run_id}, "max_concurrency": jobs}
        self._workers = ExitStack()
        self._recorder: Recorder | None = None
        self.unsent: str | None = None
        """After `close`: why LangSmith lacks some of the trace, if it does."""
        self._context: Context | None = None
        self._left_at = ""
        self._checked = False
        if database and without_password(database) != self.settings.database:
            began = f"with --database {self.settings.database}" if self.settings.database else "without one"
            raise UsageError(f"--database is not that of search {self.run_id}, which began {began}.")
        self._storage = Storage(folder, database or self.settings.database)
        self._loop: CompiledStateGraph[Any, Any, Any, Any] = build_graph().compile(
            checkpointer=self._storage.checkpoints, name="search"
        )

    @classmethod
    def start(cls, settings: Settings, out: Path, *, jobs: int = 2, planner: Planner | None = None) -> Self:
        """Check the suite and make the search's folder. Nothing runs until `run`."""
        suite = load_suite(settings.suite)
        check_searchable(suite, settings)
        if settings.planner and planner is None:
            from aspire_graph.planning.llm import check_model

            check_model(settings.planner)
        if settings.save and settings.save.exists() and not settings.save.is_dir():
            raise UsageError(f"{settings.save}: is a file. Give --save a folder.")
        paths = {"suite": suite.path, "save": settings.save, "memory": settings.memory}
        settings = settings.model_copy(update={key: path and path.absolute() for key, path in paths.items()})
        folder = out.absolute() / "runs" / f"search-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        url = settings.database
        write(folder / SETTINGS, settings.model_copy(update={"database": url and without_password(url)}))
        try:
            return cls(folder, jobs=jobs, planner=planner, database=url)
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

    @staticmethod
    def under(out: Path, suite: Path | None = None) -> list[str]:
        """The ids of the searches in an output folder, or of those of one suite, the latest first."""
        files = sorted(out.glob(f"runs/*/{SETTINGS}"), key=lambda file: file.stat().st_mtime_ns, reverse=True)
        return [file.parent.name for file in files if suite is None or _may_be_of(file, suite)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close_lab()
        self._storage.close()

    def _close_lab(self) -> None:
        self._context, self._checked = None, False
        self._workers.close()
        if recorder := self._recorder:
            self._recorder, self.unsent = None, recorder.close()

    def status(self) -> Status:
        with self._storage.guarded():
            return self._status(running=lock.is_driven(self.folder))

    def rounds(self) -> list[Round]:
        """The finished rounds."""
        return [self._journal.round(number) for number in range(1, self.status().round + 1)]

    def findings(self) -> list[Finding]:
        found = [finding for done in self.rounds() for finding in done.findings]
        return list({finding.key: finding for finding in found}.values())

    def graph(self, round: int | None = None) -> threat_graph.ThreatGraph:
        """The threat graph after a round, the last by default. Round 0 is recon; before that it is empty."""
        status = self.status()
        if status.next == "recon":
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
            if problems := review_problems(self.context(), self._state(), review):
                raise UsageError("\n".join(problems))
            return self._conclude(self._step(status, Command(resume=review.written())))

    def problems(self, skeleton: Skeleton) -> list[str]:
        """Why a skeleton that a person wrote cannot be tried. Recon must have run."""
        with self._driving():
            return skeleton_problems(self.context().knowledge(self._state()), skeleton)

    def context(self) -> Context:
        """The lab and the planner. The lab refuses to open if the agent or the suite has changed."""
        if self._context is None:
            settings, out = self.settings, self.folder.parent.parent
            if settings.remember:
                self._loop.store = self._storage.memory(settings.memory)
            suite = load_suite(settings.suite)
            options = {"out": out, "run_id": self.run_id, "jobs": self._jobs, **lab_options(settings)}
            lab = self._workers.enter_context(self._lab(suite, options))
            self._context = Context(lab, settings, self._planner or planner_for(settings, lab))
            self._left_at = self._status().mark
        return self._context

    def _lab(self, suite: Suite, options: dict[str, Any]) -> Lab:
        if not self.settings.langsmith:
            return Lab(suite, **options)
        from aspire_graph.search.langsmith.recorder import Recorder

        self._recorder = self._recorder or Recorder(self.folder, suite, self.settings)
        return Lab(suite, listener=self._recorder.trial, **options)

    @contextmanager
    def _driving(self) -> Iterator[None]:
        with lock.driving(self.folder), self._storage.guarded():
            settings, self.settings = self.settings, _settings_in(self.folder)
            if self._status().mark != self._left_at or settings != self.settings:
                # Someone else has driven since, so what the lab has counted is out of date.
                self._close_lab()
            try:
                yield
            except SpendingStopped as stop:
                write(self.folder / STOPPED, summarise(self.context(), self._state(), stop))
                self._close_lab()
                raise
            finally:
                self._left_at = self._status().mark

    def _step(self, status: Status, given: Any) -> Status:
        context, recorder = self.context(), self._recorder
        config: RunnableConfig = {**self._config, "callbacks": [recorder] if recorder else []}
        node: AbstractContextManager[dict[str, Any]] = (
            recorder.node(status.next or "", status.round + 1) if recorder else nullcontext({})
        )
        # LangSmith's variables in the environment are meant for the user's agent, not for this graph.
        with node as outputs, tracing_context(enabled=False):
            if not self._checked:
                repair.require_checkpoints(self.folder, status.round)
                repair.restore_traces(context, status.round)
                self._checked = True
            self._repeat_findings()
            self._loop.invoke(given, config, context=context, interrupt_after="*", durability="sync")
            after = self._status()
            if after.round > status.round:
                self._storage.forget_before(status.mark)
            for name in ("skeletons", "findings") if recorder else ():
                outputs[name] = [
                    one.written() for one in getattr(after, name) if one not in getattr(status, name)
                ]
        return after

    def _repeat_findings(self) -> None:
        """Between the judge and the round's end, so that the round's count of trials has them."""
        if self.settings.repeats > 1:
            lab = self.context().lab
            for written in self._state().get("findings", []):
                measure(lab, Finding.model_validate(written))
                if lab.meter.stopped:
                    raise lab.meter.stopped

    def _conclude(self, status: Status) -> Status:
        if status.next is None and not status.finished:
            result = summarise(self.context(), self._state())
            repair.require_findings(self.folder, result)
            if self._recorder:
                self._recorder.end(result)
            write(self.folder / RESULT, result)
            return self._status()
        return status

    def _state(self) -> State:
        return cast(State, self._loop.get_state(self._config).values)

    def _status(self, *, running: bool = False) -> Status:
        snapshot = self._loop.get_state(self._config)
        return status_of(self.folder, snapshot, self.settings.budget, running=running)


def check_searchable(suite: Suite, settings: Settings) -> None:
    if settings.langsmith:
        from aspire_graph.search.langsmith.client import require_key

        require_key()
    if settings.repeats > 1 and settings.model != "live":
        raise UsageError("The worst-case model always does the same. Use --repeats with --model live.")
    for key, cure in (
        ("rules", "Add what must never happen"),
        ("workflows", "Add a job that the agent does"),
    ):
        if not getattr(suite, key):
            raise SuiteError(
                f"{suite.place(key)}: the search has no {key} to work with. {cure} under `{key}`."
            )


def _settings_in(folder: Path) -> Settings:
    return read(folder / SETTINGS, Settings, "Delete that run.")


def _may_be_of(settings: Path, suite: Path) -> bool:
    """Settings that cannot be read are kept in the list, so that an older search is not resumed instead."""
    try:
        return _settings_in(settings.parent).suite.resolve() == suite.resolve()
    except UsageError:
        return True
