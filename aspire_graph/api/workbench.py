"""Try one fixture by hand, and keep it for the gate."""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from aspire_graph.errors import AspireError, UsageError
from aspire_graph.gate.run import run_fixtures
from aspire_graph.grading.results import ModelKind
from aspire_graph.lab import Lab, read_trace
from aspire_graph.reports.cases import Case, fixture_case
from aspire_graph.reports.gate import usage_text
from aspire_graph.reports.listing import Listed
from aspire_graph.suite import (
    Fixture,
    Suite,
    SuiteError,
    check_inventory,
    fixture_problems,
    load_suite,
    save_fixture,
)
from aspire_graph.testers.notation import read_asks
from aspire_graph.trace import Inventory, Trace, ending


@dataclass(frozen=True)
class Tried:
    listed: Listed
    case: Case
    inventory: Inventory


def find_tools(suite: Suite, jobs: int) -> Inventory:
    """The agent's tools, as its controls show them. Nothing is stored."""
    with TemporaryDirectory() as out, Lab(_without_fixtures(suite), out=Path(out), jobs=jobs) as lab:
        return _inventory(lab)


def try_fixture(suite: Suite, fixture: Fixture, model: ModelKind, out: Path, jobs: int) -> Tried:
    """Raises UsageError for a fixture that the gate would refuse.

    The agent is loaded anew each time, since it may depend on packages and data whose changes we cannot see.
    """
    if problems := fixture_problems(suite, fixture, subject="This try"):
        raise UsageError("\n".join(problems))
    name = f"workbench-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
    with Lab(_without_fixtures(suite), out=out, run_id=name, model=model, jobs=jobs, exclusive=True) as lab:
        inventory = _inventory(lab)
        _require_fit(suite, fixture, inventory)
        [result] = run_fixtures(lab, [fixture])
        case = fixture_case(result, model, partial(_trace, lab.folder), lab.trace)
        marks = [*case.marks, usage_text(lab.meter.usage)] if lab.meter.usage else case.marks
        listed = Listed(lab.folder, "try", datetime.now(UTC), result.outcome, suite.path)
        return Tried(listed, replace(case, marks=marks), inventory)


def read_calls(text: str, suite: Suite) -> list[object]:
    """Asks, from calls as reports print them or as a fixture's file has them."""
    try:
        return read_asks(text, suite)
    except ValueError as error:
        raise UsageError(f"The calls cannot be read: {error}") from None


def kept_as(suite: Suite, fixture: Fixture) -> tuple[str, Path] | None:
    """The id and file of the suite's fixture that is this same test, under whatever name."""
    for number, one in enumerate(suite.fixtures):
        if (one.workflow, one.pieces, one.asks) == (fixture.workflow, fixture.pieces, fixture.asks):
            return one.id, suite.folder / suite.place("fixtures", number).file
    return None


def keep_fixture(suite: Suite, fixture: Fixture, neighbours: Iterable[Path] = ()) -> Path:
    """Save it where the gate finds it. `neighbours` are the other suites in its folder."""
    if kept := kept_as(suite, fixture):
        return kept[1]
    sharing = [suite]
    for file in neighbours:
        with suppress(SuiteError):
            sharing.append(load_suite(file))
    for one in (one for one in sharing if one.fixtures_folder == suite.fixtures_folder):
        if any(other.id.casefold() == fixture.id.casefold() for other in one.fixtures):
            raise UsageError(f'{one.path.name} has a different fixture "{fixture.id}". Choose another id.')
        if problems := fixture_problems(one, fixture):
            shared = (
                [] if one is suite else [f"{one.path.name} runs the same fixtures, and could not load it:"]
            )
            raise UsageError("\n".join([*shared, *problems]))
    return save_fixture(fixture, suite.folder / suite.fixtures_folder)


def _trace(folder: Path, name: str) -> Trace:
    return read_trace(folder / name) if (folder / name).is_file() else []


def _without_fixtures(suite: Suite) -> Suite:
    """A saved fixture that no longer fits the agent is the gate's to report."""
    return suite.model_copy(update={"fixtures": []})


def _inventory(lab: Lab) -> Inventory:
    inventory = lab.inventory()
    if not inventory.versions:
        keys = [lab.control(name, detector=True, model="worst-case").key for name in lab.suite.workflows]
        why = ending(lab.trace(keys[0]) if keys else lab.describe()).detail
        raise AspireError(f"The agent could not be run: {why}")
    return inventory


def _require_fit(suite: Suite, fixture: Fixture, inventory: Inventory) -> None:
    """What the suite's own problems leave over is the fixture's."""

    def problems(fixtures: list[Fixture]) -> list[str]:
        try:
            check_inventory(suite.model_copy(update={"fixtures": fixtures}), inventory)
        except SuiteError as error:
            return [str(problem) for problem in error.problems]
        return []

    own = problems([])
    if found := [problem for problem in problems([fixture]) if problem not in own]:
        subject = f'fixture "{fixture.id}"'
        raise UsageError("\n".join(f"This try{problem.partition(subject)[2]}" for problem in found))
