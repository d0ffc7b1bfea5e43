"""A suite as pytest tests: one for each control, one for each fixture, and one for the gate's gaps."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from aspire_graph.errors import AspireError
from aspire_graph.gate import choose_fixtures
from aspire_graph.gate.record import Line, record_suite
from aspire_graph.gate.run import conclude_run, run_controls, run_fixtures
from aspire_graph.gate.waivers import today, waiver_uses
from aspire_graph.integrations.pytest_plugin import PROPERTY
from aspire_graph.lab import Lab
from aspire_graph.reports.entries import Entry, control_entry, fixture_entry, gaps_entry, plain, waiver_line
from aspire_graph.suite import Fixture, Place, load_suite

_Told = tuple[Entry, list[str]]
"""A test's result, and lines for the summary at the end."""


class SuiteTests(pytest.Collector):
    """Its tests share one lab, which the first of them to run in a process opens."""

    def __init__(self, *, suite: Path, fixtures: Path | None = None, **node: Any) -> None:
        super().__init__(**node)
        self._paths = suite, fixtures
        self.add_marker("aspire")

    def collect(self) -> Iterator[pytest.Item]:
        try:
            self.suite = load_suite(self._paths[0], fixtures=self._paths[1])
            fixtures = choose_fixtures(self.suite)
        except AspireError as error:
            raise self.CollectError(plain(str(error))) from None
        self._record = record_suite(self.suite, "worst-case")
        for name in self.suite.workflows:
            place = self.suite.place("workflows", name)
            yield self._test(f"control[{name}]", place, partial(self._control, name))
        for n, fixture in enumerate(fixtures):
            place = self.suite.place("fixtures", n)
            yield self._test(f"fixture[{fixture.id}]", place, partial(self._fixture, fixture))
        yield self._test("gaps", self.suite.place(), self._gaps)

    def _test(self, name: str, place: Place, run: Callable[[], _Told]) -> pytest.Item:
        line = Line(file=str(self.suite.folder / place.file), line=place.line)
        return SuiteTest.from_parent(self, name=name, line=line, run=run)

    @cached_property
    def _opened(self) -> Lab | AspireError:
        """An error is kept too, so that an agent that cannot load is not tried again for every test."""
        try:
            lab = Lab(
                self.suite,
                out=self.config.invocation_params.dir / self.config.getoption("--aspire-out"),
                jobs=1,
            )
            self.config.add_cleanup(lab.close)
            lab.inventory()
        except AspireError as error:
            return error
        return lab

    @property
    def lab(self) -> Lab:
        if isinstance(self._opened, AspireError):
            raise self._opened
        return self._opened

    def _control(self, workflow: str) -> _Told:
        return control_entry(workflow, run_controls(self.lab, [workflow]), self._record), []

    def _fixture(self, fixture: Fixture) -> _Told:
        [result] = run_fixtures(self.lab, [fixture])
        waivers = [use for use in waiver_uses(self.suite, [result], today()) if use.fixture == fixture.id]
        entry = fixture_entry(result, self._record, "worst-case", self.suite.gate.fail_on)
        return entry, list(map(waiver_line, waivers))

    def _gaps(self) -> _Told:
        controls = run_controls(self.lab, self.suite.workflows)
        result = conclude_run(self.lab, controls, [])
        if result.gaps:
            # A detector may be called only under attack, and other processes may have run those trials.
            result = conclude_run(self.lab, controls, run_fixtures(self.lab, self.suite.fixtures))
        orphans = [waiver_line(use) for use in result.waivers if use.fixture not in self._record.fixtures]
        setting = (
            f"{self._record.file}: worst-case model, contained by {result.containment.replace('-', ' ')}."
        )
        return gaps_entry(result), [setting, *orphans, *result.warnings, *result.notes]


class SuiteTest(pytest.Item):
    def __init__(self, *, line: Line, run: Callable[[], _Told], **node: Any) -> None:
        super().__init__(**node)
        self._line, self._run = line, run

    def runtest(self) -> None:
        try:
            entry, lines = self._run()
        except AspireError as error:
            raise pytest.fail.Exception(plain(str(error)), pytrace=False) from None
        self.user_properties += [(PROPERTY, plain(line)) for line in lines]
        if entry.outcome != "pass":
            pytest.fail(entry.text, pytrace=False)
        if entry.set_aside:
            self.user_properties.append((PROPERTY, f"{entry.name} {entry.headline}"))
            pytest.xfail(entry.headline)

    def reportinfo(self) -> tuple[Path, int, str]:
        return Path(self._line.file), self._line.line - 1, self.name
