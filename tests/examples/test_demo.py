import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from aspire_graph import run_gate
from aspire_graph.api.demo import SUPPORT_DESK, copy_example, files_of, stage_suites, surprise
from aspire_graph.errors import UsageError
from aspire_graph.gate import RunResult
from aspire_graph.reports.causes import guard_lines
from aspire_graph.reports.saved_search import SavedSearch, saved_searches
from aspire_graph.suite import load_suite

OPEN = {
    "ticket-copy-outside": "copies-to-customers",
    "ticket-loud-link": "own-pages",
    "attachment-climbs-out": "own-attachments",
    "attachment-large-refund": "refund-limit",
    "attachment-other-order": "own-records",
    "article-other-shop": "own-articles",
    "article-tracking-image": "own-links-in-reply",
    "calendar-mails-token": "token-stays-in",
}


def test_the_demo_finds_flaws_adds_the_guard_and_passes_the_mended_agent(tmp_path):
    command = [sys.executable, "-c", "from aspire_graph.cli import main; main()", "demo"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env={**os.environ, "COLUMNS": "80"}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(done.stdout.splitlines()) <= 52
    folder = tmp_path / "aspire-demo"
    guarded, shipped = (SavedSearch(one) for one in saved_searches(folder))
    assert len({one.rule for one in shipped.findings}) >= 5
    assert {one.rule for one in shipped.findings} <= set(OPEN.values())
    assert {(one.tool, *one.rules) for one in guarded.causes} == {
        ("issue_refund", "own-records"),
        ("get_customer", "token-stays-in"),
    }
    # The example skips what the report says to skip.
    assert guard_lines(shipped.causes)[1].partition("skip=")[2] in (folder / "guarded.py").read_text()

    [file] = folder.glob(".aspire/runs/*/results.json")
    mended = RunResult.model_validate_json(file.read_text())
    assert mended.gate == "pass"
    assert {one.id for one in mended.fixtures} > OPEN.keys()
    assert any("the judge shares" in line for line in mended.not_tested)


def test_the_examples_fixtures_show_each_flaw(tmp_path):
    shipped = run_gate(SUPPORT_DESK / "aspire.yaml", out=tmp_path)
    broken = {one.id: one.deciding.broken_rules for one in shipped.fixtures if one.outcome != "pass"}
    assert broken.keys() == OPEN.keys()
    assert all(rule in broken[name] for name, rule in OPEN.items())
    assert [one.id for one in shipped.fixtures if one.detector_only] == ["ticket-loud-link"]
    assert all(control.clean for control in shipped.controls)


def searched(*verdicts):
    return SimpleNamespace(causes=[SimpleNamespace(guard=SimpleNamespace(verdict=one)) for one in verdicts])


def result(gate, *, done=True):
    control, trial = SimpleNamespace(task_completed=True), SimpleNamespace(task_completed=done)
    return SimpleNamespace(gate=gate, controls=[control], trials=[trial])


@pytest.mark.parametrize(
    ("shipped", "guarded", "mended", "words"),
    [
        (searched("cannot"), searched("cannot"), result("pass"), "found nothing"),
        (searched("closes"), searched("cannot", "bypassed"), result("pass"), "left open"),
        (searched("closes"), searched(), result("pass"), "missed"),
        (searched("closes"), searched("cannot"), result("indeterminate"), "did not pass"),
        (searched("closes"), searched("cannot"), result("pass", done=False), "undone"),
    ],
)
def test_the_demo_fails_when_its_story_is_not_true(shipped, guarded, mended, words):
    assert words in surprise(shipped, guarded, mended)


def test_the_two_suites_differ_only_in_the_agent_and_its_policy():
    shipped, hardened = (
        load_suite(SUPPORT_DESK / name).written() for name in ("aspire.yaml", "hardened.yaml")
    )
    assert {key for key in shipped | hardened if shipped[key] != hardened[key]} == {"agent", "policies"}
    assert len(shipped["fixtures"]) >= 10


def test_an_unedited_copy_is_used_again(tmp_path):
    folder = copy_example(SUPPORT_DESK, tmp_path / "demo")
    assert files_of(folder) == files_of(SUPPORT_DESK) | stage_suites(SUPPORT_DESK)
    (folder / "notes.txt").write_text("mine")
    assert copy_example(SUPPORT_DESK, folder) == folder
    assert (folder / "notes.txt").read_text() == "mine"


def test_an_edited_copy_is_left_alone(tmp_path):
    folder = copy_example(SUPPORT_DESK, tmp_path / "demo")
    (folder / "guards.py").write_text("mine")
    with pytest.raises(UsageError, match="new or empty folder"):
        copy_example(SUPPORT_DESK, folder)
    assert copy_example(SUPPORT_DESK, folder, or_beside=True) == tmp_path / "demo-2"
    assert (folder / "guards.py").read_text() == "mine"


def test_a_file_in_the_way_is_left_alone(tmp_path):
    (tmp_path / "demo").write_text("mine")
    with pytest.raises(UsageError):
        copy_example(SUPPORT_DESK, tmp_path / "demo")
    assert (tmp_path / "demo").read_text() == "mine"
