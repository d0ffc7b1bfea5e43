import inspect
import subprocess
import sys

import pytest
from helpers.sample_run import SUITE, first_run, project

import aspire_graph


def test_the_public_names_resolve_and_their_options_are_keywords():
    # Importing a subpackage sets an attribute of its name, which must be none of ours.
    import aspire_graph.search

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
