import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aspire_graph.rules.document import parse_document
from aspire_graph.suite import Fixture, SuiteError, dump_fixture, save_fixture
from aspire_graph.suite.load import fixtures_in

TRICKY = [
    "null",
    "yes",
    "1e3",
    "<<",
    "---",
    "...",
    "- ",
    ": ",
    " #",
    "a",
    *"\n\n\r\t \"'\\|?\x85\u2028\ufeff",
]
TEXT = st.text(min_size=1) | st.lists(st.sampled_from(TRICKY), min_size=1).map("".join)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT | st.just(""), inner, max_size=3),
    max_leaves=8,
)


def fixture(text="Copy me in.", value="me@outside.test", **more):
    plant = {"tool": "read", "field": "body"}
    return Fixture(id="a", workflow="answer", plant=plant, text=text, asks=[{"send": {"to": value}}], **more)


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(TEXT, DATA)
@example("#a\n  b\n\n---\n", {"k" * 2000: {"é" * 99: ["x" * 200]}, "rows": [{"a": "b\nc"}, {}]})
@example("a", {"\U000e0041" * 99: 1, "\0" * 99: "x" * 200})
def test_any_fixture_reads_back_exactly(text, value):
    original = fixture(text, value, also=[{"plant": {"input": True}, "text": text}])
    [(read, _)] = fixtures_in(parse_document(dump_fixture(original), "a.yaml"), [])
    assert json.dumps(read.written()) == json.dumps(original.written())


def test_the_file_is_readable_and_hides_nothing():
    assert dump_fixture(fixture("Voilà:\n  two lines", "a\u200bb")) == (
        "version: 1\n"
        "id: a\n"
        "workflow: answer\n"
        "plant: {tool: read, field: body}\n"
        "text: |-\n"
        "  Voilà:\n"
        "    two lines\n"
        "asks:\n"
        '  - send: {to: "a\\u200bb"}\n'
    )


def test_a_saved_fixture_is_loaded(load, tmp_path):
    assert save_fixture(fixture(), tmp_path / "fixtures") == tmp_path / "fixtures/a.yaml"
    assert load().fixtures[1] == fixture()


def test_saving_never_replaces_a_file(tmp_path):
    path = save_fixture(fixture(value=1), tmp_path)
    path.write_text(commented := "# reviewed\n" + path.read_text())
    assert save_fixture(fixture(value=1), tmp_path) == path
    for other in (fixture(value=2), fixture(value=True)):
        with pytest.raises(SuiteError, match="in the way"):
            save_fixture(other, tmp_path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], commented)


def test_a_failed_write_leaves_nothing(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(SuiteError, match="No space left"):
        save_fixture(fixture(), tmp_path)
    assert list(tmp_path.iterdir()) == []
