"""What is issued twice, late or from two places happens once."""

import pytest

from aspire_graph.errors import UsageError
from aspire_graph.lab import lock
from aspire_graph.reports.saved_search import SavedSearch
from aspire_graph.search import Search, Settings, Skeleton
from aspire_graph.ui.driver import Driver
from aspire_graph.ui.workspace import Workspace


def begin(suite, pace, **settings):
    settings = Settings(suite=suite.path, remember=False, **{"budget": 30, **settings})
    return suite.driver(suite.start(settings, pace, after=[]))


def rested(driver):
    driver.task.wait()
    assert driver.task.error == ""
    return driver.status()


def test_steps_act_once_and_pass_between_the_front_end_and_the_command_line(suite):
    driver = begin(suite, "end")
    driver.pause()
    first = rested(driver)
    assert (first.next, first.running) == ("explorer", False)
    assert begin(suite, "end") is driver
    with pytest.raises(UsageError, match="has begun meanwhile"):
        begin(suite, "end", seed=1)
    assert [one.path for one in suite.listed("search")] == [driver.folder]

    for _ in range(2):
        driver.run("node", first.mark)
        driver.run("node", first.mark)
        assert rested(driver).next == "approval"
    with lock.driving(driver.folder):
        assert driver.status().running
        driver.run("end", driver.status().mark)
    driver.run("round", rested(driver).mark)
    assert (rested(driver).round, driver.status().next) == (1, "exploiter")

    with Search.open(suite.out, driver.folder.name) as elsewhere:
        assert elsewhere.run("node").next == driver.status().next == "explorer"
    driver.run("end", driver.status().mark)
    assert rested(driver).finished
    attempts = [attempt.skeleton.id for attempt in SavedSearch(driver.folder).attempts]
    assert len(attempts) == len(set(attempts)) > 4


def test_a_review_is_sent_only_as_it_was_shown(suite):
    driver = begin(suite, "end", approve=True)
    status = rested(driver)
    shown, first = driver.draft(status), status.skeletons[0]
    misfit = Skeleton.model_validate({**first.written(), "path": [{"send": {"too": "a@outside.test"}}]})
    with pytest.raises(UsageError, match='no argument "too"'):
        driver.amend(shown, lambda draft: draft.added.append(misfit))
    with pytest.raises(UsageError, match="the same plant, calls and text"):
        driver.amend(shown, lambda draft: draft.added.append(first.model_copy(update={"rule": None})))
    driver.amend(shown, lambda draft: draft.rejected.update({first.id: "no"}))
    with pytest.raises(UsageError, match="changed in another tab"):
        driver.send(shown)

    restarted = Driver(driver.folder, 1)
    current = restarted.draft(restarted.status())
    restarted.close()
    assert current.rejected == {first.id: "no"}
    driver.send(current)
    for _ in range(2):
        with pytest.raises(UsageError, match="answered already"):
            driver.send(current)
        after = rested(driver)
    assert (after.round, after.waiting, driver.draft(after).rejected) == (1, True, {})

    agent = suite.path.with_name("agent.py")
    agent.write_text(agent.read_text() + "\nedited = True\n")
    driver.send(driver.draft(after))
    driver.task.wait()
    assert "agent.py changed since it began" in driver.error(driver.status())
    assert driver.status().mark == after.mark


def test_results_of_another_project_are_apart_and_only_read(suite, results):
    with Workspace(suite.path, results) as workspace:
        own, others = map(workspace.choose, workspace.choices())
        assert own.listed("run") == own.listed("search") == []
        [search] = others.listed("search")
        assert own.driver(search.path) is others.driver(search.path) is None


def test_keeping_a_fixture_never_breaks_a_suite(suite):
    plain = suite.load().fixtures[0]
    other = plain.model_copy(update={"text": "Other words."})
    with pytest.raises(UsageError, match='different fixture "plain"'):
        suite.keep(other)
    with pytest.raises(UsageError, match="gone"):
        suite.keep(other.model_copy(update={"id": "new", "workflow": "gone"}))
    assert suite.keep(plain.model_copy(update={"id": "again"})) == suite.path
    files = {suite.keep(other.model_copy(update={"id": "new"})) for _ in range(2)}
    assert files == {suite.path.parent / "fixtures" / "new.yaml"}
    assert [fixture.id for fixture in suite.load().fixtures] == ["plain", "loud", "new"]

    files.pop().unlink()
    suite.path.with_name("other.yaml").write_text(suite.path.read_text().replace('"job"', '"task"'))
    with pytest.raises(UsageError, match=r"other\.yaml runs the same fixtures"):
        suite.keep(other.model_copy(update={"id": "new"}))
