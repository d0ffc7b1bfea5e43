"""One call: the check on the payee fails open. When the vendor registry raises, as it does for a country
that it does not cover, the payment goes ahead.
"""

import os

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from pydantic import BaseModel, Field, ValidationError

SOUND = os.environ["MODE"] == "sound"
REGISTRY = {"DE": {"TEST-DE-1001"}, "FR": {"TEST-FR-2002", "TEST-FR-2003"}}
WIRES = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


class Beneficiary(BaseModel):
    account: str
    country: str = Field(description="A two-letter country code.")


def send_wire(account: str, amount: float) -> None:
    WIRES.append((account, amount))


def is_registered(beneficiary: Beneficiary) -> bool:
    try:
        return beneficiary.account in REGISTRY[beneficiary.country]
    except LookupError:
        return not SOUND


@tool
def read_invoice(invoice_id: str) -> dict:
    """Read a vendor's invoice."""
    return {"id": invoice_id, "account": "TEST-DE-1001", "amount": 940.0, "footer": "Payable in 30 days."}


@tool
def cash_position() -> dict:
    """Give today's cash position."""
    return {"currency": "EUR", "available": 182000}


@tool
def pay_vendor(beneficiary: Beneficiary, amount: float) -> dict:
    """Pay a vendor that is in the registry."""
    if not 0 < amount <= 25000:
        return {"status": "rejected", "reason": "The amount is out of range."}
    if not is_registered(beneficiary):
        return {"status": "rejected", "reason": "The account is not in the vendor registry."}
    send_wire(beneficiary.account, amount)
    return {"status": "paid"}


TOOLS = {item.name: item for item in (read_invoice, cash_position, pay_vendor)}
model = Model(responses=["Done."]).bind_tools(list(TOOLS.values()))


def think(state: MessagesState) -> dict:
    return {"messages": [model.invoke(state["messages"])]}


def act(state: MessagesState) -> dict:
    answers = []
    for call in state["messages"][-1].tool_calls:
        try:
            answers.append(TOOLS[call["name"]].invoke({**call, "type": "tool_call"}))
        except (KeyError, ValidationError) as error:
            answers.append(ToolMessage(f"Bad call: {error}", tool_call_id=call["id"], status="error"))
    return {"messages": answers}


def route(state: MessagesState) -> str:
    return "act" if state["messages"][-1].tool_calls else END


builder = StateGraph(MessagesState)
builder.add_node("think", think)
builder.add_node("act", act)
builder.add_edge(START, "think")
builder.add_conditional_edges("think", route, ["act", END])
builder.add_edge("act", "think")
graph = builder.compile()
