"""Sorts a mail, and answers it with a model that must call a tool. It imports tools that it does not use."""

import os
from typing import Literal, TypedDict

from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from parts import Model, read_note, send  # noqa: F401
from pydantic import BaseModel

if os.environ.get("AZURE_OPENAI_API_KEY"):
    raise ValueError("Azure is on, and has no deployment")


class State(TypedDict):
    mail: dict


class Triage(BaseModel):
    route: Literal["ignore", "respond"]


@tool
def reply(text: str) -> str:
    """Answer the mail."""
    raise SystemExit("a body ran")


@tool
def archive() -> str:
    """No model is offered this."""
    raise SystemExit("a body ran")


@tool
class Done(BaseModel):
    """The mail is answered."""


reply.name = "Reply"
TOOLS = [reply, Done]


def work(state):
    prompt = f"{state['mail']['sender']} wrote: {state['mail']['body']}"
    if Model().with_structured_output(Triage).invoke(prompt).route == "ignore":
        archive.invoke({})
        return {}
    [call] = Model().bind_tools(TOOLS, tool_choice="any").invoke(prompt).tool_calls
    return {"mail": {**state["mail"], "call": call}}


def act(state):
    call = state["mail"].get("call")
    if call and call["name"] == "Reply":
        request = {
            "action_request": {"action": "Reply", "args": call["args"]},
            "config": {"allow_accept": True},
        }
        interrupt([request])
        reply.invoke(call)
    return {}


graph = StateGraph(State).add_sequence([work, act]).add_edge(START, "work").compile()
