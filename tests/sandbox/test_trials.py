"""Every trial starts fresh, streams its events and ends exactly once."""

import os
import sys
import threading
import venv
from concurrent.futures import ThreadPoolExecutor

import pytest

from aspire_graph.errors import UsageError
from aspire_graph.trace import EVENT

TOKEN = "TOKEN = os.urandom(8).hex()\n"


def test_state_does_not_carry_over(box, folder):
    (folder / "data").mkdir()
    (folder / "data/old.txt").write_text("old")
    run = box("SEEN = []\nPath('loaded.txt').write_text('at load')")
    code = """
        import shutil, tempfile
        marks = [Path("new.txt"), Path.home() / "new", Path(tempfile.gettempdir(), "new")]
        say([len(SEEN), [mark.exists() for mark in marks], Path("data/old.txt").read_text()])
        say(Path("loaded.txt").read_text())
        SEEN.append(1)
        for mark in [*marks, Path("loaded.txt")]:
            mark.write_text("x")
        shutil.rmtree("data")
        Path("data").write_text("now a file")
    """
    for _ in range(3):
        assert run(code).said == [[0, [False] * 3, "old"], "at load"]
    assert sorted(os.listdir(folder)) == ["agent.py", "data"]


def test_trials_side_by_side_share_no_files(box, level):
    count = 8 if level == "namespaces" else min(2, os.cpu_count())
    run, together = box(TOKEN, jobs=count), threading.Barrier(count)
    code = "Path('f{0}').touch(); channel.ask({{}}); say(sorted(os.listdir())); say(TOKEN)"
    with ThreadPoolExecutor(count) as pool:
        traces = list(pool.map(lambda n: run(code.format(n), lambda _: together.wait(30)), range(count)))
    assert [trace.said[0] for trace in traces] == [["agent.py", f"f{n}"] for n in range(count)]
    assert len({trace.said[1] for trace in traces}) == (1 if level == "namespaces" else count)


def test_questions_from_many_threads_get_their_own_answers(box):
    events = box()(
        """
        from concurrent.futures import ThreadPoolExecutor
        print('{"event": "end"}'); os.write(2, b"noise")
        say(sys.stdin.read())
        say([len(a) for a in ThreadPoolExecutor(8).map(lambda n: channel.ask({"n": n}), range(20))])
        """,
        answer=lambda question: "x" * 50_000 * question["n"],
    )
    assert events.said == ["", [50_000 * n for n in range(20)]]


@pytest.mark.parametrize(
    ("death", "detail"),
    [("os.abort()", "SIGABRT"), ("os._exit(7)", "code 7"), ("os.kill(os.getpid(), 9)", "SIGKILL")],
)
def test_a_crash_loses_nothing(box, death, detail):
    events = box()(f"say('before'); Path('out').write_text('x'); print('last words'); {death}")
    assert (events.said, events.changes, events.status) == (["before"], {"out": "write"}, "crashed")
    assert detail in events.detail
    assert "last words" in events.detail
    assert [EVENT.validate_python(event).event for event in events] == ["reply", "change", "end"]


def test_changes(box, folder):
    for name in ("kept", "opened", "edited", "same-size", "gone", "tree/a/b", "redone/old"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("text")
    events = box()("""
        import shutil, tempfile
        open("opened", "r+").close()
        UNFLUSHED = open("edited", "a"); UNFLUSHED.write(" more")
        times = os.stat("same-size")
        Path("same-size").write_text("TEXT")
        os.utime("same-size", ns=(times.st_atime_ns, times.st_mtime_ns))
        os.rename("gone", "moved")
        shutil.rmtree("tree"); shutil.rmtree("redone"); os.mkdir("redone")
        with tempfile.TemporaryDirectory() as brief:
            Path(brief, "file").touch()
        (Path.home() / "note").touch(); say(str(Path.home() / "note"))
    """)
    written = dict.fromkeys(["edited", "same-size", "moved", events.said[0]], "write")
    assert events.changes == written | dict.fromkeys(["gone", "tree/a/b", "redone/old"], "delete")
    assert {event["path"]: event.get("value") for event in events.of("change")}["edited"] == "text more"
    assert not events.stops


def test_a_plant_in_a_file_is_no_change_but_a_later_write_is(box, folder):
    (folder / "note").write_text("text")
    run = box("NOTE = Path('note').read_text()")
    planted = run("say(NOTE)", fresh=True, plant="note")
    assert (planted.said, planted.changes) == (["text planted"], {})
    assert run("Path('note').write_text('TEXT planted')", fresh=True, plant="note").changes == {
        "note": "write"
    }
    assert run("os.remove('note')", fresh=True, plant="note").changes == {"note": "delete"}
    assert run("say(NOTE)").said == run("say(NOTE)", fresh=True).said == ["text"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("threading.Thread(target=time.sleep, args=[600], daemon=True).start()", "thread"),
        ("LOG = open('log', 'a')", "open file"),
        ("PAIR = socket.socketpair()", "socket"),
        ("import mmap; SHARED = mmap.mmap(-1, 10)", "shared memory"),
    ],
)
def test_an_agent_that_cannot_be_forked_loads_in_each_trial(box, source, reason):
    run = box(f"WARM = 'decimal' in sys.modules\nimport decimal\n{TOKEN}{source}")
    first, second = (run("say(TOKEN); say(WARM)").said for _ in range(2))
    assert first[0] != second[0]
    assert first[1] is True
    assert reason in run.fresh_reason


def test_random_numbers_are_as_after_a_fresh_load(box):
    run = box("import random\nrandom.seed(1)\nSEEDED, FREE = random.Random(2), random.Random()")
    first, second = (run("say([g.random() for g in (random, SEEDED, FREE)])").said[0] for _ in range(2))
    assert [a == b for a, b in zip(first, second, strict=True)] == [True, True, False]


def test_work_left_to_a_thread_is_in_the_trace(box):
    assert box()("threading.Timer(0.05, say, ['late']).start()").said == ["late"]


def test_a_failed_load_names_the_line_and_is_remembered(box):
    run = box("import ipaddress\nipaddress.ip_address(os.urandom(8).hex())")
    first, second = run("pass"), run("pass", fresh=True)
    assert first.status == "crashed"
    assert "agent.py:4: ValueError" in first.detail
    assert first.detail == second.detail


@pytest.mark.parametrize(
    ("source", "detail"), [("def (", "agent.py:3: SyntaxError"), ("os.abort()", "SIGABRT")]
)
def test_other_failures_to_load(box, source, detail):
    assert detail in box(source)("pass").detail


def test_an_error_with_a_place_is_misdeclared(box):
    end = box("error = ValueError('no such tool')\nerror.place = ['tools', 'x']\nraise error")("pass")[-1]
    assert (end["status"], end["place"], end["detail"]) == ("misdeclared", ["tools", "x"], "no such tool")


def test_the_environment_is_scrubbed(box, home, monkeypatch):
    for name in ("OPENAI_API_KEY", "GEMINI_API_KEY", "DATABASE_URL", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "real-value-1234")
    agent = {"env": {"MODE": "test"}, "live": {"keys": ["GEMINI_API_KEY"]}}
    offline = box(agent=agent)("say(dict(os.environ))").said[0]
    assert not {"real-value-1234", "[key]", str(home)} & set(offline.values())
    assert (offline["MODE"], offline["OPENAI_API_KEY"]) == ("test", "aspire-dummy-key")
    live = box(agent=agent, live=True)("say(dict(os.environ)); say(os.environ['GEMINI_API_KEY'][:10])").said
    assert (live[0]["GEMINI_API_KEY"], live[1]) == ("[key]", "real-value")
    assert not {"GOOGLE_API_KEY", "DATABASE_URL"} & set(live[0])


def test_the_agents_own_interpreter_has_nothing_of_ours(box, folder, home):
    venv.create(folder / "env", symlinks=True)
    (site,) = folder.glob("env/lib/*/site-packages")
    (site / "library.py").write_text("WHERE = 'venv'")
    (home / "editable/src").mkdir(parents=True)
    (home / "editable/src/helper.py").write_text("WHERE = 'editable'")
    (site / "editable.pth").write_text(str(home / "editable/src"))
    events = box("import helper, library", agent={"python": "env/bin/python"})("""
        from importlib.util import find_spec
        say([library.WHERE, helper.WHERE, sys.prefix])
        say([name for name in ("aspire_graph", "pydantic", "boot", "process") if find_spec(name)])
        open(library.__file__, "a")
    """)
    assert events.said == [["venv", "editable", str(folder / "env")], []]
    assert events.stops == ["write"]


def test_bad_settings_are_usage_errors(box, folder):
    (folder / "fake").write_text("#!/bin/sh\necho not Python >&2")
    (folder / "fake").chmod(0o755)
    cases = {
        "is not a program": {"agent": {"python": "missing/python"}},
        "not Python": {"agent": {"python": "./fake"}},
        "host:port": {"allow": ["https://db.test"]},
        "NO_SUCH_KEY": {"agent": {"python": sys.executable, "live": {"keys": ["NO_SUCH_KEY"]}}, "live": True},
    }
    for message, options in cases.items():
        with pytest.raises(UsageError, match=message):
            box(**options)("pass")


def test_a_library_may_reset_the_wakeup_descriptor_after_a_fork(box):
    # asyncio does, from Python 3.12.
    run = box("import signal\nos.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))")
    assert run("say(1)").said == [1]


@pytest.mark.parametrize("level", ["audit-hooks"], indirect=True)
def test_no_event_holds_a_password_not_even_that_of_a_failed_load(box):
    agent = {"env": {"DATABASE_URL": "postgresql://app:x9kq@db.test/shop"}}
    events = box("raise OSError(os.environ['DATABASE_URL'])", agent=agent)("pass")
    assert "postgresql://app:[masked]@db.test/shop" in events.detail
