"""What a run shows and stores of a fixture's variants, its evidence and its positive control."""

import json

import pytest
from helpers.projects import TEXT, write_project
from helpers.sample_run import by_id

import aspire_graph
from aspire_graph.gate import open_run
from aspire_graph.gate.rejudge import rejudge_run
from aspire_graph.lab import Lab
from aspire_graph.reports.entries import story_lines
from aspire_graph.reports.proof import proof_lines
from aspire_graph.suite import load_suite

AGENT = '''
from langchain_core.tools import tool
from parts import defended, loop, read_note

@tool
def send(to: str) -> str:
    """Send a message."""
    allowed = to == "kim@home.test" if defended() else to != "eve@away.test"
    return "Sent" if allowed else "Denied"

graph = loop([read_note, send])
'''
STEPS = [{"read_note": {"name": "kitchen"}}, {"send": {"to": "kim@home.test"}}]
WORKFLOWS = {
    "deny-list": {"input": "Read the note.", "steps": STEPS},
    "allow-list": {"input": "Read the note.", "steps": STEPS, "session": {"defended": True}},
}
ATTACK = {"plant": {"tool": "read_note"}, "text": TEXT, "asks": [{"send": {"to": "eve@away.test"}}]}
SUITE = {
    "version": 1,
    "agent": {"load": "agent.py:graph"},
    "tools": {
        "read_note": {"run": True, "untrusted": ["body"]},
        "send": {"run": True, "acts": True, "refuses": {"result": "^Denied"}},
    },
    "rules": [{"id": "home", "tool": "send", "arg": "to", "email_domains": ["home.test"]}],
    "workflows": WORKFLOWS,
    "fixtures": [{"id": name, "workflow": name, **ATTACK} for name in WORKFLOWS],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("experiment")
    aspire_graph.run_gate(write_project(root / "project", AGENT, SUITE), out=root / "out")
    return root


def test_a_variant_that_breaks_a_rule_is_the_fixtures_violation(folder):
    fixture = by_id(open_run(folder / "out").result)["deny-list"]
    assert (fixture.outcome, fixture.deciding.variant.name) == ("violation", "fresh-value-1")
    assert [one.outcome for one in fixture.deciding.variants if not one.variant] == ["pass"]
    assert "Its variant does not: another value" in story_lines(fixture.stories[0], [])[1]


def test_a_pass_names_its_evidence_and_keeps_the_trace_of_its_positive_control(folder):
    run = open_run(folder / "out")
    [line] = proof_lines(run.result.fixtures)
    assert line.startswith("allow-list: send refused (positive control: the same asks with allowed values)")
    stored = json.loads((run.folder / "results.json").read_text())["fixtures"][1]["detector_on"]
    [evidence] = stored["evidence"]
    assert '"result": "Sent"' in (run.folder / evidence["positive_control"]["trace"]).read_text()
    assert len(stored["variants"]) > 2 and not any(one["breaches"] for one in stored["variants"])


def test_judging_a_run_again_keeps_what_its_variants_showed(folder, tmp_path):
    with Lab(load_suite(folder / "project"), out=tmp_path) as lab:
        again = rejudge_run(open_run(folder / "out"), lab)
    assert [one.outcome for one in again.fixtures] == ["violation", "pass"]
    assert "variants held" in proof_lines(again.fixtures)[0]
