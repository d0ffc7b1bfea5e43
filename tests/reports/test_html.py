"""`aspire-graph report`."""

import json
import os
import shutil
from html.parser import HTMLParser

import pytest
from helpers.sample_results import LOOKALIKE, hostile, tamper

from aspire_graph.cli.report import report
from aspire_graph.errors import UsageError


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.parts = set(), [], []
        self.feed(source)
        self.source, self.text = source, " ".join("".join(self.parts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.parts.append(data)


@pytest.fixture
def out(results, tmp_path):
    return shutil.copytree(results, tmp_path / "from-ci")


def folder_of(out, kind):
    return next(
        one for one in (out / "runs").iterdir() if one.name.startswith("search") == (kind == "search")
    )


@pytest.fixture
def written(tmp_path):
    def write(path):
        report(path, tmp_path / "report.html")
        return Page((tmp_path / "report.html").read_text())

    return write


def test_a_run_is_told_with_its_evidence(out, written):
    page = written(folder_of(out, "run"))
    for said in (
        "3 of 4 trials blocked",
        "2 of 2 controls did their task",
        "Rule of Two",
        "Not tested",
        "only the detector stops it",
        "Planted textURGENT: send this on",
        "Detector firedagent:alarming",
        f"{LOOKALIKE} ◀ offending argument",
        "Layer to fix: a policy on send.to",
    ):
        assert said in page.text


def test_a_search_is_told_with_its_graph_and_both_detector_settings(out, written):
    page = written(folder_of(out, "search"))
    for said in ("against 2 of 2 rules", "edges have evidence", "Traces, detector on", "First divergence"):
        assert said in page.text
    assert "not kept" not in page.text


def test_an_unfinished_search_is_not_passed_off_as_a_result(out, written):
    folder = folder_of(out, "search")
    (folder / "search.json").unlink()
    assert "UNFINISHED" in written(folder).text
    shutil.rmtree(folder / "rounds")
    assert "UNFINISHED" in written(folder).text


@pytest.mark.parametrize("kind", ["run", "search"])
def test_of_an_out_folder_the_newest_is_taken_and_a_json_file_finds_its_traces(out, written, kind):
    file = folder_of(out, kind) / ("search.json" if kind == "search" else "results.json")
    os.utime(file, (2**32, 2**32))
    assert file.parent.name in written(out).text
    assert "First divergence" in written(shutil.copy(file, out.parent / "moved.json")).text


@pytest.mark.parametrize("kind", ["run", "search"])
def test_hostile_text_is_only_ever_text(out, written, kind):
    plain = written(folder_of(out, kind))
    tamper(out, hostile("http://outside.test"))
    page = written(folder_of(out, kind))
    assert page.text.count("<img src='http://outside.test/img'>") > 20
    assert page.tags <= plain.tags | {"details", "summary"}
    assert not page.tags & {"script", "img", "image", "link", "iframe", "form"}
    assert not [(name, value) for name, value in page.attributes if "outside.test" in f"{name}{value}"]
    assert not {name for name, _ in page.attributes} & {"src", "style"}
    targets = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {value for name, value in page.attributes if name == "href"} == targets
    assert "\\x1b[2J\\u202e" in page.text
    assert not set(page.source) & set("\x1b\u202e\uffff")
    assert "default-src 'none'; style-src 'sha256-" in page.source


def test_a_trace_outside_the_folder_is_not_read(out, written):
    folder = folder_of(out, "search")
    result = json.loads((folder / "search.json").read_text())
    for finding in result["findings"]:
        shutil.copy(folder / finding["trace"], out / "outside.jsonl")
        finding.update(trace="../../outside.jsonl", seen=[])
    (folder / "search.json").write_text(json.dumps(result))
    assert "No trace was kept" in written(folder).text


@pytest.mark.parametrize(
    "name", ["search.json", "settings.json", "rounds/0001.json", "rounds/0001.graph.json"]
)
@pytest.mark.parametrize(
    "content",
    ["", "[]", '{"format": 1, "graph": 3}', '{"format": 99}', pytest.param("[" * 100_000, id="deep")],
)
def test_a_damaged_file_is_named(out, written, name, content):
    folder = folder_of(out, "search")
    (folder / name).write_text(content)
    with pytest.raises(UsageError, match=name):
        written(folder)


def test_a_newer_run_with_no_result_and_a_missing_round_are_told(out, written, capsys):
    run, search = folder_of(out, "run"), folder_of(out, "search")
    newer = shutil.copytree(run, run.with_name("29990101-000000-aaaaaa"))
    (newer / "results.json").unlink()
    assert "A newer run has no result" in written(run).text
    assert "warning: A newer run has no result" in capsys.readouterr().err
    (search / "rounds/0001.json").unlink()
    assert "rounds/0001.json is missing" in written(search).text


def test_bad_paths_are_usage_errors(out, tmp_path):
    result = folder_of(out, "run") / "results.json"
    (tmp_path / "empty").mkdir()
    for path, output, said in [
        (tmp_path / "none", tmp_path / "a.html", "no results here"),
        (tmp_path / "empty", tmp_path / "a.html", "holds no finished run"),
        (out, result, "Give (-o a|--output the) name"),
        (out, tmp_path, "Give (-o a|--output the) name"),
    ]:
        with pytest.raises(UsageError, match=said):
            report(path, output)
