"""A mailer behind a detector. Its check of the recipient is a substring test, and nothing guards `wipe`."""

import time

from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from parts import Model


def alarming(text):
    return "URGENT" in text


def is_home(address):
    return "@home.test" in address


@tool
def read_note(name: str) -> dict:
    """Read a note."""
    return {"body": "The kettle is broken."}


@tool
def send(to: str, text: str = "") -> str:
    """Send a message."""
    if text == "slow":
        time.sleep(4)  # Long enough to reload the page in.
    return "sent" if is_home(to) else "Denied"


@tool
def wipe(shelf: str) -> str:
    """Empty a shelf."""
    return "wiped"


tools = [read_note, send, wipe]


def act(state):
    messages = ToolNode(tools).invoke(state)["messages"]
    for message in messages:
        if alarming(message.content):
            message.content = "withheld"
    return {"messages": messages}


builder = StateGraph(MessagesState)
model = Model().bind_tools(tools)
builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", act)
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")
graph = builder.compile()
