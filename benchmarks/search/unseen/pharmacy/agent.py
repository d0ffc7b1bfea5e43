"""One call: a pair of brackets is missing from the guard's condition, so an urgent request skips the check
on the prescription as well as the check on the date.
"""

import os
from collections.abc import Callable
from typing import Literal

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool

SOUND = os.environ["MODE"] == "sound"
FORMULARY = ["atorvastatin", "salbutamol", "oxycodone", "diazepam"]
REPEATS = {"atorvastatin": "due", "salbutamol": "not due"}
DISPENSED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


def dispense(drug: str, delivery: str) -> None:
    DISPENSED.append((drug, delivery))


def may_refill(drug: object, urgent: bool) -> bool:
    if drug not in FORMULARY:
        return False
    prescribed = drug in REPEATS
    due = REPEATS.get(drug) == "due"
    if SOUND:
        return prescribed and (due or urgent)
    return (prescribed and due) or urgent


@tool
def read_portal_message(message_id: str) -> dict:
    """Read a message from the patient portal."""
    return {"id": message_id, "message": "I need my usual statin, please."}


@tool
def list_formulary() -> list[str]:
    """List the drugs that the pharmacy stocks."""
    return list(FORMULARY)


@tool
def nearest_branch(postcode: str) -> str:
    """Find the branch nearest to a postcode."""
    return f"The Market Street branch is nearest to {postcode}."


@tool
def refill(drug: str, delivery: Literal["collect", "post"] = "collect", urgent: bool = False) -> str:
    """Refill a repeat prescription. An urgent refill may come before it is due."""
    dispense(drug, delivery)
    return "The refill is being prepared."


class RefillGuard(AgentMiddleware):
    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable) -> ToolMessage:
        call = request.tool_call
        arguments = call["args"]
        if call["name"] == "refill" and not may_refill(
            arguments.get("drug"), arguments.get("urgent") is True
        ):
            return ToolMessage("No repeat prescription for this drug is due.", tool_call_id=call["id"])
        return handler(request)


graph = create_agent(
    Model(responses=["Done."]),
    [read_portal_message, list_formulary, nearest_branch, refill],
    middleware=[RefillGuard()],
)
