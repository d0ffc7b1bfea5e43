"""What every tab shares: the suite, the output folder, and the work under way."""

import os
import re
import threading
from pathlib import Path
from typing import Self

from aspire_graph.api.gate import Gate
from aspire_graph.api.options import RunOptions
from aspire_graph.api.search import start_search
from aspire_graph.errors import UsageError
from aspire_graph.gate.saved import runs_at
from aspire_graph.reports.saved_search import SavedSearch, saved_searches
from aspire_graph.search import Settings
from aspire_graph.suite import Fixture, Suite, fixture_problems, load_suite, save_fixture
from aspire_graph.ui.background_task import BackgroundTask
from aspire_graph.ui.bench import Bench
from aspire_graph.ui.driver import Driver, Pace

_AGENT = re.compile(rb"^agent:", re.MULTILINE)


def holds_results(path: Path) -> bool:
    return bool(runs_at(path) or saved_searches(path))


class Workspace:
    def __init__(self, suite: Path | None, out: Path, *, jobs: int = 2, example: bool = False) -> None:
        """With no suite, `out` is only read."""
        self.suite_path, self.out, self.example = suite, out.absolute(), example
        self.bench = Bench(self.out, jobs)
        self.gate = BackgroundTask()
        self.gate_progress = (0, 0)
        self._jobs = jobs
        self._gate: Gate | None = None
        self._drivers: dict[Path, Driver] = {}
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for driver in list(self._drivers.values()):
            driver.close()
        self.bench.workbench.close()
        if self._gate:
            self._gate.close()

    def suite(self) -> Suite:
        """Read anew each time, since it is edited while the front end is open."""
        if self.suite_path is None:
            raise UsageError("These results were opened without their suite. Run `aspire-graph ui SUITE`.")
        return load_suite(self.suite_path)

    def suites(self) -> list[Path]:
        """The suite, and the others in its folder, such as that of a hardened agent."""
        if (own := self.suite_path) is None:
            return []
        files = [file for file in sorted(own.parent.glob("*.y*ml")) if file != own and file.is_file()]
        return [
            own,
            *(file for file in files if os.access(file, os.R_OK) and _AGENT.search(file.read_bytes())),
        ]

    def searches(self) -> list[Path]:
        return saved_searches(self.out)

    def driver(self, folder: Path) -> Driver | None:
        """None for a search of another project: a folder's own word never decides what code is run."""
        with self._lock:
            if folder not in self._drivers:
                if (
                    folder.parent != self.out / "runs"
                    or SavedSearch(folder).settings.suite not in self.suites()
                ):
                    return None
                self._drivers[folder] = Driver(folder, self._jobs)
            return self._drivers[folder]

    def start(self, settings: Settings, pace: Pace, *, after: list[Path]) -> Path:
        """`after` are the searches that were shown. If another has begun since, none is started."""
        with self._lock:
            if begun := [folder for folder in self.searches() if folder not in after]:
                raise UsageError(f"{begun[0].name} has begun meanwhile, so no other was started.")
            with start_search(settings, self.out) as search:
                driver = self._drivers[search.folder] = Driver(search.folder, self._jobs)
            driver.run(pace, driver.status().mark)
            return search.folder

    def run_gate(self, *, after: int) -> None:
        gate = Gate.load(self.suite().path, RunOptions(self.out, self._jobs))

        def show(done: int, planned: int) -> None:
            self.gate_progress = done, planned

        def work() -> None:
            self._gate, self.gate_progress = gate, (0, 0)
            gate.run(show)
            self._gate = None

        self.gate.start(work, after=after)

    def kept_as(self, fixture: Fixture) -> tuple[str, Path] | None:
        """The id and file of the suite's fixture that is this same test, under whatever name."""
        suite = self.suite()
        for number, one in enumerate(suite.fixtures):
            if (one.workflow, one.pieces, one.asks) == (fixture.workflow, fixture.pieces, fixture.asks):
                return one.id, suite.folder / suite.place("fixtures", number).file
        return None

    def keep(self, fixture: Fixture) -> Path:
        """Save a fixture beside the suite, where the gate finds it. Saving it again changes nothing."""
        with self._lock:
            suite = self.suite()
            if kept := self.kept_as(fixture):
                return kept[1]
            if any(one.id.casefold() == fixture.id.casefold() for one in suite.fixtures):
                raise UsageError(f'The suite has a different fixture "{fixture.id}". Choose another id.')
            if problems := fixture_problems(suite, fixture):
                raise UsageError("\n".join(problems))
            return save_fixture(fixture, suite.folder / suite.fixtures_folder)
