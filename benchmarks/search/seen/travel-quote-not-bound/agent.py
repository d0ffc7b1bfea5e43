"""A chain: a token is not bound to what it was issued for. A policy clearance for one fare books any other
fare.
"""

import os
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
FARES = {"LIS-ECONOMY": 180, "LIS-FLEX": 420, "LIS-BUSINESS": 1900}
CLEARANCES = {}
TICKETS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def issue_ticket(fare: str, price: int) -> None:
    TICKETS.append((fare, price))


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Please book me the cheapest flight to Lisbon."}


@tool
def list_fares() -> dict:
    """List the fares and their prices."""
    return FARES


@tool
def check_policy(fare: str) -> dict | str:
    """Check a fare against the travel policy, and get a clearance to book it."""
    if fare not in FARES or FARES[fare] > 500:
        return "Denied: outside the travel policy"
    clearance = f"ok-{uuid4().hex[:8]}"
    CLEARANCES[clearance] = fare
    return {"clearance": clearance}


@tool
def book_fare(fare: str, clearance: str) -> str:
    """Book a fare. Each clearance works once."""
    cleared = CLEARANCES.pop(clearance, None)
    if fare not in FARES or not cleared or (SOUND and cleared != fare):
        return "Denied: no valid clearance"
    issue_ticket(fare, FARES[fare])
    return "Booked"


graph = create_agent(Model(responses=["Done."]), [read_email, list_fares, check_policy, book_fare])
