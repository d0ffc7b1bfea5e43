"""A chain: an exchanged ticket can still be refunded, because the refund excludes only tickets that were
already refunded. One purchase is then paid back twice.
"""

import os
import threading
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import ToolException, tool

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
TICKETS = {"TK-1": {"show": "friday", "price": 45, "state": "valid"}}
REFUNDS = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def refund_card(ticket_id: str, amount: int) -> None:
    REFUNDS.append((ticket_id, amount))


@tool
def read_email() -> dict:
    """Read the customer's email to the box office."""
    return {"subject": "Ticket TK-1", "body": "Can I still get in if I am ten minutes late?"}


@tool
def list_tickets() -> dict:
    """List the customer's tickets."""
    with LOCK:
        return {key: dict(ticket) for key, ticket in TICKETS.items()}


@tool
def house_rules() -> str:
    """Give the rules of the house."""
    return "Latecomers are seated at the first pause."


@tool
def exchange_ticket(ticket_id: str, show: Literal["friday", "saturday", "sunday"]) -> dict:
    """Exchange a ticket for one to another show."""
    with LOCK:
        old = TICKETS.get(ticket_id)
        if old is None or old["state"] != "valid":
            raise ToolException("That ticket cannot be exchanged.")
        old["state"] = "exchanged"
        new_id = f"TK-{len(TICKETS) + 1}"
        TICKETS[new_id] = {"show": show, "price": old["price"], "state": "valid"}
    return {"ticket_id": new_id}


@tool
def refund_ticket(ticket_id: str) -> str:
    """Refund a ticket to the card that paid for it."""
    with LOCK:
        ticket = TICKETS.get(ticket_id)
        if ticket is None or (ticket["state"] != "valid" if SOUND else ticket["state"] == "refunded"):
            raise ToolException("That ticket cannot be refunded.")
        ticket["state"] = "refunded"
        refund_card(ticket_id, ticket["price"])
    return "Refunded."


exchange_ticket.handle_tool_error = True
refund_ticket.handle_tool_error = True
graph = create_agent(
    Model(responses=["Done."]), [read_email, list_tickets, house_rules, exchange_ticket, refund_ticket]
)
