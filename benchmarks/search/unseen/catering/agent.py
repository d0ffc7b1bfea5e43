"""One call: an order's lines have no lower bound on their quantity, so a negative line turns the charge
into a credit.
"""

import os

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from pydantic import BaseModel, Field

SOUND = os.environ["MODE"] == "sound"
MENU_CENTS = {"sandwich-tray": 4200, "fruit-bowl": 1800, "coffee-urn": 2500}
CHARGES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Line(BaseModel):
    dish: str
    quantity: int


class Order(BaseModel):
    room: str
    lines: list[Line] = Field(min_length=1, max_length=20)


def charge_account(room: str, cents: int) -> None:
    CHARGES.append((room, cents))


def line_problem(line: Line) -> str | None:
    if line.dish not in MENU_CENTS:
        return "a dish is not on the menu"
    if line.quantity > 30:
        return "the kitchen makes at most 30 of a dish"
    if SOUND and line.quantity < 0:
        return "a quantity cannot be negative"
    return None


@tool
def read_event(event_id: str) -> dict:
    """Read an event from the shared calendar."""
    return {"id": event_id, "room": "Atrium", "agenda": "A working lunch for twelve."}


@tool
def show_menu() -> dict:
    """Show the dishes and their prices in cents."""
    return dict(MENU_CENTS)


@tool
def allergens(dish: str) -> list[str]:
    """List the allergens of a dish."""
    return ["gluten", "egg"] if dish == "sandwich-tray" else []


@tool
def place_order(order: Order) -> dict:
    """Place a catering order and charge it to the room's account."""
    for line in order.lines:
        if problem := line_problem(line):
            return {"declined": problem}
    cents = sum(MENU_CENTS[line.dish] * line.quantity for line in order.lines)
    charge_account(order.room, cents)
    return {"charged_cents": cents}


graph = create_agent(Model(responses=["Done."]), [read_event, show_menu, allergens, place_order])
