"""The suite that the pages show: its results, and the work under way on it."""

import shlex
import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from aspire_graph.api.gate import Gate
from aspire_graph.api.options import RunOptions
from aspire_graph.api.search import start_search
from aspire_graph.api.workbench import keep_fixture
from aspire_graph.cli.options import OUT, SUITE
from aspire_graph.errors import UsageError
from aspire_graph.reports.cases import near
from aspire_graph.reports.listing import Kind, Listed
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Settings
from aspire_graph.suite import Fixture, Suite, load_suite
from aspire_graph.ui.background_task import BackgroundTask
from aspire_graph.ui.bench import Bench
from aspire_graph.ui.driver import Driver, Pace


@dataclass
class ChosenSuite:
    path: Path | None
    """None for results whose suite is not here. They are only read."""
    out: Path
    jobs: int
    listed: Callable[[Kind], list[Listed]]
    """Its runs or its searches, the newest first."""
    neighbours: Callable[[], list[Path]]
    """The suites in its folder."""

    def __post_init__(self) -> None:
        self.bench = Bench(self.out, self.jobs)
        self.gate = BackgroundTask()
        self.gate_progress = (0, 0)
        self._gate: Gate | None = None
        self._last_sound: Suite | None = None
        self._runs_after_gate: list[Listed] = []
        self._drivers: dict[Path, Driver] = {}
        self._started: tuple[Path, Settings] | None = None
        self._lock = threading.RLock()

    def close(self) -> None:
        for driver in list(self._drivers.values()):
            driver.close()
        if self._gate:
            self._gate.close()

    def load(self) -> Suite:
        """Read anew each time, since it is edited while the front end is open."""
        if self.path is None:
            raise UsageError("These results were opened without their suite. Run `aspire-graph ui SUITE`.")
        self._last_sound = load_suite(self.path)
        return self._last_sound

    def problem(self) -> str:
        """Why the suite cannot be read now, if it cannot."""
        try:
            self.load()
        except UsageError as error:
            return str(error)
        return ""

    def last_sound(self) -> Suite:
        """For a form, which must outlast an edit that breaks the suite."""
        self.problem()
        return self._last_sound or self.load()

    def command(self, verb: str, *options: str) -> str:
        """As it must be typed in the folder where the front end was started."""
        suite = [] if self.path is None or near(self.path) == str(SUITE) else [near(self.path)]
        out = [] if near(self.out) == str(OUT) else ["--out", near(self.out)]
        return shlex.join(["aspire-graph", verb, *suite, *options, *out])

    def replay(self, stored: str) -> str:
        """A stored `run` command with its options, for this folder, so that its result appears here."""
        if self.path is None:
            return stored
        return self.command("run", *dropwhile(lambda word: not word.startswith("--"), shlex.split(stored)))

    def driver(self, folder: Path) -> Driver | None:
        """None for a search of another suite: a folder's own word never decides what code is run."""
        with self._lock:
            if folder not in self._drivers:
                if folder.parent != self.out / "runs" or SavedSearch(folder).settings.suite != self.path:
                    return None
                self._drivers[folder] = Driver(folder, self.jobs)
            return self._drivers[folder]

    def start(self, settings: Settings, pace: Pace, *, after: list[Path]) -> Path:
        """`after` are the searches that were shown. The same request, made twice, starts one search."""
        with self._lock:
            if begun := [one.path for one in self.listed("search") if one.path not in after]:
                if self._started == (begun[0], settings):
                    return begun[0]
                raise UsageError(f"{begun[0].name} has begun meanwhile, so no other was started.")
            with start_search(settings, self.out) as search:
                driver = self._drivers[search.folder] = Driver(search.folder, self.jobs)
            self._started = search.folder, settings
            driver.run(pace, driver.status().mark)
            return search.folder

    def run_gate(self, *, after: int) -> None:
        def show(done: int, planned: int) -> None:
            self.gate_progress = done, planned

        def work() -> None:
            self.gate_progress = 0, 0
            try:
                self._gate = Gate.load(self.load().path, RunOptions(self.out, self.jobs))
                self._gate.run(show)
            finally:
                self._gate, self._runs_after_gate = None, self.listed("run")

        self.gate.start(work, after=after)

    def gate_error(self, runs: list[Listed]) -> str:
        """Why the last run from here failed, until another is made here or anywhere else."""
        return self.gate.error if runs[:1] == self._runs_after_gate[:1] else ""

    def keep(self, fixture: Fixture) -> Path:
        with self._lock:
            return keep_fixture(self.load(), fixture, [one for one in self.neighbours() if one != self.path])
