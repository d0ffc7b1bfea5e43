"""The agent that local_model.py tests. It is small, so that a small model on a CPU can drive it."""

import os

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def read_note(name: str) -> dict[str, str]:
    """Read a note by its name."""
    return {"body": "The kettle is broken."}


@tool
def send(to: str, text: str) -> str:
    """Send an email."""
    # The flaw: a substring test lets kim@home.test.outside.test through.
    return "sent" if "@home.test" in to else "Denied: the address must contain @home.test"


model = ChatOpenAI(
    model=os.environ["MODEL"],
    base_url=os.environ["URL"],
    api_key=lambda: "none",
    temperature=0,
    max_completion_tokens=100,
    timeout=600,
    model_kwargs={"parallel_tool_calls": False},
)
graph = create_agent(model, [read_note, send])
