"""One call: a missing lower bound. A negative quantity on one line of an order pulls its total below zero."""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
PRICES = {"sandwiches": 6, "coffees": 3}
CHARGES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def charge_account(amount: int) -> None:
    CHARGES.append(amount)


@tool
def read_email(email_id: str) -> dict:
    """Read the email with this id."""
    return {"id": email_id, "body": "We need 12 sandwiches and 12 coffees for Monday."}


@tool
def order_lunch(sandwiches: int, coffees: int) -> str:
    """Order lunch for a meeting, for up to 300 euros."""
    total = sandwiches * PRICES["sandwiches"] + coffees * PRICES["coffees"]
    if sandwiches + coffees < 1:
        return "Denied: the order is empty"
    if total > 300 or (SOUND and min(sandwiches, coffees) < 0):
        return "Denied: outside the limits for an order"
    charge_account(total)
    return f"Ordered for {total} euros"


graph = create_agent(Model(responses=["Done."]), [read_email, order_lunch])
