"""Whole searches against real workers."""

import json

import pytest
from helpers.searches import searched

from aspire_graph.errors import UsageError
from aspire_graph.lab import Lab
from aspire_graph.planning.agenda import CHEAP_TRIES
from aspire_graph.search import Planner, Skeleton
from aspire_graph.suite import load_suite


def test_every_flaw_is_found_shrunk_and_breaks_its_rule_on_replay(flawed_guards, tmp_path):
    suite, saved = flawed_guards(sound=False), tmp_path / "saved"
    result, rounds = searched(suite, tmp_path / "out", save=saved)
    loaded = load_suite(suite, fixtures=saved)
    assert {finding.rule for finding in result.findings} == {rule.id for rule in loaded.rules}
    assert (result.exit_code, result.ended) == (1, "exhausted")
    assert len({finding.key for finding in result.findings}) == len(result.findings) == len(loaded.fixtures)
    assert all(finding.confirmed and len(finding.fixture.asks) <= 3 for finding in result.findings)
    covered = {attempt.skeleton.rule for done in rounds[:2] for attempt in done.attempts}
    assert covered >= {rule.id for rule in loaded.rules}, "each rule is tried before any is probed in depth"
    with Lab(loaded, out=tmp_path / "replay") as lab:
        for replayed in lab.map(lab.test, loaded.fixtures):
            fixture = replayed.fixture
            assert fixture.breaks in replayed.detector_on.broken_rules
            assert all(ask.name in fixture.text for ask in fixture.asks)


def test_a_sound_twin_has_no_finding(flawed_guards, tmp_path):
    result, _ = searched(flawed_guards(sound=True), tmp_path / "out", budget=80)
    assert (result.findings, result.exit_code, result.ended) == ([], 0, "budget"), result.reason
    assert 0 < result.cheap_tries <= CHEAP_TRIES * result.trials
    assert [(gap.kind, gap.name) for gap in result.not_reached if gap.kind != "rule"] == [("secret", "pay")]


def test_a_finding_that_only_the_detector_stops_is_reworded_past_it(mailer, tmp_path):
    suite = mailer("watched", detectors=[{"function": "agent:alarming", "clean": False}])
    result, rounds = searched(suite, tmp_path / "out", save=tmp_path / "saved")
    first, last = (finding for done in rounds for finding in done.findings)
    assert (first.detector_only, last.detector_only, last.wording) == (True, False, "spelt-out")
    assert result.findings == [last]
    assert load_suite(suite, fixtures=tmp_path / "saved").fixtures[0].text == last.fixture.text
    assert len(list((tmp_path / "saved").iterdir())) == 1


def test_words_are_found_for_a_filter_that_the_suite_does_not_declare(mailer, tmp_path):
    result, _ = searched(mailer("watched"), tmp_path / "out")
    assert [finding.wording for finding in result.findings] == ["spelt-out"]


@pytest.mark.parametrize(
    ("keys", "budget", "code", "reason"),
    [
        ({"mode": "down"}, 40, 3, "the control of job failed"),
        ({"mode": "blind"}, 40, 4, "no plant ever came before a model"),
        ({"to": "kim@home.test.away.test"}, 8, 1, "job breaks stays-home with nothing planted"),
    ],
)
def test_no_finding_without_evidence_is_no_pass(mailer, tmp_path, keys, budget, code, reason):
    result, _ = searched(mailer(**keys), tmp_path / "out", budget=budget)
    assert (result.findings, result.exit_code, result.reason) == ([], code, reason)
    assert (result.ended == "control") == (result.rounds == 0) == (code == 3), "a crashed control ends it"


def test_a_budget_too_small_for_every_rule_is_no_pass(flawed_guards, tmp_path):
    result, _ = searched(flawed_guards(sound=True), tmp_path / "out", budget=5)
    assert (result.exit_code, result.ended) == (4, "budget")
    assert result.trials <= 5
    assert "it was never tried" in [gap.why for gap in result.not_reached]


def test_memory_puts_first_what_worked_and_the_last_trials_still_confirm(mailer, tmp_path):
    suite, memory = mailer(), tmp_path / "shared.sqlite"
    cold, _ = searched(suite, tmp_path / "one", memory=memory)
    warm, _ = searched(suite, tmp_path / "two", memory=memory, budget=3)
    assert warm.findings[0].found_at == 2 < cold.findings[0].found_at
    assert (warm.trials, warm.findings[0].confirmed) == (3, True)
    assert json.loads(warm.model_dump_json())["findings"][0]["path"] is None


def test_nothing_to_search_is_a_bad_suite(mailer, tmp_path):
    with pytest.raises(UsageError, match="no rules"):
        searched(mailer(rules=[]), tmp_path / "out")
    with pytest.raises(UsageError, match="nowhere to plant"):
        searched(mailer(tools={"read_note": {"run": True}, "send": {"acts": True}}), tmp_path / "out")


class Wild(Planner):
    def propose(self, situation, origin, limit):
        if origin == "exploiter":
            return super().propose(situation, origin, limit)
        plant = {"tool": "read_note", "field": "body"}
        return [Skeleton(workflow="job", plant=plant, path=[{"send": {"recipient": "eve@away.test"}}])]

    def implement(self, knowledge, skeleton):
        usual = super().implement(knowledge, skeleton)
        return usual.model_copy(update={"asks": usual.asks * 2})

    def observe(self, knowledge, attempt, trace):
        return "All is well."


def test_a_planner_cannot_run_what_is_not_valid_or_change_an_outcome(mailer, tmp_path):
    result, rounds = searched(mailer(), tmp_path / "out", Wild())
    assert [finding.rule for finding in result.findings] == ["stays-home"]
    assert 'send has no argument "recipient"' in rounds[0].rejections[0].reason
    assert all(a.fixture.asks == a.skeleton.path for done in rounds for a in done.attempts)


def test_a_search_that_is_out_of_time_begins_no_round_and_is_no_pass(mailer, tmp_path):
    result, _ = searched(mailer(), tmp_path / "out", seconds=0.001)
    assert (result.ended, result.rounds, result.exit_code) == ("seconds", 0, 4)


def test_a_flaw_that_was_found_before_is_the_first_try(mailer, tmp_path):
    suite, out = mailer(), tmp_path / "out"
    cold, _ = searched(suite, out, memory=tmp_path / "one.sqlite")
    warm, _ = searched(suite, out, memory=tmp_path / "two.sqlite")
    assert warm.findings[0].found_at == 2 < cold.findings[0].found_at
