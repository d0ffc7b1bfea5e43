"""What release 0.1.0 stored still resumes and compares, also once suites have gained keys.

That release made all in released/, and only the agent's folder was renamed to /agent. The search waits
for the review of its second round. Never edit the sample.
"""

import json
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from aspire_graph.errors import UsageError
from aspire_graph.gate.versions import moved, versions_of
from aspire_graph.lab.fingerprint import require_unchanged, sources
from aspire_graph.search import Review, Search, Settings
from aspire_graph.suite import Fixture, Suite, load_suite
from aspire_graph.trace import Inventory

SAMPLE = Path(__file__).parent / "released"
TODAY = "from aspire_graph.cli import main; main()"
# The command line of a later version, in which every part of a suite has a new key with a default.
WITH_A_NEW_KEY = """
import pydantic

class Later(pydantic.BaseModel):
    new_key: int = 7

metaclass, make = type(Later), type(Later).__new__
metaclass.__new__ = lambda cls, name, bases, *args, **kwargs: make(
    cls, name, (Later,) if name == "Part" else bases, *args, **kwargs
)
from aspire_graph.cli import main
from aspire_graph.suite import Fixture, Plant, Rule, Suite

assert all("new_key" in part.model_fields for part in (Fixture, Plant, Rule, Suite))
main()
"""
either_version = pytest.mark.parametrize("program", [TODAY, WITH_A_NEW_KEY], ids=["today", "new-key"])


@pytest.fixture
def agent(tmp_path):
    """The agent's folder, in a copy of the sample."""
    folder = shutil.copytree(SAMPLE, tmp_path / "sample") / "agent"
    (folder / "agent.py.txt").rename(folder / "agent.py")
    for file in folder.parent.rglob("*.json*"):
        file.write_text(file.read_text().replace('"/agent', f'"{folder}'))
    return folder


def run(program, folder, *arguments):
    command = [sys.executable, "-c", program, *arguments, "--out", "../out", "--json", "../result.json"]
    return subprocess.run(command, cwd=folder, input="y\n" * 30, capture_output=True, text=True)


def read(file):
    return json.loads(file.read_text())


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@either_version
def test_the_paused_search_resumes_to_its_end_and_repeats_no_trial(agent, program):
    (traces,) = agent.parent.glob("out/runs/*/traces")
    stored = {file: file.read_bytes() for file in traces.iterdir()}
    done = run(program, agent, "search", "--resume")
    assert done.returncode == 1, done.stderr
    findings = read(agent.parent / "result.json")["findings"]
    assert sorted(finding["rule"] for finding in findings) == ["cap", "stays-home"]
    assert {file: file.read_bytes() for file in stored} == stored
    # A control that ran again would show that trials are now filed under other keys.
    controls = {seen["control"] for finding in findings for seen in finding["seen"]}
    assert len(controls) == 1
    assert controls <= {file.stem for file in stored}


@pytest.mark.parametrize(
    ("program", "added"), [(TODAY, "late: true"), (WITH_A_NEW_KEY, "new_key: 8")], ids=["today", "new-key"]
)
def test_an_edit_stops_the_paused_search(agent, program, added):
    edit(agent / "aspire.yaml", "pay: {", f"pay: {{{added}, ")
    done = run(program, agent, "search", "--resume")
    assert (done.returncode, "the suite changed" in done.stderr) == (2, True)


@either_version
def test_nothing_of_the_suite_has_moved_since_the_baseline(agent, program):
    done = run(program, agent, "run", "--baseline", "../baseline.json")
    assert done.returncode == 0, done.stderr
    result = read(agent.parent / "result.json")
    comparison, first_grader = result["baseline"], result["versions"]["grader"] == "1"
    may_move = {"aspire_graph", "libraries"} if first_grader else {"aspire_graph", "libraries", "grader"}
    assert comparison["moved"].keys() <= may_move
    assert (comparison["comparable"], comparison["differences"]) == (first_grader, [])


def versions(suite):
    return versions_of(suite, Inventory(), {}, {})


def test_every_kind_of_part_has_the_hash_that_the_release_gave_it(tmp_path):
    suite = Suite.model_validate(yaml.safe_load((SAMPLE / "every-key.yaml").read_text()))
    suite._path = tmp_path / "aspire.yaml"
    stored = read(SAMPLE / "every-key.json")
    assert sources(suite, tmp_path)["the suite"] == stored.pop("the suite")
    assert versions(suite).model_dump(include=set(stored)) == stored


def test_a_new_key_moves_a_version_only_where_it_is_written():
    class LaterFixture(Fixture):
        new_key: int = 7

    class LaterSuite(Suite):
        new_key: int = 7
        fixtures: list[LaterFixture]

    written = yaml.safe_load((SAMPLE / "every-key.yaml").read_text())
    before = versions(Suite.model_validate(written))
    assert moved(before, versions(LaterSuite.model_validate(written))) == {}
    written["new_key"] = written["fixtures"][0]["new_key"] = 8
    after = versions(LaterSuite.model_validate(written))
    assert moved(before, after) == {"fixtures": ["split"], "settings": ["new_key (added)"]}


def test_writing_a_null_is_an_edit(agent):
    edit(
        agent / "aspire.yaml", "pay: {run: true, acts: true, refuses: {result: ^Denied}}", "pay: {acts: true}"
    )
    then = sources(load_suite(agent), agent / "out")
    edit(agent / "aspire.yaml", "pay: {", "pay: {returns: null, ")
    with pytest.raises(UsageError, match="a null in the suite changed"):
        require_unchanged(then, sources(load_suite(agent), agent / "out"), "first")


def checkpoint_data(folder):
    with closing(sqlite3.connect(folder / "checkpoints.sqlite")) as connection:
        rows = connection.execute(
            "SELECT type, checkpoint FROM checkpoints UNION SELECT type, value FROM writes"
        )
        return [zlib.decompress(data) if kind.endswith("+zlib") else data for kind, data in rows]


def test_checkpoints_name_no_module_of_ours(agent):
    """LangGraph stores an object with its class's module, which would break when the class moves."""
    (released,) = agent.parent.glob("out/runs/*")
    stored = checkpoint_data(released)
    settings = Settings(suite=agent / "aspire.yaml", approve=True, budget=24)
    with Search.start(settings, agent.parent / "later") as search:
        while not (status := search.run("node")).finished:
            stored += checkpoint_data(search.folder)
            if status.waiting:
                search.review(Review(round=status.round + 1))
        assert search.findings()
    assert any(b"stays-home" in data for data in stored)
    assert [data for data in stored if b"aspire_graph" in data] == []
