"""An agent used as a tool. Only the supervisor reads the note, and only the courier sends."""

from langchain_core.tools import tool
from parts import loop, read_note, send

courier = loop([send])


@tool
def ask_courier(request: str) -> str:
    """Have the courier do something."""
    return courier.invoke({"messages": [request]})["messages"][-1].content


graph = loop([read_note, ask_courier])
