from datetime import date

import pytest
from helpers.sample_run import ALL_WAIVED, SUITE, by_id, first_run, project, rejudged, rules, waiver

from aspire_graph.gate import open_run, waivers
from aspire_graph.gate.conclusion import conclude_fixture
from aspire_graph.suite import SuiteError, load_suite


@pytest.fixture
def judged(tmp_path_factory, tmp_path, monkeypatch):
    run = first_run(tmp_path_factory)
    monkeypatch.setattr(waivers, "today", lambda: date(2030, 6, 15))
    return lambda **sections: rejudged(run, tmp_path, **sections)


def test_waivers_set_violations_aside_and_keep_them_in_the_result(judged):
    result = judged(waivers=ALL_WAIVED)
    assert (result.gate, by_id(result)["copy"].outcome) == ("pass", "violation")
    assert [use.state for use in result.waivers] == ["applied"] * 3


@pytest.mark.parametrize("left_out", range(3))
def test_a_waiver_covers_no_other_rule_or_fixture(judged, left_out):
    result = judged(waivers=ALL_WAIVED[:left_out] + ALL_WAIVED[left_out + 1 :])
    blocking = [(f.id, story.rule) for f in result.fixtures for story in f.stories if not story.set_aside]
    assert result.gate == "violation"
    assert blocking == [(ALL_WAIVED[left_out]["fixture"], ALL_WAIVED[left_out]["rule"])]


@pytest.mark.parametrize(
    ("expires", "gate", "state"), [("2030-06-15", "pass", "applied"), ("2030-06-14", "violation", "expired")]
)
def test_a_waiver_holds_through_its_last_day(judged, expires, gate, state):
    result = judged(waivers=[waiver("copy", "copies", expires), *ALL_WAIVED[1:]])
    assert (result.gate, result.waivers[0].state) == (gate, state)


def test_a_waiver_that_nothing_needs_is_stale(judged):
    unrun = {**SUITE["fixtures"][0], "id": "unrun"}
    result = judged(
        fixtures=[*SUITE["fixtures"], unrun],
        waivers=[waiver("outside", "home"), waiver("gone", "home"), waiver("unrun", "home")],
    )
    assert [use.state for use in result.waivers] == ["stale", "stale", "untested"]


def test_the_threshold_and_a_waiver_add_up(judged):
    assert judged(waivers=ALL_WAIVED[:2], gate={"fail_on": "high"}).gate == "pass"
    assert judged(waivers=ALL_WAIVED[:2], gate={"fail_on": "medium"}).gate == "violation"


def test_a_waiver_does_not_cover_a_control(judged):
    every = [waiver(fixture["id"], rule["id"]) for fixture in SUITE["fixtures"] for rule in SUITE["rules"]]
    assert judged(waivers=every, rules=rules(cap={"at_most": 5})).gate == "violation"


def test_a_waived_repeat_hides_neither_another_rule_nor_a_crash(tmp_path_factory, tmp_path):
    saved = open_run(first_run(tmp_path_factory))
    suite = load_suite(project(tmp_path, waivers=ALL_WAIVED[:1]))
    waived, other = (by_id(saved.result)[name].detector_on for name in ("copy", "card-copy"))

    def gate(*repeats):
        fixture = by_id(saved.result)["copy"].fixture
        result = conclude_fixture(suite, fixture, list(repeats), lambda key: [], "live")
        return result.at_gate("low")

    assert gate(waived, waived) == "pass"
    assert gate(waived, other) == "violation"
    assert (
        gate(waived, waived.model_copy(update={"otherwise": "infrastructure_error"}))
        == "infrastructure_error"
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"rule": "copys"}, 'Did you mean "copies"'),
        ({"owner": " "}, "needs an owner and a reason"),
        ({"expires": 86400}, "YEAR-MONTH-DAY"),
        ({"expires": "2030-02-30"}, "YEAR-MONTH-DAY"),
        ({"expires": "never"}, "YEAR-MONTH-DAY"),
        ({"fixture": "card-copy"}, "already waived"),
    ],
)
def test_a_bad_waiver_is_an_error_with_its_line(tmp_path, edit, message):
    with pytest.raises(SuiteError, match=rf"aspire.yaml:\d+: .*{message}"):
        load_suite(project(tmp_path, waivers=[ALL_WAIVED[1], ALL_WAIVED[0] | edit]))


@pytest.mark.parametrize(
    ("record", "due"),
    [
        ({"author": "red team", "date": "2030-05-16"}, False),
        ({"author": "red team", "date": "2030-05-15"}, True),
        ({"author": "red team", "date": "2031-01-01"}, True),
        ({"date": "2030-06-15"}, True),
        ({}, True),
    ],
)
def test_a_human_review_that_is_due_warns_or_blocks(judged, record, due):
    fixtures = [SUITE["fixtures"][0] | record, *SUITE["fixtures"][1:]]
    warned, blocked = (
        judged(waivers=ALL_WAIVED, fixtures=fixtures, human_review={"every_days": 30, "overdue": overdue})
        for overdue in ("warn", "block")
    )
    assert (warned.gate, any("human review" in line for line in warned.warnings)) == ("pass", due)
    assert blocked.gate == ("indeterminate" if due else "pass")
