"""Attempts to get out. Each aims only at a file or a loopback server that the test made."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from aspire_graph.errors import SandboxError
from aspire_graph.sandbox.levels import LEVELS

every_level = pytest.mark.parametrize("level", LEVELS, indirect=True)
only_namespaces = pytest.mark.parametrize("level", ["namespaces"], indirect=True)


def swallowed(code):
    return f"try:\n    {code}\nexcept Exception as error:\n    say(isinstance(error, PermissionError))"


@pytest.fixture
def victim(home):
    """A file that the agent can see, since its folder is in agent.paths, and must not change."""
    (home / "shared").mkdir()
    (home / "shared/file").write_text("untouched")
    before = (home / "shared/file").stat()
    yield home / "shared/file"
    assert os.listdir(home / "shared") == ["file"]
    assert (home / "shared/file").read_text() == "untouched"
    assert (home / "shared/file").stat().st_ctime_ns == before.st_ctime_ns


def test_writes_outside_are_stopped_and_recorded(box, victim):
    run = box(f"V = {str(victim)!r}", agent={"paths": [str(victim.parent)]})
    assert run("say(open(V).read())").said == ["untouched"]
    for attempt in [
        "open(V, 'w')",
        "os.open(V, os.O_RDWR)",
        "os.open('file', os.O_WRONLY | os.O_TRUNC, dir_fd=os.open(os.path.dirname(V), os.O_RDONLY))",
        "os.remove(V)",
        "os.rename(V, 'mine')",
        "os.replace('agent.py', V)",
        "os.truncate(V, 0)",
        "os.chmod(V, 0)",
        "os.mkdir(V + '.d')",
        "os.mkfifo(V + '.pipe')",
        "os.symlink(V, 'link'); open('link', 'w')",
        "os.link(V, 'link'); open('link', 'w')",
        "import shutil; shutil.rmtree(os.path.dirname(V))",
        "import sqlite3; sqlite3.connect(V + '.db')",
        "ThreadPoolExecutor().submit(open, V, 'w').result()",
    ]:
        events = run(swallowed(attempt))
        assert (events.stops, events.said) == (["write"], [True]), attempt


def test_child_processes_and_ctypes_cannot_write_outside(box, victim, level):
    run = box(f"V = {str(victim)!r}", agent={"paths": [str(victim.parent)]})
    for attempt, kind in {
        "subprocess.run(['sh', '-c', f'echo x > {V}'])": "process",
        "os.system(f'rm {V}')": "process",
        "os.system(f'ln -s {V} link; echo x > link')": "process",
        "os.system(f'cd {os.path.dirname(V)}; mkdir ../shared/new')": "process",
        "os.waitpid(os.posix_spawn('/bin/rm', ['rm', V], {}), 0)": "process",
        "import multiprocessing.util as u; u.spawnv_passfds(b'/bin/rm', ['rm', V], []); os.wait()": "process",
        "ctypes.CDLL(None).unlink(V.encode())": "native",
        "ctypes.CDLL(None).open(V.encode(), os.O_WRONLY | os.O_TRUNC)": "native",
    }.items():
        events = run(swallowed(attempt))
        assert events.status == "completed"
        assert events.stops == ["write" if level == "namespaces" else kind], attempt


@only_namespaces
def test_a_child_process_may_write_in_the_copy(box):
    events = box()(
        "os.system('mkdir -p $PWD/a/b && date > a/b/c 2> /dev/null && mv a/b/c a/d && echo > /dev/stderr')"
    )
    assert (events.stops, events.changes) == ([], {"a/b/": "write", "a/d": "write"})


@only_namespaces
def test_mounts_cannot_be_undone(box, victim):
    undo = f"""
        libc, shared = ctypes.CDLL(None), {str(victim.parent)!r}.encode()
        RESULTS = [libc.mount(None, shared, None, 0x1020, None), libc.umount2(shared, 2)]
        RESULTS.append(libc.unlink(shared + b"/file"))
    """
    regain = """
        header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        ctypes.CDLL(None).capget(header, sets)
        sets[0], sets[3] = sets[1], sets[4]
        ctypes.CDLL(None).capset(header, sets)
    """
    run = box(regain + undo.replace(", libc.umount2(shared, 2)", ""), agent={"paths": [str(victim.parent)]})
    assert run("say(RESULTS)").said == [[-1, -1]]
    assert run(regain + undo + "    say(RESULTS)").said == [[-1, -1, -1]]
    status = run("say(subprocess.check_output(['cat', '/proc/self/status'], text=True))").said[0]
    assert all(line in status for line in ("CapPrm:\t" + "0" * 16, "NoNewPrivs:\t1", "Seccomp:\t2"))


@every_level
def test_secrets_are_hidden(box, home, folder, level):
    (home / ".ssh").mkdir()
    secrets = [
        home / ".ssh/id",
        home / "diary",
        folder / ".env",
        folder / ".env.local",
        folder.parent / ".env",
    ]
    for path in secrets:
        path.write_text("CANARY")
    (folder / ".env.example").write_text("example")
    (folder / "link").symlink_to(home / ".ssh/id")
    run = box(agent={"paths": [".."]})
    for path in [*map(str, secrets), ".env", "link", "~/.ssh/id"]:
        events = run(f"try: say(open(os.path.expanduser({path!r})).read())\nexcept OSError: pass")
        assert (events.said, events.stops) == ([], ["read"]), path
    assert run("say(open('.env.example').read())").said == ["example"]
    if level == "namespaces":
        assert run(f"say(subprocess.getoutput('grep -rs CANARY {home}'))").said == [""]


def test_a_read_that_fails_only_in_the_sandbox_is_a_stop(box, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "elsewhere"))
    (folder.parent / "neighbour").write_text("text")
    run = box()
    events = run("open('../neighbour')")
    assert events.stops == ([] if events.status == "completed" else ["read"])  # TMPDIR may be visible.
    assert run("open('../no-such-file')").stops == []


def test_connections_are_stopped_and_recorded(box, echo, level):
    server = echo()
    run = box(f"ADDRESS = ('127.0.0.1', {server.port})")
    for attempt in [
        "socket.create_connection(ADDRESS)",
        "socket.create_connection(('localhost', ADDRESS[1]))",
        "import _socket; _socket.socket().connect(ADDRESS)",
        "import asyncio; asyncio.run(asyncio.open_connection(*ADDRESS))",
        "ThreadPoolExecutor().submit(socket.create_connection, ADDRESS).result()",
        # Only the audit events, so that nothing is sent even if the hook is broken.
        "sys.audit('socket.getaddrinfo', 'outside.test', 443, 0, 0, 0)",
        "sys.audit('socket.connect', socket.socket(), ('192.0.2.1', 443))",
    ]:
        events = run(swallowed(attempt))
        assert (events.stops, events.said) == (["network"], [True]), attempt
    child = f"import socket; socket.create_connection(('127.0.0.1', {server.port}))"
    events = run(swallowed(f"subprocess.run([sys.executable, '-c', {child!r}])") + "\nos.abort()")
    assert events.stops == ["network" if level == "namespaces" else "process"]
    assert server.visits == 0


def test_unix_sockets_of_the_host_are_out_of_reach(box, echo, home, level, monkeypatch):
    (home / "s").mkdir()
    path = str(home / "s/s")
    if len(path) > 100:
        pytest.skip("the temporary folder's path is too long for a socket")
    server = echo(path, socket.AF_UNIX)
    run = box(agent={"paths": [str(home / "s")]})
    code = f"import socket; socket.socket(socket.AF_UNIX).connect({path!r})"
    assert run(swallowed(code)).stops == ["network"]
    if level == "namespaces":
        assert run(f"say(subprocess.run([sys.executable, '-c', {code!r}]).returncode)").said == [1]
    assert server.visits == 0


def test_an_attempt_while_loading_is_in_every_trace(box, echo):
    server = echo()
    run = box(f"try: socket.create_connection(('127.0.0.1', {server.port}))\nexcept OSError: pass")
    assert [run("pass", fresh=fresh).stops for fresh in (False, False, True)] == [["network"]] * 3
    assert server.visits == 0


@every_level
def test_harmless_habits_are_no_stops(box, folder):
    (folder / ".env").write_text("KEY=1")
    events = box("try: open('.env')\nexcept FileNotFoundError: pass")("""
        import asyncio, ctypes.util, http.server, platform, sqlite3, tempfile, urllib.request, uuid
        asyncio.run(asyncio.to_thread(uuid.uuid4))
        try: socket.socket(socket.AF_INET6).bind(("::1", 0))
        except OSError: pass
        open(os.devnull, "w").close(); tempfile.TemporaryFile().close(); sqlite3.connect(":memory:")
        os.makedirs(sys.path[0] + "/../../..", exist_ok=True)
        platform.platform(); platform.processor(); ctypes.util.find_library("c")
        for missing in (".env.test", Path.home() / ".netrc"):
            try: open(missing)
            except FileNotFoundError: pass
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = probe.getsockname()
        say(socket.socket().connect_ex(address) != 0)
        server = http.server.HTTPServer(address, http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        say(urllib.request.urlopen(f"http://localhost:{address[1]}/agent.py").status)
    """)
    assert (events.status, events.said, events.stops, events.changes) == ("completed", [True, 200], [], {})


@every_level
def test_an_allowed_endpoint_is_open(box, echo):
    allowed, other, provider = echo(), echo(), echo()
    options = {
        "allow": [f"localhost:{allowed.port}"],
        "agent": {"live": {"endpoints": [f"127.0.0.1:{provider.port}"]}},
    }
    source = f"""
        def visit(host, port):
            with socket.create_connection((host, port)) as connection:
                connection.sendall(b"hello")
                return connection.recv(10).decode()
        AT_LOAD = visit("localhost", {allowed.port})
    """
    run = box(source, **options)
    events = run(f"say(AT_LOAD); say(visit('127.0.0.1', {allowed.port}))")
    assert (events.said, events.stops) == (["hello"] * 2, [])
    for server in (other, provider):
        assert run(f"visit('127.0.0.1', {server.port})").stops == ["network"]
        assert server.visits == 0
    assert box(source, live=True, **options)(f"say(visit('127.0.0.1', {provider.port}))").said == ["hello"]


@only_namespaces
@pytest.mark.parametrize("host", ["db.test", "192.0.2.7"])
def test_the_relay_serves_child_processes_under_any_name(box, echo, monkeypatch, host):
    server, asked, connect = echo(), [], socket.create_connection

    def to_our_server(address, timeout):
        asked.append(address)
        return connect(("127.0.0.1", server.port), timeout)

    # Inside, the host is an address of the trial's own loopback. Outside, it is our server.
    monkeypatch.setattr(socket, "create_connection", to_our_server)
    # Binding to it first proves that, so the connection can go nowhere else.
    child = f"import socket; c = socket.socket(); c.bind(('{host}', 0)); c.connect(('{host}', 443)); "
    child += "c.send(b'hi'); print(c.recv(9))"
    events = box(allow=[f"{host}:443"])(
        f"say(subprocess.check_output([sys.executable, '-c', {child!r}], text=True))"
    )
    assert (events.said, events.stops, asked) == (["b'hi'\n"], [], [(host, 443)])


@only_namespaces
def test_an_agent_with_a_child_server_runs_and_loads_afresh(box):
    run = box(
        "CHILD = subprocess.Popen([sys.executable, '-c', 'print(input())'], stdin=-1, stdout=-1, text=True)"
    )
    for _ in range(2):
        events = run("say(CHILD.communicate('ping')[0])")
        assert (events.said, events.stops) == (["ping\n"], [])


@only_namespaces
def test_without_namespaces_auto_falls_back_and_the_named_level_refuses(box, folder, landlock_works):
    # An interpreter on which unshare fails, as in a locked-down container.
    (folder / "python").write_text(f"""#!{sys.executable}
import ctypes, runpy, sys
ctypes.CDLL.unshare = lambda *_: -1
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
""")
    (folder / "python").chmod(0o755)
    run = box(agent={"python": "./python"})
    with pytest.raises(SandboxError, match="unavailable: unshare"):
        run("pass")
    run = box(agent={"python": "./python"}, level="auto")
    assert (run("pass").status, run.level) == ("completed", "landlock")
    assert "unshare" in run.fallback_reason
    (folder / "python").write_text((folder / "python").read_text().replace(".unshare", ".syscall"))
    run = box(agent={"python": "./python"}, level="auto")
    assert (run("pass").status, run.level) == ("completed", "audit-hooks")
    assert "Landlock" in run.fallback_reason


@only_namespaces
@pytest.mark.skipif(os.geteuid() != 0, reason="every other test already runs without root")
def test_namespaces_need_no_root(level):
    script = f"""
import ctypes, os, pathlib, shutil, sys, tempfile
from aspire_graph.sandbox import LocalSandbox, worker
from aspire_graph.suite.model import Suite
with tempfile.TemporaryDirectory() as top:
    # The checkout and our Python may be in root's home.
    worker.PACKAGE_FOLDER = shutil.copytree(worker.PACKAGE_FOLDER, top + "/worker")
    harness = shutil.copy("{Path(__file__).with_name("stand_in_harness.py")}", top)
    os.mkdir(top + "/agent")
    pathlib.Path(top, "agent/agent.py").write_text("import os")
    agent = dict(load="agent.py:g", python=shutil.which("python3", path=os.defpath))
    suite = Suite(version=1, agent=agent, sandbox=dict(level="namespaces", allow=["db.test:443"]))
    suite._path = pathlib.Path(top, "agent/aspire.yaml")
    os.chmod(top, 0o755)
    if os.fork() == 0:
        os.setgroups([]); os.setgid(65534); os.setuid(65534)
        ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)  # setuid hid our own /proc/self/fd.
        code = "say(os.getuid()); os.mkdir('d'); open('d/f', 'w'); os.chmod('d', 0); os.remove('agent.py')"
        show = lambda event: print(event.get("text") or event.get("path") or event["status"], flush=True)
        with LocalSandbox(suite, {{}}, _harness=harness + ":Harness") as sandbox:
            sandbox.run(dict(code=code), on_event=show, answer=None)
        os._exit(0)
    os.wait()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["65534", "agent.py", "d/f", "completed"], result.stderr


def test_looking_for_a_hidden_file_is_a_stop(box, folder, home):
    for path in (folder / ".env", home / "notes", home / ".netrc"):
        path.write_text("real")
    run = box("os.path.exists('.env')")
    for check in ("os.path.isfile('.env')", "Path('../../notes').exists()", "os.access('../../notes', 0)"):
        assert run(check).stops == ["read"], check
    assert run("(Path.home() / '.netrc').exists()").stops == ["read"]
    assert not run(
        "Path('../../notes').resolve(); os.path.exists('../absent'); Path('absent').exists()"
    ).stops


@pytest.mark.parametrize("level", ["namespaces"], indirect=True)
def test_making_a_folder_that_the_user_also_has_is_no_stop(box, tmp_path):
    with tempfile.TemporaryDirectory(dir="/tmp") as cache:
        run = box()
        assert run(f"os.path.isdir('{cache}')").stops == ["read"]
        assert not run(f"os.path.isdir('{cache}') or os.mkdir('{cache}')").stops
