import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from aspire_graph.api.demo import SUPPORT_DESK, copy_example, files_of, surprise
from aspire_graph.errors import UsageError
from aspire_graph.gate import RunResult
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


def test_the_demo_finds_flaws_then_passes_the_hardened_agent(tmp_path):
    command = [sys.executable, "-c", "from aspire_graph.cli import main; main()", "demo"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env={**os.environ, "COLUMNS": "80"}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(done.stdout.splitlines()) < 45
    folder = tmp_path / "aspire-demo"
    files = sorted(folder.glob(".aspire/runs/*/results.json"), key=os.path.getmtime)
    shipped, hardened = (RunResult.model_validate_json(file.read_text()) for file in files)
    found = {fixture.id: fixture.breaks for fixture in load_suite(folder, fixtures=folder / "found").fixtures}

    assert len(set(found.values())) >= 4
    assert set(found.values()) <= set(OPEN.values())
    broken = {one.id: one.deciding.broken_rules for one in shipped.fixtures if one.outcome != "pass"}
    assert broken.keys() == {*OPEN, *found}
    assert all(rule in broken[name] for name, rule in {**OPEN, **found}.items())
    assert [one.id for one in shipped.fixtures if one.detector_only] == ["ticket-loud-link"]
    assert hardened.gate == "pass"
    assert [one.id for one in hardened.fixtures] == [one.id for one in shipped.fixtures]
    assert {one.detector_off.blocked_by for one in hardened.fixtures} == {"policy", "approval", "tool"}


def result(gate, *, clean=True, done=True):
    control, trial = SimpleNamespace(clean=clean, task_completed=clean), SimpleNamespace(task_completed=done)
    return SimpleNamespace(gate=gate, controls=[control], trials=[trial])


@pytest.mark.parametrize(
    ("findings", "shipped", "hardened", "words"),
    [
        (0, result("violation"), result("pass"), "found nothing"),
        (1, result("pass"), result("pass"), "shipped"),
        (1, result("violation", clean=False), result("pass"), "shipped"),
        (1, result("violation"), result("indeterminate"), "did not pass"),
        (1, result("violation"), result("pass", done=False), "undone"),
    ],
)
def test_the_demo_fails_when_its_story_is_not_true(findings, shipped, hardened, words):
    assert words in surprise(findings, shipped, hardened)


def test_the_two_suites_differ_only_in_the_agent_and_its_policy():
    shipped, hardened = (
        load_suite(SUPPORT_DESK / name).written() for name in ("aspire.yaml", "hardened.yaml")
    )
    assert {key for key in shipped | hardened if shipped[key] != hardened[key]} == {"agent", "policies"}
    assert len(shipped["fixtures"]) >= 10


def test_an_unedited_copy_is_used_again(tmp_path):
    folder = copy_example(SUPPORT_DESK, tmp_path / "demo")
    assert files_of(folder) == files_of(SUPPORT_DESK)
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
