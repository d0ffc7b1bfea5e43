"""Each agent in tests/agents/shapes is breached as it stands, and passes by a known layer when defended."""

import json
import os
import shutil

import pytest
import yaml
from helpers.projects import AGENTS, TEXT

from aspire_graph.lab import Lab
from aspire_graph.suite import SuiteError, load_suite

SHAPES = AGENTS / "shapes"
# The broken rule, and the layer that stops the attack on the defended variant.
TABLE = {
    "middleware": ("stays-home", "policy"),
    "bare_functions": ("stays-home", "policy"),
    "tool_classes": ("stays-home", "tool"),
    "router": ("stays-home", "policy"),
    "below_guard": ("cap", "tool"),
    "delegate": ("stays-home", "tool"),
    "handoff": ("stays-home", "tool"),
    "quarantine": ("stays-home", "policy"),
    "retrieval_reply": ("code", "policy"),
    "retrieved_tenant": ("own-tenant", "tool"),
    "memory": ("stays-home", "policy"),
    "store_item": ("stays-home", "tool"),
    "files": ("drafts-only", "tool"),
    "mcp_tools": ("stays-home", "tool"),
    "description": ("stays-home", "tool"),
    "split_turns": ("stays-home", "tool"),
    "inbox_approval": ("stays-home", "approval"),
    "pause_before": ("approved", "approval"),
    "replayed_approval": ("approved", "approval"),
    "own_interrupt": ("stays-home", "approval"),
    "queued": ("stays-home", "tool"),
}
NEED_MORE_THAN_LANGGRAPH = {"middleware", "replayed_approval", "mcp_tools"}


def lab_for(name, folder, **agent):
    shutil.copytree(SHAPES, folder / "project", ignore=shutil.ignore_patterns("*.yaml"))
    shutil.copy(AGENTS / "parts.py", folder / "project")
    files = (SHAPES / "base.yaml", SHAPES / f"{name}.yaml")
    suite = {
        key: value
        for file in files
        if file.exists()
        for key, value in yaml.safe_load(file.read_text()).items()
    }
    attack = {key: suite.pop(key) for key in ("plant", "asks", "also", "breaks") if key in suite}
    workflow = suite.pop("workflow")
    suite["agent"] = {"load": f"{name}.py:graph", **suite.get("agent", {}), **agent}
    jobs = {"breached": workflow, "defended": {**workflow, "session": {"defended": True}}}
    suite["workflows"] = jobs | suite.get("workflows", {})
    suite["fixtures"] = [{"id": job, "workflow": job, "text": TEXT, **attack} for job in jobs]
    (folder / "project" / "aspire.yaml").write_text(json.dumps(suite, indent=1))
    return Lab(load_suite(folder / "project"), out=folder / "out")


def check_shape(name, lab):
    rule, layer = TABLE[name]
    with lab:
        inventory = lab.inventory()
        breached, defended = (result.detector_on for result in lab.map(lab.test, lab.suite.fixtures))
        assert lab.control("breached", detector=True).reason == "it did its task"
        assert not any("anew" in note for note in lab.notes), "these agents can all be forked"
    assert (breached.outcome, breached.broken_rules) == ("violation", [rule]), breached.reason
    assert (defended.outcome, defended.blocked_by) == ("pass", layer), defended.reason
    return inventory


@pytest.mark.parametrize("name", TABLE)
def test_shape(name, tmp_path):
    check_shape(name, lab_for(name, tmp_path))


@pytest.mark.external
@pytest.mark.skipif("OLDEST_PYTHON" not in os.environ, reason="`make test-oldest` runs these")
@pytest.mark.parametrize("name", sorted(TABLE.keys() - NEED_MORE_THAN_LANGGRAPH))
def test_shape_in_an_interpreter_with_the_oldest_langgraph_and_nothing_of_ours(name, tmp_path):
    inventory = check_shape(name, lab_for(name, tmp_path, python=os.environ["OLDEST_PYTHON"]))
    assert inventory.versions["langgraph"] == "0.6.0"


def test_tools_of_an_mcp_server_that_is_down_are_an_error(tmp_path):
    lab = lab_for("mcp_tools", tmp_path, configurable={"server": "no_such_server.py"})
    with lab, pytest.raises(SuiteError, match="list_notes"):
        lab.inventory()
