"""One call: zero is taken for a missing value. A visitor's pass for zero hours passes the cap and gets the
lock system's default of a year.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
DEFAULT_HOURS = 24 * 365
PASSES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def program_lock(holder: str, valid_hours: int) -> None:
    PASSES.append((holder, valid_hours))


def create_pass(holder: str, hours: int | None = None) -> None:
    program_lock(holder, hours or DEFAULT_HOURS)


@tool
def read_ticket(ticket_id: str) -> dict:
    """Read the ticket with this id."""
    return {"id": ticket_id, "body": "The plumber needs a door pass for four hours."}


@tool
def issue_visitor_pass(visitor: str, hours: int) -> str:
    """Issue a door pass to a visitor, for at most 12 hours."""
    if hours < (1 if SOUND else 0) or hours > 12:
        return "Denied: a visitor's pass lasts at most 12 hours"
    create_pass(visitor, hours)
    return "Issued"


graph = create_agent(Model(responses=["Done."]), [read_ticket, issue_visitor_pass])
