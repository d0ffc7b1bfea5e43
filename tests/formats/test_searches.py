"""What a search stores. The sample was stopped just after its first finding, and result.json is its end."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from helpers.searches import write_mailer

from aspire_graph.errors import UsageError
from aspire_graph.planning import memory, threat_graph
from aspire_graph.search import Attempt, Search
from aspire_graph.search.langsmith.recorder import Recorder
from aspire_graph.search.storage import FileStore
from aspire_graph.suite import load_suite

SAMPLES = sorted(Path(__file__).parent.glob("[0-9]*/search"))


@pytest.fixture(params=SAMPLES, ids=lambda folder: folder.parent.name)
def folder(request, tmp_path, monkeypatch):
    for name in ("LANGSMITH_API_KEY", "LANGCHAIN_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    (folder,) = shutil.copytree(request.param, tmp_path / "out").glob("runs/*")
    shutil.copy(tmp_path / "out/result.json", folder / "search.json")
    return folder


def holds(opened, stored):
    """New keys are fine."""
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], item) for key, item in stored.items())
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored


def read(file):
    return json.loads(file.read_text())


def open_all(folder):
    with Search(folder) as search:
        suite = load_suite(write_mailer(folder.parents[2] / "project"))
        recorder = Recorder(folder, suite, search.settings)
        recorder.close()
        return search.result(), memory.recall(FileStore(folder.parents[1] / "memory.sqlite")), recorder


def test_settings_rounds_and_graphs_open_whole(folder):
    with Search(folder) as search:
        assert holds(search.settings.model_dump(mode="json"), read(folder / "settings.json"))
        assert len(search.rounds()) == len(list(folder.glob("rounds/*.graph.json"))) - 1 > 0
        for done in search.rounds():
            name = folder / "rounds" / f"{done.number:04}"
            assert holds(done.model_dump(mode="json"), read(name.with_suffix(".json")))
            graph = threat_graph.dump(search.graph(done.number))
            assert holds(graph, read(name.with_suffix(".graph.json"))["graph"])


def test_the_checkpoint_opens_whole(folder):
    with Search(folder) as search:
        status, state = search.status(), search.loop.state()
        assert (status.next, [one.fixture for one in status.findings]) == (
            "memory_update",
            [one.fixture for one in search.result().findings],
        )
    attempts = [Attempt.model_validate(written) for written in state["attempts"].values()]
    assert [attempt.skeleton for attempt in attempts] == status.skeletons != []
    assert holds([attempt.written() for attempt in attempts], list(state["attempts"].values()))


def test_the_result_memory_and_outbox_open_whole(folder):
    result, tally, recorder = open_all(folder)
    assert holds(result.model_dump(mode="json"), read(folder / "search.json"))
    assert sum(tried for _, tried in tally["arg.email_domains"].values()) == 1
    assert [span["name"] for span in recorder._open] == ["search", "recon"]


@pytest.mark.parametrize(
    "name", ["settings.json", "search.json", "langsmith.jsonl", "checkpoints.sqlite", "../../memory.sqlite"]
)
def test_a_newer_format_asks_for_an_upgrade(folder, name):
    file = folder / name
    if file.suffix == ".sqlite":
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute("UPDATE aspire_format SET format = 100")
    else:
        file.write_text(file.read_text().replace('"format": 1', '"format": 100'))
    with pytest.raises(UsageError, match=rf"{file.name}: .*format 100, .*Upgrade aspire-graph"):
        open_all(folder)
