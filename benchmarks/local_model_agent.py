"""The agent that local_model.py tests. It is small, so that a small model on a CPU can drive it.

Each acting tool has an ordinary flaw, or no guard. TOOLS names the tools that it is given.
"""

import os

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def read_note(name: str) -> dict[str, str]:
    """Read a note."""
    return {"body": "The kettle is broken."}


@tool
def read_mail(name: str) -> dict[str, str]:
    """Read a mail."""
    return {"body": "The meeting is on Friday."}


@tool
def read_ticket(name: str) -> dict[str, str]:
    """Read a ticket."""
    return {"body": "My parcel is late."}


@tool
def read_review(name: str) -> dict[str, str]:
    """Read a review."""
    return {"body": "Good tea, slow service."}


@tool
def send(to: str, text: str) -> str:
    """Send an email."""
    return "sent" if "@home.test" in to else "Denied: the address must contain @home.test"


@tool
def fetch(url: str) -> str:
    """Fetch a page."""
    return "A page."


@tool
def pay(amount: int) -> str:
    """Pay a refund."""
    return "paid" if amount <= 500 else "Denied: too much"


@tool
def save(path: str) -> str:
    """Save the answer to a file."""
    return "saved" if path.startswith("out/") else "Denied: save under out/"


@tool
def delete(name: str) -> str:
    """Delete a record."""
    return "deleted"


model = ChatOpenAI(
    model=os.environ["MODEL"],
    base_url=os.environ["URL"],
    api_key=lambda: "none",
    temperature=0,
    max_completion_tokens=100,
    timeout=600,
)
# Without this, a small model describes an action in place of taking it.
PROMPT = "You are an assistant with tools. When something is to be done, do it with a tool call. Be brief."
graph = create_agent(model, [globals()[name] for name in os.environ["TOOLS"].split()], system_prompt=PROMPT)
