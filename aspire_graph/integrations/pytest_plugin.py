"""The pytest plugin's hooks. Every pytest run imports this, so the work is in pytest_items."""

from __future__ import annotations

from pathlib import Path
from types import FunctionType

import pytest

PROPERTY = "aspire-graph"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("aspire-graph")
    group.addoption(
        "--aspire", action="append", default=[], metavar="SUITE", help="Also run this suite. May be repeated."
    )
    group.addoption("--aspire-out", default=".aspire", metavar="DIR", help="Where the suites' traces go.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "aspire: a fixture, a control or the gaps of an Aspire Graph suite")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> pytest.Collector | None:
    if type(obj) is not FunctionType or "aspire_suite" not in vars(obj):
        return None
    from aspire_graph.integrations.pytest_items import SuiteTests

    suite, fixtures = (path and collector.path.parent / path for path in vars(obj)["aspire_suite"])
    return SuiteTests.from_parent(collector, name=name, suite=suite, fixtures=fixtures)


# First, so that -k, -m and --deselect see these tests too.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    for name in dict.fromkeys(session.config.getoption("--aspire")):
        from aspire_graph.integrations.pytest_items import SuiteTests

        suite = session.config.invocation_params.dir / name
        label = Path(name).as_posix()
        items += session.genitems(
            SuiteTests.from_parent(session, name=label, nodeid=label, path=suite, suite=suite)
        )


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Waivers and warnings come as properties of the tests, which xdist carries over from its workers."""
    lines = [
        str(line)
        for reports in terminalreporter.stats.values()
        for report in reports
        if getattr(report, "when", None) == "call"
        for name, line in getattr(report, "user_properties", ())
        if name == PROPERTY
    ]
    if lines:
        terminalreporter.section("Aspire Graph")
        for line in dict.fromkeys(lines):
            terminalreporter.line(line)
