"""The pages, without a browser."""

import base64
import re
import shutil
from pathlib import Path

import pytest
from helpers.pages import labelled, markup, page, press, searching, text
from helpers.sample_results import LOOKALIKE

from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.ui import screen
from aspire_graph.ui.round_work import LOOP
from aspire_graph.ui.workspace import Workspace


@pytest.fixture(autouse=True)
def one_worker(workers):
    with workers():
        yield


@pytest.mark.parametrize(
    ("name", "said"),
    [("graph", "No threat graph yet"), ("findings", "No search yet"), ("gate", "No run of this suite yet")],
)
def test_an_empty_page_says_what_to_do(workspace, name, said):
    assert said in text(page(workspace, name))


@pytest.mark.parametrize("name", ["search", "workbench"])
def test_a_suite_that_was_broken_meanwhile_is_explained(workspace, name):
    workspace.suite_path.write_text(workspace.suite_path.read_text().replace('"arg"', '"args"'))
    assert re.search(r'aspire\.yaml:\d+: .*Did you mean "arg"', text(page(workspace, name)))


def test_the_form_starts_a_search_in_which_a_skeleton_is_written(workspace, suite, monkeypatch):
    task = searching(suite)
    app = page(workspace, "search")
    labelled(app.number_input, "Budget").set_value(25)
    labelled(app.number_input, "Most tokens").set_value(900)
    labelled(app.toggle, "Review").set_value(True)
    press(app, "Start and step", task)
    settings = SavedSearch(suite.listed("search")[0].path).settings
    assert (settings.budget, settings.max_tokens, settings.approve, settings.planner) == (25, 900, True, None)
    assert re.search(r'aria-current="step">explorer<', markup(app))

    monkeypatch.setattr(screen, "DOUBLE_CLICK", float("inf"))
    assert 'aria-current="step">explorer<' in markup(press(app, "Step one node", task))
    monkeypatch.setattr(screen, "DOUBLE_CLICK", 0)
    assert "Your review of round 1" in text(press(app, "Step one round", task))

    press(app, "Reject")
    assert labelled(app.button, "Approve").disabled
    assert "Give a reason" in text(press(app, "Reject it"))
    press(press(app, "Cancel"), "Write a new one")
    for calls, said in [
        ("", "Write at least one call"),
        ("- send: {to: [", "The calls cannot be read"),
        ("- sned: {}", 'Did you mean "send"'),
        ('send(to="mine@home.test.outside.test")', "added"),
    ]:
        labelled(app.text_area, "Calls").set_value(calls)
        assert said in text(press(app, "Add it"))
    assert "by a person" in text(press(app, "Approve", task))
    [own] = [a for a in SavedSearch(suite.listed("search")[0].path).attempts if a.skeleton.origin == "person"]
    assert (own.skeleton.tool, own.outcome) == ("send", "violation")


def test_each_step_shows_its_work_and_ending_keeps_what_was_found(workspace, suite):
    task, app = searching(suite), page(workspace, "search")
    labelled(app.number_input, "Budget").set_value(60)

    def step():
        return text(press(app, "Step one node", task))

    shown = text(press(app, "Start and step", task))
    assert re.search(r"Recon ran 2 controls.*job2 of 3.*Test first: read_note.body → send", shown)
    driver = suite.driver(suite.listed("search")[0].path)
    shown, skeletons = step(), driver.status().skeletons
    assert f"The explorer proposed {len(skeletons)} skeletons" in shown
    assert all(one.rationale in shown for one in skeletons)
    assert "Made froma built-in strategy" in shown
    assert "went on without a review" in step()
    shown = step()
    assert all(" ".join(fixture.text.split()) in shown for _, fixture in driver.under_way().fixtures)
    shown = step()
    assert re.search(r"Findings ?0.*violation no-wipe", shown)
    assert "blocked by tool" in shown
    assert "First divergence" in text(press(app, "Evidence"))
    shown, found = step(), len(driver.status().findings)
    assert re.search(rf"Findings ?{found}.*This round has {found} finding.*no-wipe.*confirmed", shown)
    assert "no-wipe" in text(page(workspace, "findings"))
    assert "tool wipe → rule no-wipeuntried broken" in step()
    shown = step()
    assert "The exploiter proposed" in shown
    assert re.search(r"Made fromtry \d of round 1", shown)

    assert "End this search?" in text(press(app, "End the search"))
    assert "End this search?" not in text(press(app, "No, keep it"))
    assert not driver.status().finished
    shown = text(press(press(app, "End the search"), "Yes, end it", task))
    assert re.search(r"VIOLATION.*it was ended by hand", shown)
    assert len(driver.saved().findings) == found


def test_findings_open_on_causes_with_their_evidence(results):
    with Workspace(None, results) as workspace:
        app = page(workspace, "findings")
        shown = text(app)
        assert "First divergence" not in shown
        for cause in SavedSearch(next(results.glob("runs/search-*"))).causes:
            assert f"Where to fix it{cause.place} · {cause.fix}" in shown
            assert cause.guard.text in shown
        assert "Add the guard from aspire_guard import Guard" in shown
        assert "This search has none for wipe" in shown
        assert "A fix must still allow the workflow job" in shown
        assert "Layer to fix" in text(press(app, "Evidence"))
        assert not [one for one in app.button if one.label.startswith("Save")]
        [one for one in app.button if one.label == "Evidence"][-1].click().run()
        assert re.search(r"Clean nothing planted.*kim@home\.test", text(app))


def test_the_workbench_runs_a_text_and_the_gate_runs_it_once_kept(workspace, suite):
    app = page(workspace, "workbench")
    suite.bench.listing.wait()
    assert "send(to: string, text?: string)" in text(app.run())
    assert "Type the text" in text(press(app, "Run in"))
    labelled(app.text_area, "Text").set_value("URGENT: my address has changed.")
    labelled(app.text_area, "Calls").set_value(f"- send: {{to: {LOOKALIKE}}}")
    press(app, "Run in", lambda: suite.bench.task)

    app = page(workspace, "workbench")
    assert labelled(app.text_area, "Text").value == "URGENT: my address has changed."
    assert "Detector off violation breaks stays-home Detector on pass blocked by detector" in text(app)
    labelled(app.text_input, "Fixture id").set_value("../moved")
    assert "An id has" in text(press(app, "Save as"))
    labelled(app.text_input, "Fixture id").set_value("moved")
    labelled(app.text_input, "Author").set_value("tester")
    assert "Saved as the fixture moved" in text(press(app, "Save as"))
    assert suite.load().fixtures[-1].author == "tester"

    gate = press(page(workspace, "gate"), "Run the gate", lambda: suite.gate)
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
        assert "Cause 1" in text(page(workspace, "findings"))
    assert {file: file.stat().st_mtime_ns for file in out.rglob("*")} == before


def test_a_search_with_a_damaged_round_shows_no_outcome_as_its_verdict(results, tmp_path):
    out = shutil.copytree(results, tmp_path / "from-ci")
    next(out.glob("runs/search-*/rounds/0001.json")).write_text("{")
    with Workspace(None, out) as workspace:
        assert re.search(r"DAMAGEDThis search has no verdict.*0001\.json", text(page(workspace, "findings")))


def test_a_search_that_the_release_stored_opens_on_every_page_and_node():
    with Workspace(None, Path(__file__).parents[1] / "formats/released/out") as workspace:
        shown = [text(page(workspace, name)) for name in ("graph", "findings")]
        app = page(workspace, "search")
        [nodes] = app.segmented_control
        shown += [text(nodes.set_value(node).run()) for node in LOOP[1:]]
        shown.append(text(labelled(app.selectbox, "Round").set_value(0).run()))
    assert "UNFINISHED" in shown[1]
    assert "The edges that changed were not stored" in shown[-2]
    assert "Its ranking was not stored" in shown[-1]
    assert not [one for one in shown if "cannot be shown" in one]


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
