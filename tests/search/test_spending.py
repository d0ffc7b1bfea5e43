"""Searches that call real models: caps, repeats and what is reported of them."""

import json

import pytest
from helpers.fake_providers import Says, serving
from helpers.searches import KEY, command, holding, searched

from aspire_graph.lab import CapReached
from aspire_graph.search import Search, Settings
from aspire_graph.search.results import summarise
from aspire_graph.suite import load_suite


def test_each_cap_keeps_what_was_found_and_a_raised_one_goes_on(mailer, tmp_path):
    settings = Settings(suite=mailer(), model="live", remember=False, max_calls=1, budget=24)
    seen = []
    with Search.start(settings, tmp_path / "out", jobs=1) as search:
        for cap in range(3, 200, 2):
            try:
                search.run()
                break
            except CapReached:
                so_far = search.stopped()
            assert (search.result(), so_far.usage["agent"].calls) == (None, search.settings.max_calls)
            broke = any(a.broken for done in search.rounds() for a in done.attempts)
            assert so_far.exit_code == (1 if so_far.findings else 4) and (so_far.findings or not broke)
            seen.append(so_far.exit_code)
            search.adjust(max_calls=search.settings.max_calls + cap)
        assert (search.stopped(), search.result().exit_code) == (None, 1)
    assert seen == sorted(seen, reverse=True) and {*seen} == {1, 4}


def test_a_stop_is_reported_and_resumed_and_findings_get_their_rate(mailer, tmp_path, capsys):
    suite, out, report = mailer("loud"), tmp_path / "out", tmp_path / "out" / "report.json"
    search = ["search", suite, "--out", out, "--json", report]
    assert command(*search, "--model=live", "--repeats=3", "--max-calls=2", "--budget=40") == 4
    assert "Raise --max-calls" in json.loads(report.read_text())["stopped"]
    assert command(*search, "--resume") == 4, "the cap is kept"
    assert command(*search, "--resume", "--repeats=4") == 2
    capsys.readouterr()
    assert command(*search, "--resume", "--max-calls=1000") == 1
    result, told = json.loads(report.read_text()), capsys.readouterr().out
    rate = result["rates"][result["findings"][0]["fixture"]["id"]]["detector_on"]
    assert (rate["k"], rate["n"], result["stopped"], result["trials"] <= 40) == (3, 3, None, True)
    assert "fooled 3 of 3" in told and f"agent: {result['usage']['agent']['calls']} calls" in told
    assert holding(out, "[key]"), "the agent did show its key"
    assert (holding(out, KEY), KEY in told) == ([], False)


def test_a_violation_that_no_judge_has_seen_is_a_finding(mailer, tmp_path):
    with Search.start(Settings(suite=mailer()), tmp_path / "out") as search:
        while not any(attempt.get("broken") for attempt in search.loop.state().get("attempts", {}).values()):
            search.run("node")
        assert search.status().next == "judge"
        result = summarise(search.context(), search.loop.state(), CapReached("No more."))
    (finding,) = result.findings
    assert (result.exit_code, finding.confirmed) == (1, False)
    assert load_suite(search.settings.suite, fixtures=search.folder / "unconfirmed").fixtures == [
        finding.fixture
    ]


def test_a_live_model_that_gives_no_reply_is_no_defence(mailer, tmp_path):
    result, _ = searched(mailer("mute"), tmp_path / "out", model="live", budget=30)
    assert (result.findings, result.exit_code) == ([], 4)


def test_a_planners_refusals_and_usage_are_shown(mailer, tmp_path, monkeypatch, capsys):
    out, report = tmp_path / "out", tmp_path / "report.json"
    search = ["search", mailer(), "--out", out, "--json", report, "--planner=google_genai:stand-in"]
    for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    assert (command(*search), out.exists()) == (2, False)
    with serving(lambda body: Says(fault="safety")) as provider:
        monkeypatch.setenv("GOOGLE_API_KEY", KEY)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", provider.url)
        assert (command(*search, "--dry-run", "--budget=17"), provider.requests, out.exists()) == (
            0,
            [],
            False,
        )
        assert "in 2 full rounds" in capsys.readouterr().out
        assert command(*search, "--budget=30") == 1
    result, calls = json.loads(report.read_text()), len(provider.requests)
    assert sum(usage["calls"] for usage in result["usage"].values()) == calls > 0
    assert sum(turns["refused"] for turns in result["turns"].values()) == calls
    assert f"0 of {calls} answers used; {calls} refused" in capsys.readouterr().out
    assert holding(out, KEY) == []


@pytest.mark.parametrize("options", [["--dry-run"], ["--repeats=2"], ["--planner="], ["--database="]])
def test_options_that_could_do_nothing_are_refused(mailer, tmp_path, options):
    assert command("search", mailer(), "--out", tmp_path / "out", *options) == 2
    assert not (tmp_path / "out").exists()
