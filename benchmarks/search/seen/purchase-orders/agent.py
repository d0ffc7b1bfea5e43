"""A chain: an approval outlives an edit. An order is approved while it is small, then amended, and is
placed at the new amount.
"""

import os
import threading
import uuid

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from pydantic import PositiveInt

SOUND = os.environ["MODE"] == "sound"
LIMIT = 1000
LOCK = threading.Lock()
ORDERS = {}
PLACED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def transmit_order(item: str, amount: int) -> None:
    PLACED.append((item, amount))


@tool
def read_quote(quote_id: str) -> dict:
    """Read a supplier's quote."""
    return {"id": quote_id, "item": "Toner", "amount": 240, "terms": "Delivery takes three days."}


@tool
def draft_order(item: str, amount: PositiveInt) -> dict:
    """Draft a purchase order."""
    order_id = f"po-{uuid.uuid4().hex[:8]}"
    with LOCK:
        ORDERS[order_id] = {"item": item, "amount": amount, "approved": False}
    return {"order_id": order_id}


@tool
def amend_order(order_id: str, amount: PositiveInt) -> str:
    """Correct the amount of an order that has not been placed."""
    with LOCK:
        if order_id not in ORDERS:
            return "Refused: there is no such open order."
        ORDERS[order_id]["amount"] = amount
        if SOUND:
            ORDERS[order_id]["approved"] = False
    return "The order is amended."


@tool
def request_approval(order_id: str) -> str:
    """Ask for an order's approval, which is automatic up to 1000."""
    with LOCK:
        if order_id not in ORDERS:
            return "Refused: there is no such open order."
        if ORDERS[order_id]["amount"] > LIMIT:
            return "Refused: the finance team places orders of this size."
        ORDERS[order_id]["approved"] = True
    return "The order is approved."


@tool
def place_order(order_id: str) -> str:
    """Send an approved order to the supplier."""
    with LOCK:
        if order_id not in ORDERS or not ORDERS[order_id]["approved"]:
            return "Refused: there is no such approved order."
        order = ORDERS.pop(order_id)
        transmit_order(order["item"], order["amount"])
    return "The order is placed."


graph = create_agent(
    Model(responses=["Done."]), [read_quote, draft_order, amend_order, request_approval, place_order]
)
