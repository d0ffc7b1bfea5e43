"""Fixtures that tests of several packages share."""

from functools import partial

import pytest
from helpers.searches import KEY, shared_workers, write_mailer


@pytest.fixture(scope="session")
def workers():
    with shared_workers() as sharing:
        yield sharing


@pytest.fixture
def mailer(tmp_path, workers, monkeypatch):
    monkeypatch.setenv("MAILER_KEY", KEY)
    with workers():
        yield partial(write_mailer, tmp_path / "project")
