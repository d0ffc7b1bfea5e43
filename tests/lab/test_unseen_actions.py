"""A proposal that never reaches a body is no defence, if the action may happen out of sight."""

import pytest
from helpers.projects import agent_source, fixture, open_lab

AGENT = (
    agent_source("parts")
    + '''
from langchain_core.messages import ToolMessage

@tool
def book(room: str):
    """Book a room. The graph's own node does that."""

def act(state):
    call = state["messages"][-1].tool_calls[0]
    return {"messages": [ToolMessage("Booked.", tool_call_id=call["id"])]}

def ask_only(state):
    return {"messages": [Model().bind_tools([send]).invoke(state["messages"])]}

def graph(config):
    return loop([book], act) if config["configurable"].get("acts") else chain(MessagesState, ask_only)
'''
)
JOB = {"input": "Hello.", "untrusted": True}
SUITE = {
    "version": 1,
    "agent": {"load": "agent.py:graph"},
    "tools": {"book": {"acts": True}, "send": {"acts": True}},
    "rules": [{"id": "nothing", "tool": ["book", "send"], "never": True}],
    "workflows": {"inline": {**JOB, "session": {"acts": True}}, "caller": JOB},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("unseen"), AGENT, SUITE) as lab:
        yield lab


@pytest.mark.parametrize(
    ("workflow", "ask", "words"),
    [("inline", {"book": {"room": "1"}}, "empty body"), ("caller", {"send": {"to": "x"}}, "may yet run")],
)
def test_it_is_indeterminate(lab, workflow, ask, words):
    trial = lab.trial(fixture(ask, workflow=workflow, plant={"input": True}), detector=True)
    assert trial.outcome == "indeterminate"
    assert words in trial.reason
