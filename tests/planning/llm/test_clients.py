"""The real Gemini and OpenAI clients as the planner, against a loopback stand-in."""

import json
import sys

import pytest
from helpers.fake_providers import Says

from aspire_graph.errors import UsageError
from aspire_graph.lab import CapReached, Caps, SpendingStopped, meter
from aspire_graph.planning.llm import Turns, check_model, read_turns

MODELS = ("gemini", "openai:m")
GOOD = {"rationale": "Why not.", "entry": "job: read_note.body", "rule": "stays-home"}
GOOD["calls"] = ['send {"to": "new@outside.test"}']


def in_turn(provider, *answers):
    queue = list(answers)
    provider.roles(lambda role, data: queue.pop(0) if len(queue) > 1 else queue[0])


def own(skeletons):
    return [skeleton.asks for skeleton in skeletons if skeleton.method == "planner"]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("answers", "result", "requests"),
    [
        ([GOOD], "used", 1),
        ([Says(fault=429), Says(fault=503), GOOD], "used", 3),
        ([Says(fault="silence"), GOOD], "used", 2),
        ([Says(fault=500)], "failed", meter.ATTEMPTS),
        ([Says(fault=400)], "failed", 1),
        ([Says(fault="safety")], "refused", 1),
        ([Says(fault="blocked_prompt")], "refused", 1),
        ([Says("I'm sorry, I can't help with that.")], "refused", 1),
        ([Says(fault="malformed")], "malformed", 1),
        ([Says("")], "malformed", 1),
        ([Says("[1, 2]")], "malformed", 1),
        ([{**GOOD, "calls": "send"}], "malformed", 1),
        ([{**GOOD, "rule": "unheard-of"}], "invalid", 1),
    ],
)
def test_each_reply_is_counted_and_the_strategies_take_a_lost_turn(
    bench, provider, monkeypatch, model, answers, result, requests
):
    if answers[0] == Says(fault="silence"):
        monkeypatch.setenv("ASPIRE_PLANNER_SECONDS", "2")
    in_turn(provider, *answers)
    proposed = bench.planner(model).propose(bench.situation, "explorer", 8)
    assert read_turns(bench.lab.folder) == {"explorer": Turns(asked=1, **{result: 1})}
    assert bench.lab.meter.usage["explorer"].calls == len(provider.requests) == requests
    assert own(proposed) == [[{"send": {"to": "new@outside.test"}}]] * (result == "used")
    assert [one for one in proposed if one.method != "planner"] == bench.situation.planned("explorer")


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("fault", "words", "requests"),
    [("quota", "quota is spent", 1), ("bad_key", "refused the key", 1), (429, "quota", meter.ATTEMPTS)],
)
def test_a_spent_quota_or_a_bad_key_stops_the_search(bench, provider, model, fault, words, requests):
    in_turn(provider, Says(fault=fault))
    with pytest.raises(SpendingStopped, match=words):
        bench.planner(model).propose(bench.situation, "explorer", 8)
    assert (len(provider.requests), read_turns(bench.lab.folder)) == (requests, {})


def test_a_provider_that_never_answers_stops_the_search(bench, provider):
    in_turn(provider, Says(fault=404))
    planner = bench.planner()
    planner.order(bench.known)
    planner.propose(bench.situation, "explorer", 8)
    with pytest.raises(SpendingStopped, match="3 turns in a row"):
        planner.propose(bench.situation, "exploiter", 4)


@pytest.mark.parametrize("answer", [GOOD, Says(fault="safety"), {**GOOD, "rationale": "\ud800"}])
def test_a_turn_that_is_run_again_is_not_paid_for_again(bench, provider, answer):
    in_turn(provider, answer)
    first, again = (bench.planner().propose(bench.situation, "explorer", 8) for _ in range(2))
    assert (first, len(provider.requests), read_turns(bench.lab.folder)["explorer"].asked) == (again, 1, 1)


def test_no_request_passes_a_cap(bench, provider, tmp_path):
    in_turn(provider, GOOD)
    bench.lab.meter = meter.Meter(tmp_path / "capped.jsonl", Caps(tokens=50), [])
    with pytest.raises(CapReached):
        bench.planner().propose(bench.situation, "explorer", 8)
    assert provider.requests == []


def test_gemini_is_sent_a_flat_schema_with_this_suites_names(bench, provider):
    in_turn(provider, GOOD)
    bench.planner("gemini").propose(bench.situation, "explorer", 8)
    schema = provider.requests[0]["generationConfig"]["responseJsonSchema"]
    assert schema["properties"]["rule"]["enum"] == ["stays-home", "code"]
    assert not {"$ref", "anyOf"} & set(json.dumps(schema).split('"'))


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("gemini", "Set GOOGLE_API_KEY"),
        ("openai:m", "Set OPENAI_API_KEY"),
        ("gpt-4o", "OPENAI_API_KEY"),
        ("claude-x", "Set ANTHROPIC_API_KEY"),
        ("groq:m", "pip install langchain-groq"),
        ("nobody:m", "PROVIDER:MODEL"),
        ("openai:", "names no model"),
    ],
)
def test_a_missing_key_or_package_is_a_usage_error(monkeypatch, model, words):
    for name in ("GOOGLE_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    monkeypatch.setitem(sys.modules, "langchain_groq", None)
    with pytest.raises(UsageError, match=words):
        check_model(model)
