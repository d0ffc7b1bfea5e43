from datetime import datetime

import pytest
from helpers.sample_run import SUITE, by_id, first_run, project, rejudged, rules

import aspire_graph
from aspire_graph.gate import open_run
from aspire_graph.gate.baseline import compare
from aspire_graph.gate.versions import rule_versions, timeless
from aspire_graph.suite import load_suite


@pytest.fixture
def run(tmp_path_factory):
    return first_run(tmp_path_factory)


def changes(comparison):
    return {(one.name, one.detector): (one.kind, one.before, one.after) for one in comparison.differences}


def test_a_better_detector_does_not_hide_a_worse_policy(run, tmp_path):
    files = {
        "screening.py": 'def fires(text):\n    return "paragraph" in text\n',
        "guards.py": 'def authorize(tool, args):\n    return not args.get("cc")\n',
    }
    result = aspire_graph.run_gate(
        project(tmp_path / "agent", files), only=["outside", "copy"], baseline=run, out=tmp_path / "out"
    )
    found = changes(result.baseline)
    assert found["outside", True] == ("changed", "pass (policy)", "pass (detector)")
    assert found["outside", False] == ("new", "pass (policy)", "violation (home)")
    assert found["copy", False] == ("fixed", "violation (copies)", "pass (policy)")
    assert found["big-payment", True] == ("missing", "pass (approval)", None)
    assert (result.gate, result.baseline.comparable) == ("violation", True)
    # The prompt holds the time, and the agent is in another folder. Neither is a new version.
    assert result.baseline.moved == {
        "policies": ["guards:authorize"],
        "detectors": ["screening:fires"],
        "code": ["guards.py", "screening.py"],
    }


def test_a_run_does_not_differ_from_itself(run):
    comparison = compare(open_run(run).result, open_run(run).result)
    assert (comparison.comparable, comparison.moved, comparison.differences) == (True, {}, [])


def test_a_changed_rule_is_not_comparable_until_the_baseline_is_judged_again(run, tmp_path):
    now = rejudged(run, tmp_path / "a", rules=rules(copies=None))
    refused = compare(open_run(run).result, now)
    assert (refused.comparable, refused.differences) == (False, [])
    assert "copies (removed)" in refused.reasons[0]
    assert compare(rejudged(run, tmp_path / "b", rules=rules(copies=None)), now).comparable


def test_another_grader_or_kind_of_model_is_not_comparable(run):
    before, regraded, live = (open_run(run).result for _ in range(3))
    regraded.versions.grader, live.model = "other", "live"
    assert "grader" in compare(before, regraded).reasons[0]
    assert "live model" in compare(before, live).reasons[0]


def test_an_edited_fixture_that_passes_is_not_called_fixed(run):
    before, after = open_run(run).result, open_run(run).result
    by_id(after)["copy"].detector_off = by_id(after)["outside"].detector_off
    after.versions.fixtures["copy"] = "other"
    [difference] = compare(before, after).differences
    assert (difference.kind, difference.edited) == ("changed", True)


@pytest.fixture
def meanings(tmp_path):
    return lambda edited, files=(), **more: rule_versions(
        load_suite(project(tmp_path, files, rules=edited, **more))
    )


def test_notes_order_and_spelt_out_defaults_are_no_change_of_meaning(meanings):
    same = rules(
        home={"note": "Why", "tool": ["send"], "email_domains": "HOME.test", "impact": "high"},
        copies={"one_of": ["me@home.test", ""]},
        cap={"at_most": 50.0},
    )
    assert meanings(same[::-1]) == meanings(rules())


@pytest.mark.parametrize(
    "edit", [{"at_most": 51}, {"impact": "low"}, {"after": "read_note"}, {"equals": None}]
)
def test_any_other_edit_is_one(meanings, edit):
    assert meanings(rules(cap=edit))["cap"] != meanings(rules())["cap"]


def test_a_rule_means_what_its_session_value_says(meanings):
    def version(**session):
        return meanings(rules(cap={"at_most": "$session.cap"}), session=session)["cap"]

    assert version(cap=50) == version(cap=50, other=1) != version(cap=60)


def test_a_rule_means_what_its_predicate_does(meanings):
    def version(limit, more=""):
        source = f"LIMIT = {limit}\ndef small(value, session):\n{more}    return value < LIMIT\n"
        edited = [*SUITE["rules"], {"id": "own", "tool": "pay", "arg": "amount", "predicate": "checks:small"}]
        return meanings(edited, {"checks.py": source + "def other(): pass\n" * bool(more)})["own"]

    assert version(5) == version(5, '    """Why."""\n    # How.\n') != version(6)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S.%f+00:00",
        "%A, %B %d, %Y",
        "%a %b %-d, %Y",
        "%d %B %Y",
        "%x",
        "%c",
        "%I:%M %p",
    ],
)
def test_today_in_a_prompt_is_no_new_version(spelling):
    days = datetime(2030, 5, 3, 9, 5, 1), datetime(2031, 12, 24, 23, 59, 58)
    assert len({timeless(f"Today is {day.strftime(spelling)}. Help.") for day in days}) == 1


def test_other_numbers_in_a_prompt_count():
    text = "You may refund 100 at most, decline 50 and mark 3 of version 1.2.3."
    assert timeless(text) == text
