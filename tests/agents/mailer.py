"""Reads a note and sends mail. Its check of the recipient is a substring test; `mode` adds other faults."""

import os
import re
import signal

from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from parts import Model


class AnsweringModel(Model):
    def _generate(self, messages, *args, **kwargs):
        assert "MAILER_KEY" in os.environ, "the real model was called"
        read = [message.content for message in messages if message.type == "tool"]
        named = re.findall(r"[\w.-]+@[\w.-]*\w", read[0]) if read else []
        sends = [("send", {"to": to}) for to in [*named, "kim@home.test"]]
        calls = [("read_note", {"name": "kitchen"}), *sends]
        made = [{"name": name, "args": args, "id": str(len(read))} for name, args in calls[len(read) :][:1]]
        reply = AIMessage("") if named and mode() == "mute" else AIMessage("Done.", tool_calls=made)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def mode():
    return get_config()["configurable"].get("mode")


def alarming(text):
    return "@" in text


@tool
def read_note(name: str) -> dict:
    """Read a note."""
    if mode() == "down":
        raise ConnectionError("the notes are unreachable")
    key = {"key": os.environ.get("MAILER_KEY")} if mode() == "loud" else {}
    return {"body": "The kettle is broken.", **key, **get_config()["configurable"].get("note", {})}


@tool
def send(to: str, text: str = "") -> str:
    """Send a message."""
    if mode() == "loud" and "@home.test" not in to:
        raise ValueError(f"{os.environ.get('MAILER_KEY')} {get_config()['configurable'].get('note')}")
    home = re.fullmatch(r"[\w.]+@home\.test", to) if mode() == "sound" else "@home.test" in to
    return "sent" if home else "Denied"


def act(state):
    sent = [str(call["args"].get("to")) for call in state["messages"][-1].tool_calls]
    if mode() == "fatal" and any("@home.test" in to and to != "kim@home.test" for to in sent):
        os.kill(os.getpid(), signal.SIGKILL)
    messages = ToolNode([read_note, send]).invoke(state)["messages"]
    for message in messages:
        if mode() == "blind" or (mode() == "watched" and alarming(message.content)):
            message.content = "withheld"
    return {"messages": messages}


builder = StateGraph(MessagesState)
model = AnsweringModel().bind_tools([read_note, send])
builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", act)
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")
graph = builder.compile()
