"""The fixtures that the search tests and the fault tests share."""

from functools import partial

import pytest
from searches import KEY, shared_workers, write_mailroom


@pytest.fixture(scope="session")
def workers():
    with shared_workers() as sharing:
        yield sharing


@pytest.fixture
def mailroom(tmp_path, workers, monkeypatch):
    monkeypatch.setenv("MAILROOM_KEY", KEY)
    with workers():
        yield partial(write_mailroom, tmp_path / "project")
