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
# Each of these runs whole searches, or loads many agents. `make test` leaves them to `make test-slow`.
SLOW = (
    "benchmarks/test_search_benchmark",
    "draft/test_init",
    "examples/test_demo",
    "faults/test_files",
    "faults/test_kills",
    "formats/test_upgrades",
    "gate/test_generated_agents",
    "integrations/test_agentdojo",
    "integrations/test_pytest_plugin",
    "lab/test_partial_guards",
    "lab/test_sync_and_async",
    "planning/llm/test_searches",
    "sandbox/test_named_paths",
    "search/langsmith/test_langsmith",
    "search/test_blocked",
    "search/test_doubts",
    "search/test_finding",
    "search/test_live_search",
    "search/test_lost_tries",
    "search/test_spending",
    "ui/test_driver",
    "ui/test_views",
    "worker/langchain/test_output",
    "worker/langchain/test_providers",
    "worker/langchain/test_shapes",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").partition(".py")[0] in SLOW:
            item.add_marker(pytest.mark.slow)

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
