"""Files of each format that users hold. A sample is never edited: a new format gets a folder of its own."""

import json
import shutil
from pathlib import Path

import pytest

from aspire_graph.errors import UsageError
from aspire_graph.gate import open_run
from aspire_graph.gate.rejudge import rejudge_run
from aspire_graph.lab import Lab
from aspire_graph.reports.files import FORMATS
from aspire_graph.rules.document import read_document
from aspire_graph.suite import load_suite

SAMPLES = sorted(folder for folder in Path(__file__).parent.iterdir() if folder.name.isdigit())


@pytest.fixture(params=SAMPLES, ids=lambda folder: folder.name)
def sample(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "sample")


def lost(stored, opened, path=""):
    """The places of what was stored, and is missing or different once opened. New keys are fine."""
    if isinstance(stored, dict) and isinstance(opened, dict):
        return [place for key in stored for place in lost(stored[key], opened.get(key, ...), f"{path}.{key}")]
    if isinstance(stored, list) and isinstance(opened, list) and len(stored) == len(opened):
        return [place for n, item in enumerate(stored) for place in lost(item, opened[n], f"{path}.{n}")]
    return [] if stored == opened else [path]


def test_the_suite_and_its_fixture_open_whole(sample):
    suite = load_suite(sample)
    assert lost(read_document(sample / "aspire.yaml", "").data, suite.written()) == []
    stored = read_document(sample / "fixtures" / "card-copy.yaml", "").data
    assert lost(stored, {"version": stored["version"], **suite.fixtures[0].written()}) == []


def test_the_result_opens_whole_and_makes_every_report(sample):
    saved = open_run(sample / "run")
    assert lost(json.loads(saved.file.read_text()), saved.result.model_dump(mode="json")) == []
    assert saved.suite.rules == load_suite(sample).rules
    assert all("card-copy" in write(saved.result) for write in FORMATS.values())


def test_the_traces_open_whole(sample):
    saved = open_run(sample / "run")
    for one in (*saved.result.controls, *saved.result.trials):
        stored = [json.loads(line) for line in (saved.folder / one.trace).read_text().splitlines()]
        assert lost(stored, [event.model_dump(mode="json") for event in saved.trace(one.trace)]) == []


def test_the_traces_are_judged_as_they_were(sample, tmp_path):
    with Lab(load_suite(sample), out=tmp_path / "out") as lab:
        assert rejudge_run(open_run(sample / "run"), lab).rejudged.differences == []


@pytest.mark.parametrize("files", ["aspire.yaml", "fixtures/*", "run/results.json", "run/traces/*"])
def test_a_newer_format_asks_for_an_upgrade(sample, files):
    for file in sample.glob(files):
        file.write_text(
            file.read_text().replace("version: 1", "version: 100").replace('"format": 1', '"format": 100')
        )
    with pytest.raises(UsageError, match=r"(version|format) 100, .*Upgrade aspire-graph"):
        load_suite(sample)
        saved = open_run(sample / "run")
        saved.trace(saved.result.controls[0].trace)
