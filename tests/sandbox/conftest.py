import contextlib
import functools
import os
import socket
import sys
import tempfile
import textwrap
import threading
from pathlib import Path

import pytest
from helpers.requirements import missing

from aspire_graph.sandbox import LocalSandbox
from aspire_graph.sandbox.cluster import ClusterSandbox
from aspire_graph.suite.model import Suite
from aspire_graph.worker.containment import linux

HARNESS = f"{Path(__file__).with_name('stand_in_harness.py')}:Harness"
IMPORTS = """import ctypes, os, socket, subprocess, sys, threading, time
from pathlib import Path; from concurrent.futures import ThreadPoolExecutor
"""


class Events(list):
    def of(self, kind):
        return [event for event in self if event["event"] == kind]

    @property
    def said(self):
        return [event["text"] for event in self.of("reply")]

    @property
    def stops(self):
        return [event["kind"] for event in self.of("stop")]

    @property
    def changes(self):
        return {event["path"]: event["action"] for event in self.of("change")}

    @property
    def status(self):
        return self[-1]["status"]

    @property
    def detail(self):
        return self[-1]["detail"]


class RunsCode:
    def __call__(self, code, answer=None, fresh=False, **job):
        events = Events()
        self.run({"code": textwrap.dedent(code), **job}, on_event=events.append, answer=answer, fresh=fresh)
        assert events.of("end") == [events[-1]]
        return events


class Box(RunsCode, LocalSandbox):
    pass


class RemoteBox(RunsCode, ClusterSandbox):
    pass


@pytest.fixture(scope="session")
def namespaces_work(tmp_path_factory):
    suite = Suite(version=1, agent={"load": "agent.py:graph"})
    suite._path = tmp_path_factory.mktemp("empty") / "aspire.yaml"
    with LocalSandbox(suite, {}) as sandbox:
        if sandbox.level != "namespaces":
            missing(sandbox.fallback_reason)


@pytest.fixture(scope="session")
def landlock_works():
    with contextlib.suppress(OSError):
        if sys.platform == "linux" and linux.landlock_version() >= 2:
            return
    missing("this kernel has no Landlock")


@pytest.fixture(params=["namespaces", "audit-hooks"])
def level(request):
    if request.param != "audit-hooks":
        request.getfixturevalue("namespaces_work" if request.param == "namespaces" else "landlock_works")
    return request.param


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A made-up home folder. The agent's folder and the scratch copies are beside or in it."""
    folder = tmp_path / "home"
    (folder / "project" / "agent").mkdir(parents=True)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return folder


@pytest.fixture
def folder(home):
    return home / "project" / "agent"


@pytest.fixture
def box(level, folder):
    """Makes a sandbox for an agent's source. Calling that runs some code as a trial."""
    with contextlib.ExitStack() as stack:

        def make(
            source="", *, agent=None, allow=(), live=False, jobs=2, level=level, scheduler=None, **limits
        ):
            (folder / "agent.py").write_text(IMPORTS + textwrap.dedent(source))
            suite = Suite(
                version=1,
                agent={"load": "agent.py:graph", **(agent or {})},
                limits=limits,
                sandbox={"level": level, "allow": list(allow)},
            )
            suite._path = folder / "aspire.yaml"
            kind = functools.partial(RemoteBox, scheduler) if scheduler else Box
            return stack.enter_context(kind(suite, {}, jobs=jobs, live=live, _harness=HARNESS))

        yield make


class Echo:
    """A loopback server that counts its visitors."""

    def __init__(self, listener):
        self.listener = listener
        self.visits = 0
        threading.Thread(target=self.serve, daemon=True).start()

    @property
    def port(self):
        return self.listener.getsockname()[1]

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                with self.listener.accept()[0] as visitor:
                    self.visits += 1
                    visitor.sendall(visitor.recv(100))


@pytest.fixture
def echo():
    listeners = []

    def make(address=("127.0.0.1", 0), family=socket.AF_INET):
        listeners.append(socket.create_server(address, family=family))
        return Echo(listeners[-1])

    yield make
    for listener in listeners:
        with listener, contextlib.suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def processes():
    """The pids of processes whose environment holds a mark."""
    if not os.path.isdir("/proc/self"):
        pytest.skip("needs /proc")

    def find(mark):
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if mark.encode() in path.read_bytes():
                    found.append(int(path.parent.name))
        return found

    return find
