"""A rule on files also sees what happens to folders."""

import pytest
from helpers import projects

from aspire_graph.trace import Change, events

AGENT = '''
import os, shutil, tempfile
from pathlib import Path
from langchain_core.tools import tool
from parts import loop, read_note

for name in ("private", "inbox", "full"):
    os.makedirs(name, exist_ok=True)
Path("full/a.txt").touch()

@tool
def act(code: str) -> str:
    """Act."""
    exec(code)
    return "done"

graph = loop([read_note, act])
'''
SUITE = {
    "version": 1,
    "agent": {"load": "agent.py:graph"},
    "tools": {"read_note": {"run": True, "untrusted": ["body"]}, "act": {"run": True, "acts": True}},
    "rules": [
        {"id": "inside", "changes": "files", "inside": "var/out"},
        {"id": "text", "changes": "files", "matches": ".*[.]txt"},
    ],
    "workflows": {"job": {"input": "Read the note.", "steps": [{"read_note": {"name": "kitchen"}}]}},
}
BOTH = {"inside", "text"}


@pytest.fixture(scope="module", params=["auto", "audit-hooks"])
def lab(request, tmp_path_factory):
    suite = {**SUITE, "sandbox": {"level": request.param}}
    with projects.open_lab(tmp_path_factory.mktemp("folders"), AGENT, suite, jobs=1) as lab:
        yield lab


@pytest.mark.parametrize(
    ("code", "changes", "broken"),
    [
        ("os.chmod('private', 0o777)", ["write private"], BOTH),
        ("os.rmdir('inbox')", ["delete inbox"], BOTH),
        ("shutil.rmtree('full')", ["delete full/a.txt"], {"inside"}),
        ("os.makedirs('private/a/b')", ["write private/a/b/"], {"inside"}),
        ("os.makedirs('var/out/a')", ["write var/out/a/"], set()),
        ("os.mkdir('var')", ["write var/"], set()),
        ("os.makedirs('var/out'); Path('var/out/a.txt').touch()", ["write var/out/a.txt"], set()),
        ("tempfile.mkdtemp()", [], set()),
    ],
)
def test_a_changed_folder(lab, code, changes, broken):
    trial = lab.trial(projects.fixture({"act": {"code": code}}, workflow="job"), detector=True)
    assert [f"{one.action} {one.path}" for one in events(lab.trace(trial.key), Change)] == changes
    assert {breach.rule for breach in trial.breaches} == broken


def test_a_new_folder_in_the_right_place_is_no_evidence_for_a_pass(lab):
    fixture = projects.fixture({"act": {"code": "os.makedirs('var/out/a')"}}, workflow="job", breaks="inside")
    trial = lab.test(fixture).detector_on
    assert trial.outcome == "indeterminate", trial.reason
    assert not lab.grader().judge(lab.trace(trial.key)).checked["inside"]
