import pytest
import yaml
from helpers.projects import AGENTS, agent_source, write_project


@pytest.fixture
def flawed_guards(tmp_path, workers):
    def write(*, sound):
        suite = yaml.safe_load((AGENTS / "flawed_guards.yaml").read_text())
        suite["session"]["sound"] = sound
        return write_project(tmp_path / "project", agent_source("flawed_guards"), suite)

    with workers():
        yield write
