import ast
from pathlib import Path

import pytest
from helpers.sample_results import write_screened_mailer

from aspire_graph.api.demo import SUPPORT_DESK
from aspire_graph.cli.ui import open_workspace
from aspire_graph.errors import UsageError
from aspire_graph.suite import Step, load_suite
from aspire_graph.ui import server
from aspire_graph.ui.guard import Guard
from aspire_graph.ui.notation import calls_text, typed_calls


@pytest.mark.parametrize(
    ("host", "origin", "admitted"),
    [
        ("127.0.0.1:8501", None, True),
        ("localhost:9000", "http://localhost:9000", True),
        ("[::1]:8501", "http://[::1]:8501", True),
        ("rebound.test:8501", "http://rebound.test:8501", False),
        ("localhost.rebound.test", None, False),
        ("127.0.0.1.rebound.test", None, False),
        ("192.0.2.7:8501", None, False),
        ("", None, False),
        ("localhost:8501", "http://localhost:3000", False),
        ("localhost:8501", "null", False),
    ],
)
def test_only_its_own_pages_are_admitted(host, origin, admitted):
    assert Guard(None, "127.0.0.1", loopback=True).admits(host, origin) is admitted


def test_on_a_chosen_host_other_names_are_still_refused():
    guard = Guard(None, "box.test", loopback=False)
    assert [guard.admits(host, None) for host in ("box.test:1", "192.0.2.7", "other.test")] == [
        True,
        True,
        False,
    ]


def test_a_port_in_use_is_a_usage_error():
    with server.listen("127.0.0.1", 0) as taken, pytest.raises(UsageError, match="another --port"):
        server.listen("127.0.0.1", taken.getsockname()[1]).__enter__()


def test_streamlit_knows_every_option_that_is_set():
    from streamlit import config

    assert server.OPTIONS.keys() <= config.get_config_options().keys()


def test_what_is_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = open_workspace(None, None, 1)
    assert example.suite_path == tmp_path / "aspire-demo" / "aspire.yaml"
    assert not example.out.is_relative_to(SUPPORT_DESK)
    assert [file.name for file in example.suites()] == [
        "aspire.yaml",
        "guarded.yaml",
        "hardened.yaml",
        "mended.yaml",
    ]
    example.suite_path.with_name("guards.py").write_text("# edited")
    assert open_workspace(None, None, 1).suite_path == example.suite_path
    Path("from-ci/runs/1/traces").mkdir(parents=True)
    for missing in ("from-ci", "from-ci/runs/1", "from-ci/runs/1/results.json"):
        with pytest.raises(UsageError, match=r"results are missing|holds the results"):
            open_workspace(Path(missing), None, 1)
    with pytest.raises(UsageError, match="there is no suite here"):
        open_workspace(Path("misspelt.yaml"), None, 1)
    suite = write_screened_mailer(tmp_path)
    own = open_workspace(None, None, 1)
    assert (own.suite_path, own.out) == (suite, tmp_path / ".aspire")


def test_calls_read_back_exactly(tmp_path):
    suite = load_suite(write_screened_mailer(tmp_path))
    values = [
        "1e3",
        "no",
        "a: b # c",
        "two\nlines",
        "\u200b\x1b\U000e0041 é 🙂",
        "{$secret: r}",
        1.5,
        None,
        [{"k": True}],
    ]
    for name in ("send", "odd: name"):
        steps = [*(Step({name: {"value": value}}) for value in values), Step({"reply": "- done"})]
        steps.append(Step.of([Step({name: {"to": "{$result: read_note.body | id}"}}), Step({"wipe": {}})]))
        text = calls_text(steps, suite)
        assert [Step(one) for one in typed_calls(text, suite)] == steps
        assert text.startswith('send(value="1e3")' if name == "send" else "- ")
    copied = 'read_note.body\n→\nwipe(shelf="a")\n→\nsend(to="b")'
    assert typed_calls(copied, suite) == [{"wipe": {"shelf": "a"}}, {"send": {"to": "b"}}]


def test_no_view_uses_an_element_that_reads_markdown_in_its_content():
    markdown = {"markdown", "write", "caption", "title", "header", "subheader", "error", "warning", "info"}
    markdown |= {"success", "toast", "table", "metric", "radio", "exception", "graphviz_chart", "html"}
    views = sorted((Path(server.__file__).parent / "views").glob("*.py"))
    used = {
        node.func.attr
        for file in views
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if getattr(node.func.value, "id", "") == "st"
    }
    assert "button" in used
    assert used & markdown == set()
