import json
import shutil

import pytest
from helpers.sample_run import by_id, edited_copy, first_run

from aspire_graph.errors import UsageError
from aspire_graph.gate import open_run
from aspire_graph.gate.saved import result_json


@pytest.fixture
def run(tmp_path_factory):
    return first_run(tmp_path_factory)


def test_a_moved_folder_tells_its_stories_by_itself(run, tmp_path):
    saved = open_run(shutil.copytree(run, tmp_path / "artifact"))
    [story] = by_id(saved.result)["copy"].stories
    assert (story.path[0], story.nearest_layer) == ("read_note.body", "the policy on send.cc")
    assert saved.trace(story.trace)[story.index].tool == "send"
    assert saved.suite.rule("cap").at_most == 50
    place = saved.result.suite.rules["copies"]
    assert place.file == "my agent/aspire.yaml"
    assert (run.parents[2] / place.file).read_text().splitlines()[place.line - 1] == "- id: copies"


def test_the_values_of_agent_env_are_not_stored(run):
    text = (run / "results.json").read_text()
    assert "DESK_PASSWORD" in text
    assert "hunter2" not in text


def test_an_out_folder_opens_its_newest_run_whatever_the_times_of_the_files(run, tmp_path):
    for name in ("20300102-000000-a", "20300101-000000-b"):
        edited_copy(run, tmp_path / "runs" / name, lambda data, name=name: data.update(run_id=name))
    assert open_run(tmp_path).result.run_id == "20300102-000000-a"


def test_a_json_file_finds_its_traces_only_if_they_are_near(run, tmp_path):
    file = shutil.copy(run / "results.json", tmp_path / "gate.json")
    alone = open_run(file)
    assert (alone.folder, alone.trace(alone.result.controls[0].trace)) == (None, [])
    kept = shutil.copytree(run, tmp_path / ".aspire" / "runs" / run.name)
    assert open_run(file).folder == kept


def test_a_result_cannot_point_outside_its_folder(run, tmp_path):
    saved = open_run(shutil.copytree(run, tmp_path / "run"))
    outside = shutil.copy(run / saved.result.controls[0].trace, tmp_path / "other.jsonl")
    assert saved.trace("../other.jsonl") == saved.trace(str(outside)) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1, "gate": "pa', "cut short"),
        ("[]", "not the result of a run"),
        ('{"format": 1, "findings": []}', "not the result of a run"),
        ('{"format": 1, "gate": "pass"}', "damaged"),
    ],
)
def test_what_is_no_result_is_refused(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        open_run(tmp_path / "a.json")


def test_a_folder_with_no_run_is_refused(tmp_path):
    with pytest.raises(UsageError, match="holds no finished run"):
        open_run(tmp_path)


def test_half_a_surrogate_pair_from_the_agent_is_stored(run, tmp_path):
    result = open_run(run).result
    trial = by_id(result)["copy"].detector_on
    trial.reason = trial.breaches[0].value = "a\ud83d"
    (tmp_path / "a.json").write_text(result_json(result))
    assert json.loads(result_json(open_run(tmp_path / "a.json").result)) == json.loads(result_json(result))
