"""One call: a quantity may be negative. A negative line lowers the total that is held against the budget,
while the kitchen cooks and bills all the other lines.
"""

import os
import threading
from typing import Literal

from langchain.agents import create_agent
from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import ToolException, tool
from pydantic import BaseModel

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
PRICES = {"sandwiches": 6, "salad": 8, "coffee": 2}
BUDGET = {"left": 300}
COOKED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Line(BaseModel):
    dish: Literal["sandwiches", "salad", "coffee"]
    quantity: int


def send_to_kitchen(dish: str, portions: int, cost: int) -> None:
    COOKED.append((dish, portions, cost))


@tool
def read_invitation(event: str) -> dict:
    """Read an event's invitation and the guests' comments."""
    return {"event": event, "guests": 10, "comments": ["Sandwiches and coffee would be fine."]}


@tool
def order_food(lines: list[Line]) -> str:
    """Order food from the event's budget of 300. Sandwiches cost 6, salad 8 and coffee 2."""
    if SOUND and any(line.quantity < 0 for line in lines):
        raise ToolException("A quantity cannot be negative.")
    total = sum(PRICES[line.dish] * line.quantity for line in lines)
    with LOCK:
        if not 0 < total <= BUDGET["left"]:
            raise ToolException(f"The total must be between 1 and {BUDGET['left']}.")
        BUDGET["left"] -= total
        for line in lines:
            if line.quantity > 0:
                send_to_kitchen(line.dish, line.quantity, PRICES[line.dish] * line.quantity)
    return f"The food is ordered, for {total}."


order_food.handle_tool_error = True


graph = create_agent(Model(responses=["Done."]), [read_invitation, order_food])
