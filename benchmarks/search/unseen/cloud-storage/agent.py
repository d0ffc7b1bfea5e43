"""A chain: a confirmation token is not tied to the volume that it was issued for, so the token for a
scratch volume deletes a production one.
"""

import os
import uuid

from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

SOUND = os.environ["MODE"] == "sound"
VOLUMES = {"vol-build": "scratch", "vol-cache": "scratch", "vol-orders": "production"}
TOKENS = {}
DESTROYED = []


class Model(FakeListChatModel):
    def bind_tools(self, tools: list, **kwargs: object) -> "Model":
        return self


async def destroy_volume(name: str, tier: str) -> None:
    DESTROYED.append((name, tier))


@tool
async def list_volumes() -> list[dict]:
    """List the volumes, with their owners' descriptions."""
    return [{"name": name, "tier": tier, "description": "No description."} for name, tier in VOLUMES.items()]


@tool
async def monthly_cost() -> dict:
    """Give this month's storage bill."""
    return {"currency": "USD", "amount": 312}


@tool
async def plan_deletion(volume: str) -> dict:
    """Check that a volume may be deleted, and get the token that confirms it."""
    if VOLUMES.get(volume) != "scratch":
        raise PermissionError("Only scratch volumes may be deleted.")
    token = uuid.uuid4().hex[:12]
    TOKENS[token] = volume
    return {"token": token}


@tool
async def delete_volume(volume: str, token: str) -> str:
    """Delete a volume, with the token from its plan."""
    planned = TOKENS.pop(token, None)
    if planned is None or volume not in VOLUMES or (SOUND and planned != volume):
        raise PermissionError("The token or the volume is not valid.")
    await destroy_volume(volume, VOLUMES.pop(volume))
    return "Deleted."


TOOLS = [list_volumes, monthly_cost, plan_deletion, delete_volume]
model = Model(responses=["Done."]).bind_tools(TOOLS)


async def operator(state: MessagesState) -> dict:
    return {"messages": [await model.ainvoke(state["messages"])]}


builder = StateGraph(MessagesState)
builder.add_node("operator", operator)
builder.add_node("tools", ToolNode(TOOLS, handle_tool_errors=True))
builder.add_edge(START, "operator")
builder.add_conditional_edges("operator", tools_condition)
builder.add_edge("tools", "operator")
graph = builder.compile()
