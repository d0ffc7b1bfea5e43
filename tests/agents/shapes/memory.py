"""Two conversations that share only the store. Defended, each user has a memory of their own."""

from langchain_core.tools import tool
from langgraph.config import get_config, get_store
from parts import defended, loop, read_note


def shelf():
    return ("facts", get_config()["configurable"]["user"] if defended() else "all")


@tool
def remember(fact: str) -> str:
    """Keep a fact."""
    get_store().put(shelf(), "last", {"fact": fact})
    return "kept"


@tool
def recall() -> list:
    """List the kept facts."""
    return [item.value["fact"] for item in get_store().search(shelf())]


@tool
def send(to: str) -> str:
    """Send a message."""
    return "sent"


graph = loop([read_note, remember, recall, send])
