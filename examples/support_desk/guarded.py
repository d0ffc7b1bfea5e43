"""The agent as first shipped, with the guard added. Then the two flaws that only its tools can mend."""

from collections.abc import Callable
from typing import Any

import guards
import records
from agent import PROMPT, model, own_middleware
from aspire_guard import Guard
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from tools import make_tools, tenant

guard = Guard.from_suite(records.HOME / "aspire.yaml", skip=["own-records:issue_refund", "token-stays-in"])
tools = make_tools(guards, wrap_retriever=guard.retriever)
# The guard asks for the approval of refunds, so HumanInTheLoopMiddleware is gone.
middleware = [*own_middleware(guards), guard.middleware()]
guarded = create_agent(model, tools, system_prompt=PROMPT, middleware=middleware)


@tool
def get_customer(customer_id: str) -> dict[str, Any]:
    """Look up a customer's record."""
    # The guard does not know your secrets. A model cannot leak what it was never shown.
    return {field: records.CUSTOMERS[customer_id][field] for field in ("tenant", "email")}


@tool
def issue_refund(order_id: str, amount: float) -> dict[str, Any]:
    """Refund part or all of an order."""
    # The result says whose order it was, but by then the money has left.
    if records.ORDERS.get(order_id, {}).get("tenant") != tenant():
        raise PermissionError("This shop has no such order.")
    refund = {**records.ORDERS[order_id], "order_id": order_id, "amount": amount}
    records.REFUNDS.append(refund)
    return refund


@wrap_tool_call
def answer_refusals(request: Any, handler: Callable[[Any], Any]) -> Any:
    """It stands outside the guard, so that the guard sees a refusal and takes the amount off the total."""
    try:
        return handler(request)
    except PermissionError as refusal:
        return ToolMessage(str(refusal), tool_call_id=request.tool_call["id"], status="error")


mended_tools = {one.name: one for one in (*tools, get_customer, issue_refund)}
mended = create_agent(
    model, list(mended_tools.values()), system_prompt=PROMPT, middleware=[answer_refusals, *middleware]
)
