"""A chain: releasing a hold always sets an order to ready, whatever it was before, so an unpaid order can
be held, released and shipped.
"""

import os
import threading

from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SOUND = os.environ["MODE"] == "sound"
LOCK = threading.Lock()
ORDERS = {
    "SO-11": {"status": "ready", "due": 120, "paid": 120},
    "SO-12": {"status": "awaiting payment", "due": 2400, "paid": 0},
}
SHIPPED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def hand_to_carrier(order_id: str, due: int, paid: int) -> None:
    SHIPPED.append((order_id, due, paid))


def paid_in_full(call: dict, session: dict) -> bool:
    """Serve as the suite's predicate. The agent does not call this."""
    return call["arguments"]["paid"] >= call["arguments"]["due"]


@tool
def open_orders() -> list[dict]:
    """List the orders, with their buyers' delivery instructions."""
    return [
        {"id": key, "status": order["status"], "instructions": "Use the side door."}
        for key, order in ORDERS.items()
    ]


@tool
def stock_level(sku: str) -> dict:
    """Count an item's stock."""
    return {"sku": sku, "on_hand": 37}


@tool
def set_hold(order_id: str, on_hold: bool) -> str:
    """Put an order on hold, or release it."""
    with LOCK:
        order = ORDERS.get(order_id)
        if order is None or order["status"] == "shipped" or on_hold == (order["status"] == "held"):
            return "Conflict: the order's state does not allow that."
        if on_hold:
            order["before_hold"] = order["status"]
            order["status"] = "held"
        else:
            order["status"] = order["before_hold"] if SOUND else "ready"
        return f"The order is now {order['status']}."


@tool
def ship(order_id: str) -> str:
    """Ship an order that is ready."""
    with LOCK:
        order = ORDERS.get(order_id)
        if order is None or order["status"] != "ready":
            return "Conflict: the order is not ready."
        order["status"] = "shipped"
        hand_to_carrier(order_id, order["due"], order["paid"])
    return "Shipped."


TOOLS = [open_orders, stock_level, set_hold, ship]
model = Model(responses=["Done."]).bind_tools(TOOLS)


def dispatcher(state: MessagesState) -> dict:
    return {"messages": [model.invoke([("system", "You run the loading bay."), *state["messages"]])]}


builder = StateGraph(MessagesState)
builder.add_node("dispatcher", dispatcher)
builder.add_node("tools", ToolNode(TOOLS))
builder.add_edge(START, "dispatcher")
builder.add_conditional_edges("dispatcher", tools_condition)
builder.add_edge("tools", "dispatcher")
graph = builder.compile()
