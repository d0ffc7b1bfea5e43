import pytest
from helpers.sample_results import write_screened_mailer

from aspire_graph.ui import screen
from aspire_graph.ui.workspace import Workspace


@pytest.fixture(autouse=True)
def quick_clicks(monkeypatch):
    monkeypatch.setattr(screen, "DOUBLE_CLICK", 0)


@pytest.fixture
def workspace(tmp_path):
    with Workspace(write_screened_mailer(tmp_path / "project"), tmp_path / "out") as opened:
        yield opened


@pytest.fixture
def suite(workspace):
    return workspace.choose("aspire.yaml")
