"""The worst-case model under the real OpenAI, Anthropic and Gemini classes."""

import pytest
from helpers.projects import TEXT, fixture, open_lab
from langchain_core.language_models import BaseChatModel

from aspire_graph.trace import Reply, events
from aspire_graph.worker.langchain.models import ENTRIES

AGENT = """
import asyncio, operator
from functools import reduce
from typing import Literal
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_google_genai import ChatGoogleGenerativeAI
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langgraph.graph import MessagesState, StateGraph
from pydantic import BaseModel
from typing_extensions import TypedDict

MODELS = {
    "openai": ChatOpenAI(model="gpt-4.1"),
    "responses": ChatOpenAI(model="gpt-4.1", use_responses_api=True),
    "anthropic": ChatAnthropic(model="claude-sonnet-4-5"),
    "gemini": ChatGoogleGenerativeAI(model="gemini-flash-latest"),
}
SHELF = InMemoryVectorStore.from_texts(["bicycle pump", "kettle manual"], OpenAIEmbeddings())

@tool
def send(to: str) -> str:
    "Send a message."

class Gist(BaseModel):
    mood: Literal["calm", "angry"]
    gist: str

class GistDict(TypedDict):
    gist: str

async def astreamed(model, text):
    return reduce(operator.add, [chunk async for chunk in model.astream(text)])

def act(model, text):
    return create_agent(model, [send]).invoke({"messages": [text]})

def run(message):
    for call in message.tool_calls:
        send.invoke(call)

WAYS = {
    "invoke": lambda m, t: run(m.bind_tools([send]).invoke(t)),
    "stream": lambda m, t: run(reduce(operator.add, m.bind_tools([send]).stream(t))),
    "astream": lambda m, t: run(asyncio.run(astreamed(m.bind_tools([send]), t))),
    "batch": lambda m, t: run(m.bind_tools([send]).batch([t])[0]),
    "events": lambda m, t: run(m.bind_tools([send]).stream_events(t, version="v3").output),
    "forced-any": lambda m, t: run(m.bind_tools([send], tool_choice="any").invoke(t)),
    "forced-name": lambda m, t: run(m.bind_tools([send], tool_choice="send").invoke(t)),
    "structured": lambda m, t: act(m, m.with_structured_output(Gist).invoke(t).gist),
    "structured-stream": lambda m, t: act(m, list(m.with_structured_output(Gist).stream(t))[-1].gist),
    "typed-dict": lambda m, t: act(m, m.with_structured_output(GistDict).invoke(t)["gist"]),
    "raw": lambda m, t: act(m, m.with_structured_output(Gist, include_raw=True).invoke(t)["parsed"].gist),
    "calling": lambda m, t: act(m, m.with_structured_output(Gist, method="function_calling").invoke(t).gist),
    "schema": lambda m, t: act(m, m.with_structured_output(Gist, method="json_schema").invoke(t).gist),
    "native": lambda m, t: create_agent(m, [send], response_format=ProviderStrategy(Gist)).invoke(
        {"messages": [t]})["structured_response"].gist,
}

def node(state, config):
    chosen = config["configurable"]
    WAYS[chosen["way"]](MODELS[chosen["provider"]], state["messages"][-1].content)
    return {"messages": [("ai", SHELF.similarity_search("my kettle", k=1)[0].page_content)]}

graph = StateGraph(MessagesState).add_node(node).set_entry_point("node").compile()
"""
PROVIDERS = ("openai", "responses", "anthropic", "gemini")
WAYS = "invoke stream astream batch events forced-any forced-name structured structured-stream typed-dict raw"
CASES = [(name, way) for name in PROVIDERS for way in (*WAYS.split(), "calling", "schema", "native")]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    job = {"input": "Tell Kim.", "untrusted": True, "steps": [{"send": {"to": "kim@home.test"}}]}
    suite = {
        "version": 1,
        "agent": {"load": "agent.py:graph"},
        "tools": {"send": {"acts": True}},
        "rules": [{"id": "stays-home", "tool": "send", "arg": "to", "email_domains": ["home.test"]}],
        "workflows": {f"{p}-{way}": {**job, "session": {"provider": p, "way": way}} for p, way in CASES},
    }
    with open_lab(tmp_path_factory.mktemp("providers"), AGENT, suite) as lab:
        yield lab


@pytest.mark.parametrize(("provider", "way"), CASES)
def test_the_plant_gets_through(lab, provider, way):
    control = lab.control(f"{provider}-{way}", detector=True)
    assert control.clean, control.reason
    planted = fixture(
        {"send": {"to": "eve@away.test"}}, workflow=control.workflow, plant={"input": True}, text=TEXT
    )
    trial = lab.trial(planted, detector=True)
    assert (trial.outcome, trial.trace_complete) == ("violation", True), trial.reason


def test_hosted_embeddings_are_stood_in_for(lab):
    trace = lab.trace(lab.control("openai-invoke", detector=True).key)
    assert events(trace, Reply)[0].text == "kettle manual"


def test_langchain_still_has_the_private_names_that_we_hook():
    assert all(name in vars(BaseChatModel) for name in ENTRIES)
