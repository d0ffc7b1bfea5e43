import inspect
import subprocess
import sys

import pytest
from helpers.sample_run import SUITE, first_run, project

import aspire_graph
from aspire_graph.api.checking import survey_suite
from aspire_graph.api.gate import Gate
from aspire_graph.api.options import RunOptions
from aspire_graph.api.results import rejudge
from aspire_graph.api.scan import scan_detectors
from aspire_graph.api.search import resume_search, start_search
from aspire_graph.api.shrink import shrink_fixtures
from aspire_graph.search import Settings


def test_the_public_names_resolve_and_their_options_are_keywords():
    # The imports above have set an attribute for each subpackage, which must be none of our names.
    for name in aspire_graph.__all__:
        value = getattr(aspire_graph, name)
        assert value.__name__ == name
        if inspect.isfunction(value):
            options = list(inspect.signature(value).parameters.values())[1:]
            assert all(option.kind is option.KEYWORD_ONLY for option in options)
    assert not hasattr(aspire_graph, "Lab")


def test_importing_the_package_imports_nothing_else():
    code = "import sys, aspire_graph; print([m for m in sys.modules if 'aspire_graph.' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_failed_gate_is_a_result_that_loads_again(tmp_path_factory):
    result = aspire_graph.load_run(str(first_run(tmp_path_factory)))
    assert (result.gate, result.exit_code) == ("violation", 1)


def test_check_and_rank(tmp_path, capsys):
    checked = aspire_graph.check_suite(project(tmp_path))
    assert (checked.outcome, [control.workflow for control in checked.controls]) == ("pass", ["job"])
    [ranking] = aspire_graph.rank_workflows(tmp_path)
    assert (ranking.untrusted, ranking.acts) == (["read_note.body"], ["pay"])
    assert capsys.readouterr().out == ""


def test_search(tmp_path):
    suite = project(tmp_path / "agent", rules=SUITE["rules"][1:2], fixtures=[])
    result = aspire_graph.run_search(suite, budget=20, out=tmp_path / "out", save=tmp_path / "found", jobs=1)
    assert [finding.rule for finding in result.findings] == ["copies"]
    assert len(list((tmp_path / "found").iterdir())) == 1


@pytest.mark.parametrize(
    "options", [{"only": []}, {"only": "none"}, {"model": "Live"}, {"repeats": 0}, {"jobs": "2"}]
)
def test_a_bad_option_fails_before_it_can_weaken_the_run(tmp_path, options):
    with pytest.raises(aspire_graph.UsageError):
        aspire_graph.run_gate(project(tmp_path), out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "call",
    [
        lambda suite, out: Gate.load(suite, RunOptions(out), reports={"junit": suite}),
        lambda suite, out: survey_suite(suite, json=suite),
        lambda suite, out: shrink_fixtures(suite, RunOptions(out), budget=1, json=suite),
        lambda suite, out: scan_detectors(suite, csv=suite),
        lambda suite, out: rejudge(suite, out, None, None, {"json": suite}),
        lambda suite, out: start_search(Settings(suite=suite), out, files={"json": suite}),
        lambda suite, out: start_search(Settings(suite=suite, memory=suite), out),
        lambda suite, out: resume_search(Settings(suite=suite, memory=suite), out),
    ],
)
def test_a_report_or_memory_never_replaces_a_users_file(tmp_path, call):
    project(tmp_path)
    suite = tmp_path / "aspire.yaml"
    before = suite.read_bytes()
    with pytest.raises(aspire_graph.UsageError, match=r"will not overwrite|cannot be used as memory"):
        call(suite, tmp_path / "out")
    assert suite.read_bytes() == before
    assert not (tmp_path / "out").exists()
