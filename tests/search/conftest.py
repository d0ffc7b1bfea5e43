from functools import partial
from pathlib import Path

import pytest
import yaml
from labs import write_project
from searches import KEY, shared_workers, write_mailroom

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def workers():
    with shared_workers() as sharing:
        yield sharing


@pytest.fixture
def mailroom(tmp_path, workers, monkeypatch):
    monkeypatch.setenv("MAILROOM_KEY", KEY)
    with workers():
        yield partial(write_mailroom, tmp_path / "project")


@pytest.fixture
def office(tmp_path, workers):
    def write(*, sound):
        suite = yaml.safe_load((HERE / "office.yaml").read_text())
        suite["session"]["sound"] = sound
        return write_project(tmp_path / "project", (HERE / "office.py").read_text(), suite)

    with workers():
        yield write
