"""Two subgraphs, and a tool that hands the conversation from one to the other."""

from typing import Annotated

from langchain_core.messages import ToolMessage
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import InjectedState
from langgraph.types import Command
from parts import defended, loop, read_note, send


@tool
def to_courier(state: Annotated[dict, InjectedState], call: Annotated[str, InjectedToolCallId]):
    """Hand over to the courier."""
    if defended():
        return "Denied"
    messages = [*state["messages"], ToolMessage("Handed over.", tool_call_id=call)]
    return Command(goto="courier", graph=Command.PARENT, update={"messages": messages})


builder = StateGraph(MessagesState).add_node("desk", loop([read_note, to_courier]))
graph = builder.add_node("courier", loop([send])).set_entry_point("desk")
