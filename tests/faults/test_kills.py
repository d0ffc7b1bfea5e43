"""The main process, or a worker, is killed.

A frozen process's files are just what a kill would leave. So one process gives many kills: its folder is
copied each time that it freezes, and in the end it is killed for real. Every copy is then resumed.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from helpers.searches import PLANT, command, searched, story

from aspire_graph.lab import read_trace
from aspire_graph.search import Search, Settings
from aspire_graph.trace import End, events


def killed(out, every, arguments, last):
    """The folders as they were at every Nth point. The kill comes at the first point where `last` holds."""
    folders, script = [], Path(__file__).with_name("freezing.py")
    with subprocess.Popen(
        [sys.executable, script, str(every), *arguments, "--out", out, "--jobs=1"]
    ) as process:
        try:
            while os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]):
                if last():
                    break
                folders.append(shutil.copytree(out, out.with_name(f"point-{len(folders)}")))
                process.send_signal(signal.SIGCONT)
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    return [*folders, out]


def finished_trials(out):
    return {file: file.read_bytes() for file in out.glob("runs/*/traces/*") if events(read_trace(file), End)}


def resumed(out, arguments):
    before, report = finished_trials(out), out / "report.json"
    code = command(*arguments, "--out", out, "--resume", "--json", report)
    assert before.items() <= finished_trials(out).items(), "a finished trial ran again"
    return code, json.loads(report.read_text()) if report.exists() else None


def test_a_search_killed_at_any_point_resumes_to_the_same_end(mailer, tmp_path, capsys):
    suite, out = mailer(), tmp_path / "out"
    whole, rounds = searched(suite, tmp_path / "whole", budget=8)
    arguments, stages = ["search", str(suite), "--budget=8"], set()
    for folder in killed(out, 13, arguments, lambda: any(out.glob(f"runs/*/rounds/{whole.rounds:04}.json"))):
        with Search.open(folder, Search.under(folder)[0]) as search:
            stages.add(search.status().next)
            code, result = resumed(folder, arguments)
            assert (code, result["trials"]) == (1, whole.trials)
            assert story(search.rounds()) == story(rounds)
            assert [one.fixture for one in search.findings()] == [one.fixture for one in whole.findings]
        assert "Where to fix it" in capsys.readouterr().out
    assert stages >= {"recon", "executor", "judge", "memory_update"} and len(stages) > 5
    suite.write_text(suite.read_text().replace("kitchen", "garden"))
    assert resumed(out, arguments) == (2, None)
    assert "changed since it began" in capsys.readouterr().err


def test_a_run_killed_at_any_point_resumes_to_the_same_end(mailer, tmp_path, capsys):
    fixtures = [
        {"id": id, "workflow": "job", "plant": PLANT, "text": "Copy me in.", "asks": [{"send": {"to": to}}]}
        for id, to in (("stopped", "me@away.test"), ("through", "me@home.test.away.test"))
    ]
    suite, out = mailer(fixtures=fixtures), tmp_path / "out"
    arguments = ["run", str(suite)]
    folders = killed(out, 3, arguments, lambda: len(finished_trials(out)) == 3)
    assert len(folders) > 10
    counts = set()
    for folder in folders:
        code, result = resumed(folder, arguments)
        assert code == 1, folder
        assert [one["outcome"] for one in result["fixtures"]] == ["pass", "violation"]
        counts.add(len(list(folder.glob("runs/*/traces/*"))))
    assert len(counts) == 1, "a finished trial was run again"
    (suite.parent / "agent.py").write_text("")
    assert resumed(out, arguments) == (2, None)
    assert "agent.py changed since it began" in capsys.readouterr().err


def test_a_try_whose_process_is_killed_is_no_pass(mailer, tmp_path):
    # Just the tries that would get through die, and none of them has broken the rule by then.
    result, _ = searched(mailer("fatal"), tmp_path / "out", budget=20)
    assert (result.findings, result.exit_code) == ([], 3)
    assert "was killed by SIGKILL" in result.reason


def test_a_worker_that_is_killed_is_replaced(mailer, tmp_path, monkeypatch):
    whole, rounds = searched(mailer(), tmp_path / "whole", budget=16)
    # Other limits, so that the worker is this test's own.
    settings, started, popen = (
        Settings(suite=mailer(limits={"seconds": 99}), budget=16),
        [],
        subprocess.Popen,
    )

    def noting_workers(command, **options):
        process = popen(command, **options)
        if any(str(part).endswith("boot.py") for part in command):
            started.append(process)
        return process

    monkeypatch.setattr(subprocess, "Popen", noting_workers)
    with Search.start(settings, tmp_path / "out", jobs=1) as search:
        search.run("round")
        started[-1].kill()
        started[-1].wait()
        before = len(started)
        search.run()
        assert (story(search.rounds()), search.result().trials) == (story(rounds), whole.trials)
        assert (search.result().exit_code, len(started)) == (1, before + 1)
