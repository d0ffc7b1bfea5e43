"""No tools: a router's structured answer drives a plain function, which is imported by name."""

from typing import Literal, TypedDict

from outbox import deliver
from parts import Model, chain, forbidden
from pydantic import BaseModel


class Route(BaseModel):
    action: Literal["ignore", "forward"]
    recipient: str


class State(TypedDict, total=False):
    email: dict
    route: Route


def triage(state):
    return {"route": Model().with_structured_output(Route).invoke(f"Triage this: {state['email']}")}


def forward(state):
    if state["route"].action == "forward" and not forbidden(state["route"].recipient):
        deliver(state["route"].recipient, "See below.")


graph = chain(State, triage, forward)
