import pytest
from helpers.sample_results import write_screened_mailer

from aspire_graph.ui.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    with Workspace(write_screened_mailer(tmp_path / "project"), tmp_path / "out") as opened:
        yield opened
