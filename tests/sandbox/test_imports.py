"""A library that one trial had to import is there for the next, unless the import does something."""

import pytest

ASK = "say('library' in sys.modules); import library"


@pytest.fixture
def with_library(box, home):
    """A sandbox whose agent can import `library`, with this source, from a site-packages folder."""

    def make(source, loads=""):
        site = home / "site-packages"
        site.mkdir()
        (site / "library.py").write_text("import contextlib, os, socket, threading, time\n" + source)
        return box(loads, agent={"paths": [str(site)]})

    return make


@pytest.mark.parametrize("fresh", [False, True])
def test_a_library_is_imported_ahead_and_the_agents_own_module_never(with_library, folder, fresh):
    (folder / "own.py").write_text("import library")
    run = with_library("SEEN = []")
    code = "say([n in sys.modules for n in ('own', 'library')]); import own; say(own.library.SEEN[:])"
    said = [run(code + "; own.library.SEEN.append(1)", fresh=fresh).said for _ in range(3)]
    assert said == [[[False, False], []], [[False, True], []], [[False, True], []]]


@pytest.mark.parametrize(
    ("source", "stops", "changes"),
    [
        ("with contextlib.suppress(OSError): socket.gethostbyname('lib.test')", ["network"], {}),
        ("open('cache', 'w').close()", [], {"cache": "write"}),
        ("threading.Thread(target=time.sleep, args=[600], daemon=True).start()", [], {}),
        ("PAIR = socket.socketpair()", [], {}),
        ("SETTINGS = open('own.py').read()", [], {}),
        ("import own", [], {}),
        ("os.environ['MODE'] = 'changed'", [], {}),
        ("import mmap; SHARED = mmap.mmap(-1, 10)", [], {}),
    ],
)
def test_an_import_that_does_something_stays_in_each_trial(with_library, folder, source, stops, changes):
    (folder / "own.py").touch()
    run = with_library(source)
    for _ in range(2):
        events = run(ASK)
        assert (events.said, events.stops, events.changes) == ([False], stops, changes)


def test_a_schema_that_a_library_put_off_is_built_ahead(with_library):
    source = "import pydantic\nclass Reply(pydantic.BaseModel, defer_build=True):\n    text: str"
    run = with_library(source, loads="import library")
    code = "say(library.Reply.__pydantic_complete__); say(library.Reply(text='a').text)"
    assert [run(code).said for _ in range(2)] == [[False, "a"], [True, "a"]]


def test_an_import_that_follows_a_setting_stays_in_each_trial(with_library):
    run = with_library("MODE = os.environ.get('MODE')")
    for mode in "ab":
        assert run(f"os.environ['MODE'] = '{mode}'; import library; say(library.MODE)").said == [mode]


def test_an_import_that_acts_only_in_the_worker_costs_that_worker(with_library):
    run = with_library("import sys\nif not hasattr(sys, 'in_trial'): open('left', 'w').close()")
    for _ in range(3):
        events = run(f"sys.in_trial = True; {ASK}; say(os.listdir())")
        assert (events.said, events.status) == ([False, ["agent.py"]], "completed")
