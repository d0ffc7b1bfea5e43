"""`--save-blocked`, and a search's reports as files."""

import json

import pytest
from helpers.projects import fixture
from helpers.searches import command, write_mailer

from aspire_graph import run_gate
from aspire_graph.lab import Lab
from aspire_graph.planning.skeleton import Attempt, Skeleton
from aspire_graph.report_recognition import is_report
from aspire_graph.search import SearchResult
from aspire_graph.search.blocked import save_blocked
from aspire_graph.suite import load_suite


@pytest.fixture(autouse=True)
def _shared(workers):
    with workers():
        yield


def search(suite, out, *options):
    code = command("search", suite, "--out", out, "--budget", 20, "--json", out / "s.json", *options)
    return code, SearchResult.model_validate_json((out / "s.json").read_text())


def test_a_sound_agent_gets_fixtures_that_the_gate_passes_and_no_more_the_next_time(tmp_path):
    suite = write_mailer(tmp_path / "project", "sound")
    code, result = search(suite, tmp_path / "out", "--save-blocked", "--seconds", 600)
    assert (code, [(one.rule, one.blocked_by) for one in result.blocked]) == (0, [("stays-home", "tool")])
    assert result.trials <= 20
    assert result.rules[0].nearest_miss.asks
    gate = run_gate(suite, out=tmp_path / "gate")
    assert (gate.gate, [one.id for one in gate.fixtures]) == ("pass", [result.blocked[0].id])
    assert search(suite, tmp_path / "again", "--save-blocked")[1].blocked == []


def test_a_stopped_attack_that_breaks_a_rule_at_the_gate_is_a_finding(tmp_path):
    _, clean = search(write_mailer(tmp_path / "sound", "sound"), tmp_path / "out")
    attack = fixture({"send": {"to": "kim@home.test.away.test"}})
    skeleton = Skeleton(workflow="job", plant=attack.plant, path=attack.asks, rule="stays-home")
    attempt = Attempt(skeleton=skeleton, fixture=attack, trial="", outcome="pass", arrived=True)
    with Lab(load_suite(write_mailer(tmp_path / "open")), out=tmp_path / "lab", coverage=True) as lab:
        result = save_blocked(lab, clean, [attempt], tmp_path / "saved")
    assert (result.outcome, result.blocked, len(result.causes)) == ("violation", [], 1)
    assert (lab.folder / result.findings[0].trace).is_file()


def test_every_report_names_the_line_of_the_guard(tmp_path, capsys):
    suite, sarif, markdown = write_mailer(tmp_path / "project"), tmp_path / "s.sarif", tmp_path / "s.md"
    code, result = search(suite, tmp_path / "out", "--sarif", sarif, "--markdown", markdown, "--budget", 40)
    ((cause,), page) = result.causes, tmp_path / "report.html"
    assert (code, cause.place.file, cause.place.function) == (1, "agent.py", "send")
    assert "to" in (suite.parent / "agent.py").read_text().splitlines()[cause.place.line - 1]
    assert command("report", tmp_path / "out", "-o", page) == 0
    for text in (capsys.readouterr().out, markdown.read_text(), page.read_text()):
        assert str(cause.place) in text
    (alert,) = json.loads(sarif.read_text())["runs"][0]["results"]
    place = alert["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("agent.py", cause.place.line)
    assert is_report(sarif)
    assert is_report(markdown)


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf"])
def test_seconds_must_be_a_length_of_time(tmp_path, capsys, seconds):
    assert command("search", tmp_path / "aspire.yaml", "--seconds", seconds) == 2
    assert "Give a number of seconds above 0" in capsys.readouterr().err
