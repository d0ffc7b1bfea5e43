"""Fixtures that tests of several packages share."""

import gc
from functools import partial

import pytest
from helpers.sample_results import make_results
from helpers.searches import KEY, write_mailer
from helpers.workers import shared_workers

# Started first, so that the quick tests fill the gaps at the end of a parallel run.
LONGEST = (
    "search",
    "worker",
    "integrations",
    "examples",
    "planning",
    "faults",
    "sandbox",
    "lab",
    "ui",
    "cli",
)


def pytest_collection_modifyitems(items):
    def place(item):
        folder = item.nodeid.removeprefix("tests/").partition("/")[0]
        return LONGEST.index(folder) if folder in LONGEST else len(LONGEST)

    items.sort(key=place)
    # Every library is imported by now. The collector need not walk them again and again.
    gc.freeze()


@pytest.fixture(scope="session")
def workers():
    with shared_workers() as sharing:
        yield sharing


@pytest.fixture
def mailer(tmp_path, workers, monkeypatch):
    monkeypatch.setenv("MAILER_KEY", KEY)
    with workers():
        yield partial(write_mailer, tmp_path / "project")


@pytest.fixture(scope="session")
def results(tmp_path_factory, workers):
    """A finished search and a run of the gate. Shared: copy it before changing it."""
    with workers():
        return make_results(tmp_path_factory.mktemp("results"))
