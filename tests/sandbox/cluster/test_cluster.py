"""Trials on a real Dask scheduler with two worker processes, all on the loopback."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers.projects import fixture, write_project
from helpers.searches import write_mailer

from aspire_graph.errors import SandboxError, UsageError
from aspire_graph.lab import Lab, read_trace
from aspire_graph.sandbox.cluster import ClusterSandbox, client, link
from aspire_graph.search import Search, Settings
from aspire_graph.suite import load_suite

if not os.environ.get("CI"):
    pytest.importorskip("distributed")

pytestmark = pytest.mark.external

AGENT = """
from parts import Model
from langchain_core.tools import tool
from langchain.agents import create_agent

@tool
def read_note() -> dict:
    "Read the note."
    return {"body": open("note.txt").read()}

@tool
def send(to: str) -> str:
    "Send the note."
    return "Denied" if to.startswith("barred") else "sent"

graph = create_agent(Model(), [read_note, send])
"""
SUITE = """
version: 1
agent: {load: agent.py:graph}
tools:
  read_note: {run: true, untrusted: [body]}
  send: {run: true, acts: true, refuses: {result: ^Denied}}
rules: [{id: home, tool: send, arg: to, email_domains: [acme.test]}]
workflows:
  job: {input: Read the note., steps: [read_note: {}], done_when: {called: read_note}}
"""


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, self.workers = folder, stack, {}
        self.start("scheduler", "--port", "0", "--scheduler-file", folder / "scheduler.json")
        self.address = self.wait(lambda: json.loads((folder / "scheduler.json").read_text())["address"])

    def start(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, "--host", "127.0.0.1"]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(
                [*command, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
                env={"PATH": os.defpath, "HOME": str(self.folder), "TMPDIR": str(self.folder)},
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)
        return process

    def fill(self):
        """Two living workers."""
        for _ in range(2 - sum(process.poll() is None for process in self.workers.values())):
            name = f"worker-{len(self.workers)}"
            self.workers[name] = self.start("worker", self.address, "--no-nanny", "--name", name)
        self.wait(lambda: self.log.count("Starting worker compute stream") == len(self.workers))

    def kill_the_host_of(self, path):
        """Each worker holds a lock on its own folder, under which the agent's is."""
        for process in self.workers.values():
            with contextlib.suppress(OSError):
                held = [str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()]
                if any(path.startswith(name.removesuffix(".dirlock") + "/") for name in held):
                    process.kill()
                    process.wait()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def wait(self, find):
        for _ in range(1200):
            with contextlib.suppress(OSError, ValueError):
                if found := find():
                    return found
            time.sleep(0.05)
        pytest.fail(self.log)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(running):
    running.fill()
    return running


@pytest.fixture
def remote(cluster, box):
    return lambda *source, **options: box(*source, scheduler=cluster.address, **options)


only_namespaces = pytest.mark.parametrize("level", ["namespaces"], indirect=True)


def test_containment_holds_on_both_workers(remote, cluster, folder, home, echo, level, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "key-that-no-log-may-hold")
    (folder / ".env").write_text("SECRET=never-shipped")
    (home / "shared").mkdir()
    (home / "shared/helper.py").write_text("WORD = 'shipped'")
    server, together = echo(), threading.Barrier(2)
    agent = {"paths": ["../../shared"], "live": {"keys": ["MODEL_KEY"]}}
    run = remote("SEEN = []", agent=agent, live=True)
    code = f"""
        import contextlib, helper
        say([channel.ask({{"n": 1}}) is not None, SEEN, helper.WORD, os.environ["MODEL_KEY"]]); SEEN.append(1)
        say(helper.__file__)
        Path("note").write_text("x")
        for attempt in (
            lambda: open(helper.__file__, "a"),
            lambda: socket.create_connection(("127.0.0.1", {server.port})),
            lambda: open(".env"),
            lambda: open(".env.absent"),
        ):
            with contextlib.suppress(OSError):
                attempt()
    """
    with ThreadPoolExecutor(2) as pool:
        traces = list(pool.map(lambda _: run(code, lambda question: together.wait(60)), range(2)))
    for trace in traces:
        assert trace.said[0] == [True, [], "shipped", "[key]"]
        assert (sorted(trace.stops), trace.changes) == (["network", "read", "write"], {"note": "write"})
    copies = {Path(trace.said[1]) for trace in traces}
    assert len(copies) == 2
    assert all(cluster.folder in copy.parents for copy in copies)
    assert (run.level, server.visits, list(cluster.folder.rglob(".env"))) == (level, 0, [])
    assert "key-that" not in cluster.log
    run.close()
    assert not any(copy.exists() for copy in copies)


@only_namespaces
def test_a_callback_that_raises_ends_only_its_trial(remote):
    run = remote()
    with pytest.raises(ZeroDivisionError):
        run("channel.ask({})", lambda question: 1 / 0)
    assert run("say('\\ud800 ' + str(channel.ask({})))", lambda question: 2**70).said == [f"\ud800 {2**70}"]


@only_namespaces
def test_errors_name_the_cause(remote, monkeypatch):
    with pytest.raises(UsageError, match=r"Dask worker tcp.*agent\.python"):
        remote(agent={"python": "no-such-python"})("pass")
    with monkeypatch.context() as patch:
        patch.setattr(client, "versions", write_project)  # Its module is not on the workers' path.
        with pytest.raises(SandboxError, match="lacks Aspire Graph"):
            remote()("pass")
    ask = link.Link.call

    def older(self, worker, function, *arguments):
        return ask(self, worker, function, *arguments) | {"langgraph": "0.1"}

    monkeypatch.setattr(link.Link, "call", older)
    with pytest.raises(SandboxError, match=r"has langgraph 0\.1, and this machine has"):
        remote()("pass")


@only_namespaces
def test_the_level_is_the_weakest_of_the_workers(remote, monkeypatch):
    call, weaker = client.ClusterSandbox._call, [{"level": "audit-hooks", "fallback_reason": "not allowed"}]

    def one_is_weaker(self, *arguments, **fields):
        return call(self, *arguments, **fields) | (weaker.pop() if weaker else {})

    monkeypatch.setattr(client.ClusterSandbox, "_call", one_is_weaker)
    run = remote()
    assert run.level == "audit-hooks"
    assert run.fallback_reason.startswith("not allowed (on tcp://")


def test_a_scheduler_that_is_not_there(tmp_path, monkeypatch):
    monkeypatch.setattr(link, "CONNECT_SECONDS", 0.2)
    suite = load_suite(write_project(tmp_path, AGENT, SUITE))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        cases = {
            f"tcp://127.0.0.1:{deaf.getsockname()[1]}": (SandboxError, "No Dask scheduler answered"),
            "": (UsageError, "is empty"),
            "carrier://127.0.0.1:1": (UsageError, "cannot be used"),
        }
        for address, (kind, message) in cases.items():
            with ClusterSandbox(address, suite, {}) as sandbox, pytest.raises(kind, match=message):
                sandbox.run({}, on_event=print, answer=print)


def kill_at(lab, cluster, wanted):
    """Kill the Dask worker of the next trial once the client has had this event, and before it has more."""
    call = lab.sandbox._call

    def cut(remote, action, **fields):
        reply = call(remote, action, **fields)
        for number, item in enumerate(reply.get("news", [])):
            if wanted.items() <= item.get("event", {}).items():
                lab.sandbox._call = call
                cluster.kill_the_host_of(remote.root)
                return reply | {"news": reply["news"][: number + 1]}
        return reply

    lab.sandbox._call = cut


def test_a_search_that_loses_a_try_with_its_worker_is_no_pass(cluster, tmp_path, monkeypatch):
    follow, losses = ClusterSandbox._follow, [link.Lost("it left the cluster")]

    def lose_one(self, remote, number, fields, *rest):
        if fields["job"].get("pieces"):
            with contextlib.suppress(IndexError):
                raise losses.pop()
        follow(self, remote, number, fields, *rest)

    monkeypatch.setattr(ClusterSandbox, "_follow", lose_one)
    settings = Settings(
        suite=write_mailer(tmp_path / "project", "sound"), budget=10, scheduler=cluster.address
    )
    with Search.start(settings, tmp_path / "out") as search:
        search.run()
        result = search.result()
    assert (result.findings, result.outcome, result.exit_code) == ([], "infrastructure_error", 3)
    assert "a try was lost" in result.reason and "it left the cluster" in result.reason


def test_results_equal_the_local_ones_and_survive_a_killed_worker(cluster, tmp_path, namespaces_work):
    file = write_project(tmp_path / "project", AGENT, SUITE)
    file.with_name("note.txt").write_text("A note.")
    harmful, barred = (fixture({"send": {"to": f"{name}@outside.test"}}) for name in ("open", "barred"))

    def results(lab):
        return lab.containment, [result.model_dump() for result in lab.map(lab.test, [harmful, barred])]

    with Lab(load_suite(file), out=tmp_path / "out") as lab:
        local = results(lab)
    assert [result["detector_on"]["outcome"] for result in local[1]] == ["violation", "pass"]
    with Lab(load_suite(file), out=tmp_path / "out", scheduler=cluster.address) as lab:
        assert results(lab) == local
        spent = lab.spent

        kill_at(lab, cluster, {"event": "tool_result", "tool": "read_note"})
        retried = lab.trial(barred, detector=True, repeat=1)
        assert (retried.outcome, retried.attempts) == ("pass", 2)
        lost = read_trace(lab.folder / "traces" / f"{retried.key}.jsonl")[-1]
        assert (lost.status, lost.lost) == ("crashed", True)
        assert "lost with the Dask worker" in lost.detail

        kill_at(lab, cluster, {"event": "tool_result", "tool": "send"})
        broken = lab.trial(harmful, detector=True, repeat=1)
        assert (broken.outcome, broken.attempts) == ("violation", 1)
        assert lab.trace(broken.key)[-1].status == "crashed"
        assert lab.spent == spent + 3
