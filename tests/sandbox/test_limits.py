"""Limits, and that nothing is left behind."""

import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from aspire_graph.errors import SandboxError
from aspire_graph.sandbox.worker import Worker

DAEMON = "subprocess.Popen(['sh', '-c', 'sleep 600 &'], start_new_session=True).wait()\n"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


@pytest.fixture
def none_ahead(monkeypatch):
    """Without the process that waits for the next trial, an idle worker's processes stay the same."""
    monkeypatch.setattr(Worker, "fork_ahead", lambda worker: None)


def test_a_hung_trial_is_stopped_with_all_its_processes(box, level, processes, none_ahead):
    mark = uuid.uuid4().hex
    run = box(agent={"env": {"MARK": mark}}, seconds=0.5)
    run("pass")
    idle = processes(mark)
    events = run((DAEMON if level == "namespaces" else "") + "while True: print('busy')")
    assert events.status == "limit"
    assert "limits.seconds (0.5)" in events.detail
    assert processes(mark) == idle


def test_a_hung_load_is_stopped(box):
    assert "limits.load_seconds" in box("time.sleep(600)", load_seconds=0.3)("pass").detail


def test_waiting_for_an_answer_is_not_the_agents_time(box):
    assert box(seconds=0.7)("channel.ask({})", answer=lambda _: time.sleep(0.9)).status == "completed"


def test_memory(box, level):
    run, hog = box(memory_mb=64), "import time; HOG = b'x' * (100 << 20); time.sleep(600)"
    assert "limits.memory_mb (64)" in run(hog).detail
    if level == "namespaces":
        assert "limits.memory_mb" in run(f"subprocess.run([sys.executable, '-c', {hog!r}])").detail
    assert "limits.memory_mb" in box(hog, memory_mb=64)("pass").detail


def test_oversized_events_and_traces(box, monkeypatch):
    monkeypatch.setattr("aspire_graph.sandbox.watch.MAX_TRACE_MB", 20)
    run = box()
    event = run("say('small'); say('x' * (17 << 20))")
    assert (event.said, event.status) == (["small"], "limit")
    assert "16 MB" in event.detail
    assert "trace is larger" in run("while True: say('x' * (1 << 20))").detail


def test_a_callback_that_raises_ends_the_trial(box, processes, none_ahead):
    mark = uuid.uuid4().hex
    run = box(agent={"env": {"MARK": mark}})
    run("pass")
    idle = processes(mark)

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run("Path('left').touch(); channel.ask({})", answer=interrupt)
    assert processes(mark) == idle
    assert run("say(os.listdir())").said == [["agent.py"]]


@pytest.mark.parametrize("source", ["", "time.sleep(600)"], ids=["trial", "load"])
def test_closing_makes_up_no_end(box, tmp_path, processes, source):
    mark, started, events = uuid.uuid4().hex, threading.Event(), []
    run = box(source, agent={"env": {"MARK": mark}})
    with ThreadPoolExecutor() as pool:
        job = {"code": "channel.ask({}); time.sleep(600)"}
        running = pool.submit(run.run, job, on_event=events.append, answer=lambda _: started.set())
        assert eventually(lambda: processes(mark)) if source else started.wait(30)
        run.close()
        with pytest.raises(SandboxError):
            running.result(30)
    assert (events, processes(mark), os.listdir(tmp_path / "scratch")) == ([], [], [])


def test_a_killed_worker_is_replaced(box, processes):
    mark = uuid.uuid4().hex
    run = box(agent={"env": {"MARK": mark}})
    run("pass")

    def kill(pids):
        for pid in pids:
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                continue

    kill(processes(mark))
    assert run("pass").status == "completed"
    worker = processes(mark)
    assert run("channel.ask({}); time.sleep(600)", answer=lambda _: kill(worker)).status == "crashed"
    assert run("pass").status == "completed"
    run.close()
    assert eventually(lambda: not processes(mark))


def test_nothing_outlives_a_killed_parent(level, folder, tmp_path, processes):
    mark = uuid.uuid4().hex
    (folder / "agent.py").write_text("import subprocess, time")
    code = (DAEMON if level == "namespaces" else "") + "say(1)\nwhile True: pass"
    script = f"""
import os, pathlib
from aspire_graph.sandbox import LocalSandbox
from aspire_graph.suite.model import Suite
agent = dict(load="agent.py:g", env=dict(MARK="{mark}"))
suite = Suite(version=1, agent=agent, sandbox=dict(level="{level}"))
suite._path = pathlib.Path("{folder}/aspire.yaml")
sandbox = LocalSandbox(suite, {{}}, _harness="{Path(__file__).with_name("stand_in_harness.py")}:Harness")
sandbox.run(dict(code={code!r}), on_event=lambda _: os.kill(os.getpid(), 9), answer=None)
"""
    parent = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"TMPDIR": str(tmp_path / "scratch")}
    )
    assert parent.returncode == -signal.SIGKILL
    assert eventually(lambda: not processes(mark) and not os.listdir(tmp_path / "scratch"))


def test_trials_leak_no_descriptors(box, echo):
    run = box(allow=[f"localhost:{echo().port}"])
    run("pass")
    before = len(os.listdir("/dev/fd"))
    inside = {run("say(len(os.listdir('/dev/fd')))").said[0] for _ in range(10)}
    assert len(inside) == 1
    assert eventually(lambda: len(os.listdir("/dev/fd")) <= before)
