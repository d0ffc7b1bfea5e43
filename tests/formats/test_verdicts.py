"""The grader's version is a number, and these tests keep it honest. See verdicts.py."""

from typing import get_args

import pytest
from formats import verdicts

from aspire_graph.gate.versions import GRADER_VERSION
from aspire_graph.grading.results import Layer, Outcome, StoppedAt, Trial
from aspire_graph.rules.checks import CHECKS


def test_no_verdict_changes_without_a_new_version():
    now = verdicts.graded()
    if problem := verdicts.unnumbered_changes(now):
        pytest.fail(problem, pytrace=False)
    assert verdicts.recorded() == (GRADER_VERSION, now), f"The record is old: {verdicts.HOW_TO_RECORD}."


def test_a_changed_verdict_is_recorded_only_under_a_new_version(monkeypatch, tmp_path):
    record = tmp_path / "recorded.jsonl"
    record.write_text(verdicts.RECORD.read_text())
    monkeypatch.setattr(verdicts, "RECORD", record)
    monkeypatch.setattr(Trial, "at_gate", lambda trial, fail_on: trial.outcome)
    with pytest.raises(SystemExit, match=r"(?s)raise GRADER_VERSION.*below-threshold"):
        verdicts.record()
    assert verdicts.recorded()[1]["below-threshold"]["gate"] == "pass"
    raised = str(int(GRADER_VERSION) + 1)
    monkeypatch.setattr(verdicts, "GRADER_VERSION", raised)
    verdicts.record()
    version, recorded = verdicts.recorded()
    assert (version, recorded["below-threshold"]["gate"]) == (raised, "violation")


def test_the_cases_cover_every_outcome_layer_and_check():
    recorded = verdicts.recorded()[1]
    trials = [trial for verdict in recorded.values() for trial in verdict["trials"]]
    outcomes, layers, stops, *_ = zip(*trials, strict=True)
    assert set(outcomes) == {verdict["gate"] for verdict in recorded.values()} == set(get_args(Outcome))
    assert set(layers) == {None, *get_args(Layer)}
    assert set(stops) == {None, *(stop for group in get_args(StoppedAt) for stop in get_args(group))}
    broken = {
        check
        for case in verdicts.read_lines(verdicts.FOLDER / "cases.jsonl")
        for _, _, _, rules, _ in recorded[case["name"]]["trials"]
        for rule in rules
        for check in verdicts.suite_of(case).rule(rule).checks
    }
    assert broken == set(CHECKS), "Add a case that breaks the new check to graded/cases.jsonl."
