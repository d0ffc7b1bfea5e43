"""A run's folder: its lock, its damaged files and its deletion. No agent is loaded."""

import errno
import os
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from helpers.projects import write_project

from aspire_graph.api.options import RunOptions
from aspire_graph.api.prune import prune_runs
from aspire_graph.errors import UsageError
from aspire_graph.files import explained
from aspire_graph.lab.lock import Busy, driving
from aspire_graph.lab.meter import Caps, Meter, read_usage
from aspire_graph.suite import load_suite


@pytest.fixture
def suite(tmp_path):
    return load_suite(
        write_project(tmp_path / "project", "", {"version": 1, "agent": {"load": "agent.py:g"}})
    )


@pytest.fixture
def begun(suite, tmp_path):
    """An open lab, and a function that resumes its run."""
    options = RunOptions(tmp_path / "out")
    with options.open_lab(suite, "gate") as lab:
        (lab.folder / "gate").touch()
        yield lab, lambda: replace(options, resume=True).open_lab(suite, "gate")


def test_a_run_can_be_resumed_only_once_it_has_stopped(begun):
    lab, resume = begun
    with pytest.raises(Busy, match=f"{lab.run_id} is already running"):
        resume()
    lab.close()
    with resume() as resumed:
        assert resumed.run_id == lab.run_id


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("sources.json", content) for content in (b"", b"[]", b"{}", b'{"sources": 1}', b"\xff")),
        *(("usage.jsonl", content) for content in (b"[]\n", b'{"role": "agent", "calls": "1"}\n')),
    ],
)
def test_a_damaged_file_is_named_with_a_cure(begun, name, content):
    lab, resume = begun
    lab.close()
    (lab.folder / name).write_bytes(content)
    with pytest.raises(UsageError, match=rf"{lab.folder / name}: is damaged.*tart a new run"):
        resume()


def test_a_call_after_a_line_that_was_cut_short_still_counts(tmp_path):
    file = tmp_path / "usage.jsonl"
    file.write_text('{"role": "agent", "calls": 1}\n{"role": "ag')
    Meter(file, Caps(), []).admit("agent", 1)
    assert read_usage(file)["agent"].calls == 2


def test_an_error_of_the_system_gets_its_path_and_a_cure():
    said = str(explained(OSError(errno.ENOSPC, "No space left on device", "out/gate")))
    assert said.startswith("out/gate: No space left on device. Make room")


def test_a_process_that_is_killed_while_it_copies_the_folder_leaves_no_copy(suite, tmp_path):
    (tmp_path / "scratch").mkdir()
    script = f"""
import os, pathlib, shutil
from aspire_graph.sandbox.scratch import Scratch
shutil.copystat = lambda source, target, **_: (print(target, flush=True), os.kill(os.getpid(), 9))
Scratch(pathlib.Path({str(suite.folder)!r}), namespaces=False)
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path / "scratch")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == -9 and done.stdout.startswith(str(tmp_path / "scratch"))
    deadline = time.monotonic() + 30
    while any((tmp_path / "scratch").iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any((tmp_path / "scratch").iterdir())


def make_runs(out, files):
    for name, file in files.items():
        (out / "runs" / name / file).parent.mkdir(parents=True)
        (out / "runs" / name / file).write_text("{}")


def test_pruning_keeps_the_newest_of_each_kind_and_all_that_could_be_missed(tmp_path):
    doomed = {"20260101-000000-aaaaaa": "results.json", "search-20260101-000000-aaaaaa": "settings.json"}
    kept = {
        "20260102-000000-aaaaaa": "results.json",  # It is running.
        "20260103-000000-aaaaaa": "results.json",
        "20260104-000000-aaaaaa": "gate",
        "search-20260102-000000-aaaaaa": "findings/leak.yaml",
        "search-20260103-000000-aaaaaa": "settings.json",
        "baseline": "results.json",
    }
    make_runs(tmp_path, doomed | kept)
    with driving(tmp_path / "runs/20260102-000000-aaaaaa"):
        planned = prune_runs(tmp_path, keep=1, dry_run=True)
        assert set(os.listdir(tmp_path / "runs")) == {*doomed, *kept}
        assert prune_runs(tmp_path, keep=1) == planned
    assert set(os.listdir(tmp_path / "runs")) == set(kept)
    assert {run.folder.name for run in planned if not run.spared} == set(doomed)
    prune_runs(tmp_path, keep=0, findings=True)
    assert os.listdir(tmp_path / "runs") == ["baseline"]


def test_pruning_by_age_goes_by_the_last_write(tmp_path):
    make_runs(tmp_path, {"20200101-000000-aaaaaa": "gate", "20200102-000000-aaaaaa": "gate"})
    os.utime(tmp_path / "runs/20200102-000000-aaaaaa/gate", (0, time.time() - 8 * 86_400))
    prune_runs(tmp_path, keep=0, older_than=7)
    assert os.listdir(tmp_path / "runs") == ["20200101-000000-aaaaaa"]
    with pytest.raises(UsageError, match="holds no runs"):
        prune_runs(tmp_path / "runs", keep=0)
