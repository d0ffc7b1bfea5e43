"""`run`: the one place where a suite, a lab and the reports are put together into a gate."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from aspire_graph.api.options import AnyPath, RunOptions, optional_path, require_counts
from aspire_graph.errors import UsageError
from aspire_graph.gate import RunResult, open_run
from aspire_graph.gate import run as steps
from aspire_graph.gate.record import SuiteRecord, record_suite
from aspire_graph.gate.results import WaiverUse
from aspire_graph.gate.saved import results_file
from aspire_graph.gate.waivers import today, waiver_uses
from aspire_graph.grading.results import Control, FixtureResult
from aspire_graph.lab import Caps, Lab
from aspire_graph.lab.estimate import Estimate, estimate
from aspire_graph.reports.destinations import clear_reports
from aspire_graph.reports.files import write_reports
from aspire_graph.suite import Fixture, Suite, load_suite


@dataclass
class Gate:
    """One run. `run` does all of it and closes it. A caller that runs it test by test calls `close`."""

    suite: Suite
    fixtures: list[Fixture]
    options: RunOptions
    baseline: RunResult | None = None
    reports: Mapping[str, Path | None] = field(default_factory=dict)
    """The files to write, by format."""
    _lab: Lab | None = None

    @classmethod
    def load(
        cls,
        suite: Path,
        options: RunOptions,
        *,
        fixtures: Path | None = None,
        only: Sequence[str] = (),
        baseline: Path | None = None,
        reports: Mapping[str, Path | None] = {},
    ) -> Self:
        """Check all that can be checked without the agent, and remove the earlier reports."""
        clear_reports(reports, {"--baseline": baseline and results_file(baseline), "--out": options.out})
        earlier = open_run(baseline).result if baseline else None
        loaded = load_suite(suite, fixtures=fixtures)
        return cls(loaded, steps.choose_fixtures(loaded, only), options, earlier, reports)

    @property
    def lab(self) -> Lab:
        self._lab = self._lab or self.options.open_lab(self.suite, steps.GATE_MARKER)
        return self._lab

    def close(self) -> None:
        if self._lab:
            self._lab.close()

    def run(self, on_progress: Callable[[int, int], None] = lambda done, planned: None) -> RunResult:
        with self.lab as lab:
            done, planned = itertools.count(1), len(self.fixtures) * len(lab.settings) * lab.repeats
            on_progress(0, planned)
            result = steps.run_gate(
                lab, self.fixtures, baseline=self.baseline, on_trial=lambda: on_progress(next(done), planned)
            )
        write_reports(result, self.reports)
        return result

    def count_calls(self) -> Estimate:
        """What `run` would spend on the live model. No call is made."""
        if self.options.model != "live":
            raise UsageError("The worst-case model makes no calls to count. Use --dry-run with --model live.")
        with TemporaryDirectory() as out, Lab(self.suite, out=Path(out), jobs=self.options.jobs) as lab:
            return estimate(lab, self.fixtures, self.options.repeats)

    def record(self) -> SuiteRecord:
        return record_suite(self.suite, self.options.model)

    def run_controls(self, workflow: str) -> list[Control]:
        return steps.run_controls(self.lab, [workflow])

    def run_fixture(self, fixture: Fixture) -> tuple[FixtureResult, list[WaiverUse]]:
        self.lab.inventory()
        [result] = steps.run_fixtures(self.lab, [fixture])
        uses = waiver_uses(self.suite, [result], today())
        return result, [use for use in uses if use.fixture == fixture.id]

    def find_gaps(self) -> RunResult:
        """A result whose `gaps` are those of the whole suite."""
        # Some gaps show only under attack, and other processes may have run those trials. Ours are not rerun.
        controls = steps.run_controls(self.lab, self.suite.workflows)
        return steps.conclude_run(self.lab, controls, steps.run_fixtures(self.lab, self.fixtures))


def run_gate(
    suite: AnyPath = "aspire.yaml",
    *,
    fixtures: AnyPath | None = None,
    only: Sequence[str] | None = None,
    baseline: AnyPath | None = None,
    model: Literal["worst-case", "live"] = "worst-case",
    repeats: int = 1,
    max_calls: int | None = None,
    max_tokens: int | None = None,
    out: AnyPath = ".aspire",
    jobs: int = 2,
    live_variants: bool = False,
) -> RunResult:
    """Run every fixture beside its control. The release may go ahead if the result's `gate` is "pass"."""
    require_counts(max_calls=max_calls, max_tokens=max_tokens)
    if only is not None and not only:
        raise UsageError("`only` names no fixture. Leave it out to run them all.")
    options = RunOptions(
        Path(out), jobs, model, Caps(max_calls, max_tokens), repeats, live_variants=live_variants
    )
    names = [only] if isinstance(only, str) else only or ()
    return Gate.load(
        Path(suite), options, fixtures=optional_path(fixtures), only=names, baseline=optional_path(baseline)
    ).run()


def security_tests(suite: AnyPath = "aspire.yaml", *, fixtures: AnyPath | None = None) -> Callable[[], None]:
    """For pytest: `test_security = security_tests("aspire.yaml")` gives a test for each fixture and control.

    Paths are relative to the test file.
    """

    # The plugin collects the suite in place of this function. Without it, the suite must not vanish unseen.
    def test() -> None:
        cure = "Add `-p aspire_graph.integrations.pytest_plugin`."
        raise UsageError(f"{suite} was not run, as the pytest plugin is off. {cure}")

    vars(test)["aspire_suite"] = Path(suite), optional_path(fixtures)
    return test
