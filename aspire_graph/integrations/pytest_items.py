"""A suite as pytest tests: one for each control, one for each fixture, and one for the gate's gaps."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from aspire_graph.api.gate import Gate
from aspire_graph.api.options import RunOptions
from aspire_graph.errors import AspireError
from aspire_graph.gate.record import RecordLine
from aspire_graph.integrations.pytest_plugin import PROPERTY
from aspire_graph.reports.entries import Entry, control_entry, fixture_entry, gaps_entry, plain, waiver_line
from aspire_graph.suite import Fixture, Place

_Told = tuple[Entry, list[str]]
"""A test's result, and lines for the summary at the end."""


class SuiteTests(pytest.Collector):
    """Its tests share one gate, which the first of them to run in a process opens."""

    def __init__(self, *, suite: Path, fixtures: Path | None = None, **node: Any) -> None:
        super().__init__(**node)
        self._paths = suite, fixtures
        self.add_marker("aspire")

    def collect(self) -> Iterator[pytest.Item]:
        out = self.config.invocation_params.dir / self.config.getoption("--aspire-out")
        try:
            self._gate = Gate.load(self._paths[0], RunOptions(out, jobs=1), fixtures=self._paths[1])
        except AspireError as error:
            raise self.CollectError(plain(str(error))) from None
        self.config.add_cleanup(self._gate.close)
        self.suite, self._record = self._gate.suite, self._gate.record()
        for name in self.suite.workflows:
            place = self.suite.place("workflows", name)
            yield self._test(f"control[{name}]", place, partial(self._control, name))
        for n, fixture in enumerate(self._gate.fixtures):
            place = self.suite.place("fixtures", n)
            yield self._test(f"fixture[{fixture.id}]", place, partial(self._fixture, fixture))
        yield self._test("gaps", self.suite.place(), self._gaps)

    def _test(self, name: str, place: Place, run: Callable[[], _Told]) -> pytest.Item:
        line = RecordLine(file=str(self.suite.folder / place.file), line=place.line)
        return SuiteTest.from_parent(self, name=name, line=line, run=run)

    @cached_property
    def _error(self) -> AspireError | None:
        """Kept, so that an agent that cannot load is not tried again for every test."""
        try:
            self._gate.lab.inventory()
        except AspireError as error:
            return error
        return None

    @property
    def gate(self) -> Gate:
        if self._error:
            raise self._error
        return self._gate

    def _control(self, workflow: str) -> _Told:
        return control_entry(workflow, self.gate.run_controls(workflow), self._record), []

    def _fixture(self, fixture: Fixture) -> _Told:
        result, waivers = self.gate.run_fixture(fixture)
        entry = fixture_entry(result, self._record, "worst-case", self.suite.gate.fail_on)
        return entry, list(map(waiver_line, waivers))

    def _gaps(self) -> _Told:
        result = self.gate.find_gaps()
        orphans = [waiver_line(use) for use in result.waivers if use.fixture not in self._record.fixtures]
        setting = (
            f"{self._record.file}: worst-case model, contained by {result.containment.replace('-', ' ')}."
        )
        return gaps_entry(result), [setting, *orphans, *result.warnings, *result.notes]


class SuiteTest(pytest.Item):
    def __init__(self, *, line: RecordLine, run: Callable[[], _Told], **node: Any) -> None:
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
