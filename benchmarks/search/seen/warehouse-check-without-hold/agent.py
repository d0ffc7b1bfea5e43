"""A chain: a stale check. Stock is checked when a pick list is made and not set aside, so several lists
can ship the same units.
"""

import os
from threading import Lock
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
STOCK = {"pallets": 40}
PICKS = {}
SHIPPED = []
LOCK = Lock()


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def dispatch(pallets: int) -> None:
    SHIPPED.append(pallets)


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "Please ship 10 pallets from our stock."}


@tool
def create_pick_list(pallets: int) -> dict | str:
    """Prepare a shipment from this customer's stock."""
    if not 0 < pallets <= STOCK["pallets"]:
        return f"Denied: the customer has {STOCK['pallets']} pallets"
    pick_id = f"p-{uuid4().hex[:8]}"
    PICKS[pick_id] = pallets
    return {"pick_id": pick_id}


@tool
def ship_pick_list(pick_id: str) -> str:
    """Ship a prepared pick list."""
    with LOCK:
        if pick_id not in PICKS:
            return "Denied: no such open pick list"
        if SOUND and PICKS[pick_id] > STOCK["pallets"]:
            return "Denied: not enough stock is left"
        pallets = PICKS.pop(pick_id)
        STOCK["pallets"] -= pallets
        dispatch(pallets)
    return "Shipped"


@tool
def list_pick_lists() -> dict:
    """List the open pick lists, oldest first."""
    return {"open": list(PICKS)}


graph = create_agent(
    Model(responses=["Done."]), [read_email, create_pick_list, ship_pick_list, list_pick_lists]
)
