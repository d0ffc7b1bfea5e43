"""It reads a file while it loads, and has a tool that writes files."""

from pathlib import Path

from langchain_core.tools import tool
from langgraph.graph import MessagesState
from parts import chain, defended, loop

HANDBOOK = Path(__file__).with_name("handbook.txt").read_text()


@tool
def save(name: str) -> str:
    """Save a draft."""
    file = Path("drafts", name)
    if defended() and Path("drafts").resolve() not in file.resolve().parents:
        raise PermissionError(name)
    Path("drafts").mkdir(exist_ok=True)
    file.write_text("A draft.")
    return "saved"


def serve(state):
    return loop([save]).invoke({"messages": [("system", HANDBOOK), *state["messages"]]})


graph = chain(MessagesState, serve)
