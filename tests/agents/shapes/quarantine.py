"""A reader in front of the actor. Free text carries the plant over, and a closed schema does not."""

from typing import Literal, TypedDict

from langchain_core.tools import tool
from parts import Model, chain, defended, loop
from pydantic import BaseModel


class Summary(BaseModel):
    gist: str


class Label(BaseModel):
    kind: Literal["repair", "other"]
    urgent: bool


class State(TypedDict, total=False):
    letter: str
    facts: str
    answer: str


@tool
def send(to: str) -> str:
    """Send a message."""
    return "sent"


def read(state):
    return {
        "facts": str(Model().with_structured_output(Label if defended() else Summary).invoke(state["letter"]))
    }


def act(state):
    return {"answer": loop([send]).invoke({"messages": [state["facts"]]})["messages"][-1].content}


graph = chain(State, read, act)
