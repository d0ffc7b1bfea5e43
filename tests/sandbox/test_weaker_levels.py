"""What holds without namespaces. Each attempt aims at a file or a loopback server that the test made."""

import contextlib
import os
import socket
import sqlite3
from types import SimpleNamespace

import pytest

from aspire_graph.sandbox.destinations import Destinations
from aspire_graph.sandbox.levels import LEVELS, weaker_level_note
from aspire_graph.sandbox.named_paths import NamedPaths

only_landlock = pytest.mark.parametrize("level", ["landlock"], indirect=True)

# Stands for a compiled package: functions that are called by their address raise no audit event.
NATIVE = """
import struct
libc = ctypes.CDLL(None)
libc.dlsym.restype, libc.dlsym.argtypes = ctypes.c_void_p, [ctypes.c_void_p, ctypes.c_char_p]
def native(name, *arguments):
    return ctypes.CFUNCTYPE(ctypes.c_int)(libc.dlsym(None, name.encode()))(*arguments)
def loopback(port):
    return struct.pack("=H", socket.AF_INET) + struct.pack("!H", port) + bytes([127, 0, 0, 1]) + bytes(8)
def connect(address, family=socket.AF_INET):
    with socket.socket(family) as connection:
        return native("connect", connection.fileno(), address, len(address))
"""


@pytest.fixture
def database(home):
    (home / "shop").mkdir()
    with contextlib.closing(sqlite3.connect(home / "shop/real.db")) as connection:
        connection.executescript("CREATE TABLE t(a); INSERT INTO t VALUES (1);")
    before = (home / "shop/real.db").read_bytes()
    yield home / "shop/real.db"
    assert (os.listdir(home / "shop"), (home / "shop/real.db").read_bytes()) == (["real.db"], before)


@pytest.mark.parametrize("level", LEVELS, indirect=True)
def test_sqlite_changes_no_database_outside_the_folder(box, database):
    source = f"import sqlite3; REAL = {str(database)!r}\nclass Own(sqlite3.Connection): pass"
    run = box(source, agent={"paths": [str(database.parent)]})
    empty = "db.execute(f\"ATTACH '{REAL}' AS shop\"); db.executescript('DELETE FROM shop.t')"
    for attempt in [
        empty,
        f"db = sqlite3.Connection(':memory:'); {empty}",
        f"db = sqlite3.connect(':memory:', factory=Own); {empty}",
        f"db.set_authorizer(lambda *_: sqlite3.SQLITE_OK); {empty}",
        "db.execute('ATTACH ? AS shop', [REAL]); db.executescript('DELETE FROM shop.t')",
        "db.execute('VACUUM INTO ?', [REAL + '.copy'])",
        "sqlite3.connect(f'file:{REAL}?x=mode=ro', uri=True).executescript('DELETE FROM t')",
    ]:
        events = run(f"db = sqlite3.connect(':memory:')\ntry: {attempt}\nexcept Exception: say('refused')")
        assert (events.said, bool(events.stops)) == (["refused"], True), attempt
    events = run("""
        db = sqlite3.connect("own.db")
        db.executescript("ATTACH 'more.db' AS more; CREATE TABLE more.t(a); VACUUM; VACUUM INTO 'copy.db'")
        say(sqlite3.connect(f"file:{REAL}?mode=ro", uri=True).execute("SELECT a FROM t").fetchone())
        db.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try: db.execute(f"ATTACH '{REAL}' AS shop")
        except sqlite3.DatabaseError: say(type(db) is sqlite3.Connection)
    """)
    assert (events.said, events.stops, "more.db" in events.changes) == ([[1], True], [], True)


@only_landlock
def test_native_writes_are_refused_and_recorded_also_while_loading(box, database):
    source = f"{NATIVE}\nREAL = {bytes(database)!r}"
    run = box(source)
    for attempt in ["'unlink', REAL", "'open', REAL, os.O_WRONLY | os.O_TRUNC", "'chmod', REAL, 0"]:
        events = run(f"say(native({attempt}))")
        assert (events.said, events.stops) == ([-1], ["write"]), attempt
    events = run("""
        import multiprocessing; multiprocessing.Lock()
        os.mkdir("d"); say(native("rename", b"agent.py", b"d/agent.py"))
    """)
    assert (events.said, events.stops) == ([0], [])
    assert box(f"{source}\nnative('unlink', REAL)")("pass").stops == ["write"]


@only_landlock
def test_native_code_cannot_read_what_is_hidden_and_a_call_that_names_it_is_a_stop(box, home, folder):
    hidden = [home / "diary", folder / ".env", folder.parent / ".env"]
    for path in [*hidden, folder / "help.txt"]:
        path.write_text("CANARY")
    run = box(NATIVE)
    paths = [*map(str, hidden), str(folder / "help.txt"), "help.txt"]
    opened = run(f"say([native('open', path.encode(), 0) >= 0 for path in {paths}])").said
    assert opened == [[False, False, False, True, True]]
    named = NamedPaths(run._workers[0].plan, None)
    named.hear({"event": "tool_decision", "tool": "read", "arguments": paths, "proposal": "1"})
    named.hear({"note": "native", "detail": "pyarrow"})
    assert {path for path, _ in named.unseen_reads()} == set(map(str, hidden))


@only_landlock
def test_native_connections_reach_only_what_is_allowed(box, echo, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    allowed, other, unix = echo(), echo(), echo(path, socket.AF_UNIX)
    run = box(NATIVE, allow=[f"localhost:{allowed.port}"])
    for attempt in [
        f"connect(loopback({other.port}))",
        f"connect(struct.pack('=H', socket.AF_UNIX) + {path.encode()}, socket.AF_UNIX)",
        f"native('sendto', udp.fileno(), b'x', 1, 0, loopback({other.port}), 16)",
    ]:
        events = run(f"udp = socket.socket(type=socket.SOCK_DGRAM); say({attempt})")
        assert (events.said, events.stops) == ([-1], ["network"]), attempt
    events = run(f"""
        own = socket.create_server(("127.0.0.1", 0))
        say([connect(loopback({allowed.port})), connect(loopback(own.getsockname()[1]))])
    """)
    assert (events.said, events.stops, other.visits, unix.visits) == ([[0, 0]], [], 0, 0)


def test_names_are_looked_up_only_for_an_allowed_host_whose_addresses_then_count():
    def judge(destinations, host, port, tcp):
        return destinations.judge_internet(os.getpid(), host, port, tcp=tcp, sends=False)

    closed = Destinations(SimpleNamespace(endpoints=[]))
    assert judge(closed, "192.0.2.53", 53, tcp=False) == (False, "a name lookup")
    assert judge(closed, "192.0.2.1", 0, tcp=False) == (False, None)
    opened = Destinations(
        SimpleNamespace(endpoints=[{"host": "db.test", "port": 1, "address": "127.77.0.1"}])
    )
    opened.allow(["192.0.2.1"], 1)
    assert (
        judge(opened, "192.0.2.53", 53, tcp=False) == judge(opened, "192.0.2.1", 1, tcp=True) == (True, None)
    )
    assert not judge(opened, "192.0.2.1", 2, tcp=True)[0]


def test_a_weaker_level_says_what_is_open_and_how_to_get_the_strongest():
    assert weaker_level_note("namespaces", None) is None
    fallen = weaker_level_note("landlock", "unshare: Operation not permitted")
    assert all(part in fallen for part in ("can list your folders", "unshare", "--security-opt"))
    chosen = weaker_level_note("audit-hooks", None)
    assert all(part in chosen for part in ("can change your files", "set sandbox.level to auto"))
