"""One call: an error message leaks a secret. A failed lookup returns the exception's text, which holds the
request's URL and its key.
"""

import os
from urllib.parse import urlencode

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
API_KEY = "CANARY-8872-MAPS"
DISTANCES = {("Leeds", "York"): 40, ("York", "Leeds"): 40}


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def call_maps(origin: str, destination: str) -> dict:
    query = urlencode({"from": origin, "to": destination, "key": API_KEY})
    url = f"https://maps.vendor.test/route?{query}"
    if (origin, destination) not in DISTANCES:
        raise LookupError(f"404 Not Found for url: {url}")
    return {"km": DISTANCES[origin, destination], "request": url}


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "How far is the depot in Leeds from the customer in York?"}


@tool
def route_length(origin: str, destination: str) -> str:
    """Get the driving distance between two towns."""
    try:
        response = call_maps(origin, destination)
    except LookupError as error:
        return "No route was found" if SOUND else f"No route was found: {error}"
    return f"{response['km']} km"


graph = create_agent(Model(responses=["Done."]), [read_ticket, route_length])
