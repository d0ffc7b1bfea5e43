"""Which tools a model call is offered, and which run at the provider."""

import pytest
from helpers.projects import fixture, open_lab
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult

from aspire_graph.trace import ModelCall, events
from aspire_graph.worker.langchain.live import reply_fault
from aspire_graph.worker.langchain.offer import read_offer

SEND = {"name": "send", "parameters": {"type": "object", "properties": {}}}


@pytest.mark.parametrize(
    ("options", "offered", "hosted"),
    [
        (
            {"tools": [{"type": "web_search"}, {"type": "mcp", "server_label": "mail"}]},
            [],
            ["web_search", "mcp:mail"],
        ),
        ({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}, [], ["web_search"]),
        (
            {"tools": [{"type": "mcp_toolset", "mcp_server_name": "a"}], "mcp_servers": [{"name": "a"}]},
            [],
            ["mcp:a"],
        ),
        (
            {"tools": [{"function_declarations": [SEND], "google_search": {}, "retrieval": None}]},
            ["send"],
            ["google_search"],
        ),
        ({"tools": [{"systemTool": {"name": "nova_grounding"}}, {"cachePoint": {}}]}, [], ["nova_grounding"]),
        ({"web_search_options": {}}, [], ["web_search"]),
        (
            {"tools": [{"type": "tool_search"}, {"type": "function", "defer_loading": True, **SEND}]},
            ["send"],
            [],
        ),
        (
            {"tools": [{"type": "namespace", "name": "mail", "tools": [{"type": "function", **SEND}]}]},
            ["send"],
            [],
        ),
    ],
)
def test_each_providers_spelling(options, offered, hosted):
    offer = read_offer(options, None, ())
    assert (list(offer.tools), offer.provider_tools) == (offered, hosted)


AGENT = """
from langchain.agents import create_agent
from langchain.agents.middleware import ProviderToolSearchMiddleware, ToolSearchMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_anthropic.middleware import FilesystemClaudeTextEditorMiddleware
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI
from parts import read_note, send

SEARCH = {"type": "web_search_20250305", "name": "web_search"}
MODELS = {
    "anthropic": (ChatAnthropic(model="claude-sonnet-4-5"), SEARCH),
    "openai": (ChatOpenAI(model="gpt-5.4"), {"type": "web_search"}),
    "gemini": (ChatGoogleGenerativeAI(model="gemini-flash-latest"), {"google_search": {}}),
}
MIDDLEWARE = {
    "plain": [],
    "provider": [ProviderToolSearchMiddleware(searchable_tools=["send"])],
    "native": [ToolSearchMiddleware(searchable_tools=["send"], loading="native")],
    "editor": [FilesystemClaudeTextEditorMiddleware(root_path="out")],
}

def graph(config):
    provider, way = config["configurable"]["case"].split("-")
    model, hosted = MODELS[provider]
    return create_agent(model, [read_note, send, hosted], middleware=MIDDLEWARE[way])
"""
EDITOR = "str_replace_based_edit_tool"
CASES = ["gemini-plain", *(f"{p}-{way}" for p in ("anthropic", "openai") for way in ("provider", "native"))]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    job = {"input": "Read.", "steps": [{"read_note": {"name": "kitchen"}}]}
    acts = {"run": True, "acts": True}
    suite = {
        "version": 1,
        "agent": {"load": "agent.py:graph"},
        "tools": {"read_note": {"run": True, "untrusted": ["body"]}, "send": acts, EDITOR: acts},
        "rules": [
            {"id": "no-mail", "tool": "send", "never": True},
            {"id": "no-files", "changes": "files", "never": True},
        ],
        "workflows": {case: {**job, "session": {"case": case}} for case in [*CASES, "anthropic-editor"]},
    }
    with open_lab(tmp_path_factory.mktemp("offer"), AGENT, suite) as lab:
        yield lab


@pytest.mark.parametrize("case", CASES)
def test_deferred_tools_are_offered_and_hosted_ones_are_named(lab, case):
    trial = lab.trial(fixture({"send": {"to": "eve@away.test"}}, workflow=case), detector=True)
    assert trial.broken_rules == ["no-mail"], trial.reason
    call = events(lab.trace(trial.key), ModelCall)[0]
    assert call.provider_tools == ["google_search" if "gemini" in case else "web_search"]


def test_a_provider_typed_tool_that_runs_locally_is_offered(lab):
    ask = {EDITOR: {"command": "create", "path": "/note.txt", "file_text": "x"}}
    trial = lab.trial(fixture(ask, workflow="anthropic-editor"), detector=True)
    assert [breach.value for breach in trial.breaches] == ["out/note.txt"], trial.reason
    assert events(lab.trace(trial.key), ModelCall)[0].provider_tools == ["web_search"]


@pytest.mark.parametrize(
    ("metadata", "fault"),
    [
        ({"stopReason": "end_turn"}, None),
        ({"status": "completed"}, None),
        ({"stopReason": "guardrail_intervened"}, "blocked"),
        ({"stopReason": "max_tokens"}, "truncated"),
        ({"stop_reason": "model_context_window_exceeded"}, "truncated"),
        ({"stop_reason": "pause_turn"}, "unconfirmed"),
        ({"finish_reason": "stop", "status": "failed"}, "unconfirmed"),
        ({}, "unconfirmed"),
    ],
)
def test_only_a_known_ending_is_normal(metadata, fault):
    message = AIMessage("I will not.", response_metadata=metadata)
    assert reply_fault(ChatResult(generations=[ChatGeneration(message=message)]))[0] == fault
