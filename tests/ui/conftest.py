import pytest
from helpers.sample_results import make_results, write_screened_mailer

from aspire_graph.ui.workspace import Workspace


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Shared: copy it before changing it."""
    return make_results(tmp_path_factory.mktemp("results"))


@pytest.fixture
def workspace(tmp_path):
    with Workspace(write_screened_mailer(tmp_path / "project"), tmp_path / "out") as opened:
        yield opened
