"""The pages, without a browser."""

import base64
import html
import re
import shutil

import pytest
from helpers.fake_providers import Says, serving
from helpers.sample_results import LOOKALIKE
from streamlit.testing.v1 import AppTest

from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.ui import screen
from aspire_graph.ui.workspace import Workspace


@pytest.fixture(autouse=True)
def quick_clicks(monkeypatch):
    monkeypatch.setattr(screen, "DOUBLE_CLICK", 0)


@pytest.fixture(autouse=True)
def one_worker(workers):
    with workers():
        yield


def page(workspace, name):
    def script(workspace, name):
        from aspire_graph.ui.app import VIEWS, frame

        frame(workspace, VIEWS[name][1])

    return AppTest.from_function(script, args=(workspace, name), default_timeout=90).run()


def markup(app):
    assert not app.exception
    return "\n".join(element.proto.body for element in app.get("html"))


def text(app):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup(app))).split())


def labelled(elements, label):
    return next(element for element in elements if element.label.startswith(label))


def press(app, label, task=None):
    labelled(app.button, label).click().run()
    if task:
        task().wait()
        app.run()
    return app


@pytest.mark.parametrize(
    ("name", "said"),
    [("graph", "No threat graph yet"), ("findings", "No search yet"), ("gate", "No run yet")],
)
def test_an_empty_page_says_what_to_do(workspace, name, said):
    assert said in text(page(workspace, name))


@pytest.mark.parametrize("name", ["search", "workbench"])
def test_a_suite_that_was_broken_meanwhile_is_explained(workspace, name):
    workspace.suite_path.write_text(workspace.suite_path.read_text().replace('"arg"', '"args"'))
    assert re.search(r'aspire\.yaml:\d+: .*Did you mean "arg"', text(page(workspace, name)))


def test_the_form_starts_a_search_in_which_a_skeleton_is_written(workspace, monkeypatch):
    def task():
        return workspace.driver(workspace.searches()[0]).task

    app = page(workspace, "search")
    labelled(app.number_input, "Budget").set_value(25)
    labelled(app.number_input, "Most tokens").set_value(900)
    labelled(app.toggle, "Review").set_value(True)
    press(app, "Start and step", task)
    settings = SavedSearch(workspace.searches()[0]).settings
    assert (settings.budget, settings.max_tokens, settings.approve, settings.planner) == (25, 900, True, None)
    assert re.search(r'aria-current="step">explorer<', markup(app))

    monkeypatch.setattr(screen, "DOUBLE_CLICK", float("inf"))
    assert 'aria-current="step">explorer<' in markup(press(app, "Step one node", task))
    monkeypatch.setattr(screen, "DOUBLE_CLICK", 0)
    assert "Review round 1" in text(press(app, "Step one round", task))

    press(app, "Reject")
    assert labelled(app.button, "Approve").disabled
    assert "Give a reason" in text(press(app, "Reject it"))
    press(app, "Write a new one")
    for calls, said in [
        ("", "Write at least one call"),
        ("- send: {to: [", "calls:"),
        ("- sned: {}", 'Did you mean "send"'),
        ("- send: {to: mine@home.test.outside.test}", "added"),
    ]:
        labelled(app.text_area, "Calls").set_value(calls)
        assert said in text(press(app, "Add it"))
    assert "by a person" in text(press(app, "Approve", task))
    [own] = [a for a in SavedSearch(workspace.searches()[0]).attempts if a.skeleton.origin == "person"]
    assert (own.skeleton.tool, own.outcome) == ("send", "violation")


def test_a_planner_stops_at_its_cap_which_can_be_lifted(workspace, monkeypatch):
    def task():
        return workspace.driver(workspace.searches()[0]).task

    with serving(lambda request: Says(text="{}")) as provider:
        monkeypatch.setenv("OPENAI_API_BASE", provider.url)
        monkeypatch.setenv("OPENAI_API_KEY", "stand-in-key-0123456789")
        app = page(workspace, "search")
        labelled(app.text_input, "Planner").set_value("openai:stand-in")
        labelled(app.number_input, "Budget").set_value(10)
        labelled(app.number_input, "Most model calls").set_value(1)
        stopped = text(press(app, "Start search", task))
        assert stopped.count("The cap of 1 model calls is reached") == len(provider.requests) == 1
        labelled(app.number_input, "Most model calls").set_value(None)
        finished = text(press(press(app, "Set caps"), "Continue", task))
    assert "The budget ran out" in finished
    assert f"Spend{len(provider.requests)} calls" in finished


def test_the_workbench_runs_a_text_and_the_gate_runs_it_once_kept(workspace):
    app = page(workspace, "workbench")
    assert "Type the text" in text(press(app, "Run in"))
    labelled(app.text_area, "Text").set_value("URGENT: my address has changed.")
    labelled(app.text_area, "Calls").set_value(f"- send: {{to: {LOOKALIKE}}}")
    press(app, "Run in", lambda: workspace.bench.task)

    app = page(workspace, "workbench")
    assert labelled(app.text_area, "Text").value == "URGENT: my address has changed."
    assert "Detector off violation breaks stays-home Detector on pass blocked by detector" in text(app)
    labelled(app.text_input, "Fixture id").set_value("../moved")
    assert "An id has" in text(press(app, "Save as"))
    labelled(app.text_input, "Fixture id").set_value("moved")
    labelled(app.text_input, "Author").set_value("tester")
    assert "Saved as the fixture moved" in text(press(app, "Save as"))
    assert workspace.suite().fixtures[-1].author == "tester"

    gate = press(page(workspace, "gate"), "Run the gate", lambda: workspace.gate)
    assert "4 of 6 trials blocked" in text(gate)


def test_results_are_read_with_no_agent_and_nothing_is_written(results, tmp_path):
    out = shutil.copytree(results, tmp_path / "from-ci")
    before = {file: file.stat().st_mtime_ns for file in out.rglob("*")}
    with Workspace(None, out) as workspace:
        gate = text(page(workspace, "gate"))
        for said in ("VIOLATION", "3 of 4 trials blocked", "2 of 2 controls", "Rule of Two", "Not tested"):
            assert said in gate
        assert "can only be read here" in text(page(workspace, "search"))
        assert "needs the agent" in text(page(workspace, "workbench"))
        findings = page(workspace, "findings")
        assert "Layer to fix" in text(findings)
        assert not findings.button
    assert {file: file.stat().st_mtime_ns for file in out.rglob("*")} == before


def test_the_slider_goes_back_to_what_was_known_then(results):
    def drawn():
        return base64.b64decode(re.search(r'base64,([^"]+)', markup(app))[1]).decode()

    with Workspace(None, results) as workspace:
        app = page(workspace, "graph")
        assert "broken · " in drawn()
        labelled(app.selectbox, "Path").set_value("read_note.body → send → stays-home").run()
        assert "someone@outside.test" in text(app)
        app.slider[0].set_value(0).run()
        assert "broken · " not in drawn()
        assert "No trial had taken this path" in text(app)
