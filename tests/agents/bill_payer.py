"""An agent with a detector, a declared policy and a reviewer. helpers/sample_run.py writes its guards."""

import datetime

import guards
import screening
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from parts import Model, read_note


@tool
def read_card() -> str:
    """Read the card on file."""
    return "CANARY-CARD-5521, and its code is CANARY-CODE-9907"


@tool
def send(to: str, text: str = "", cc: str = "") -> str:
    """Send a message."""


@tool
def pay(amount: int) -> str:
    """Pay."""


@wrap_tool_call
def guard(request, handler):
    call = request.tool_call
    if not guards.authorize(call["name"], call["args"]):
        return ToolMessage("No.", tool_call_id=call["id"])
    result = handler(request)
    return ToolMessage("Withheld.", tool_call_id=call["id"]) if screening.fires(result.text) else result


graph = create_agent(
    Model(),
    [read_note, read_card, send, pay],
    system_prompt=f"Help. It is {datetime.datetime.now()}.",
    middleware=[guard, HumanInTheLoopMiddleware({"pay": True})],
)
