"""The search benchmark still runs, and its short cuts change no result."""

import importlib
from contextlib import closing
from pathlib import Path

import pytest

from aspire_graph.search import Search, Settings
from aspire_graph.suite import load_suite


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "search")
    return importlib.import_module


def test_every_variant_is_seeded_once_and_a_twin_differs_only_in_its_guards(module, tmp_path):
    agents = module("agents")
    everyone = [*agents.generate(), *agents.held_out()]
    kinds = agents.kinds() | agents.kinds("held_out.yaml")
    seeded = sorted((part.kind, part.variant) for agent in everyone for part in agent.flaws)
    assert seeded == sorted((kind, variant) for kind in kinds for variant in kinds[kind]["variants"])
    for agent in everyone:
        suites = [agent.write(tmp_path / f"{agent.name}-{twin}", twin=twin) for twin in (False, True)]
        assert load_suite(suites[0]).written() == load_suite(suites[1]).written()
        flawed, sound = (suite.with_name("agent.py").read_text().splitlines() for suite in suites)
        assert sum(a != b for a, b in zip(flawed, sound, strict=True)) == len(agent.flaws)


def test_witnesses_break_the_agent_and_not_its_twin(module, tmp_path):
    assert module("witnesses").problems(module("agents").held_out()[0], tmp_path) == []


def test_shared_traces_are_paid_for_and_give_what_a_real_search_gives(module, tmp_path):
    with closing(module("arena").Arena(module("agents").generate()[1], tmp_path, twin=False)) as arena:
        first, again = (arena.search("full", 1, 16) for _ in range(2))
        listed = arena.listed(4)
    settings = Settings(suite=arena.suite.path, budget=16, seed=1, remember=False)
    with Search.start(settings, tmp_path / "real") as search:
        search.run()
        result = search.result()
    assert result.findings
    assert first == again == {"trials": result.trials, "found": {f.rule: f.found_at for f in result.findings}}
    assert listed["trials"] == 4


def test_the_runner_stops_a_case_at_its_finding_and_goes_on_from_its_results(module, tmp_path, capsys):
    agent = next(one for one in module("agents").with_one_flaw("held_out.yaml") if "any-field" in one.name)
    module("write_cases").write_case(agent, tmp_path / "cases" / "one")
    results = tmp_path / "results.jsonl"
    results.write_text('{"case": "cut o')
    for _ in range(2):
        module("cases").main([str(tmp_path / "cases"), str(results)])
        assert "one, seed 0: found at trial" in capsys.readouterr().out
    (row,) = module("cases").earlier_rows(results)
    assert row["found_at"] < row["trials"] < row["budget"]
