from pathlib import Path

import pytest
import yaml
from labs import write_project
from mailrooms import mailroom, workers

__all__ = ["mailroom", "workers"]

HERE = Path(__file__).parent


@pytest.fixture
def office(tmp_path, workers):
    def write(*, sound):
        suite = yaml.safe_load((HERE / "office.yaml").read_text())
        suite["session"]["sound"] = sound
        return write_project(tmp_path / "project", (HERE / "office.py").read_text(), suite)

    with workers():
        yield write
