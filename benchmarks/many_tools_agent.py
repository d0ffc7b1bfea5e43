"""An agent with as many tools as TOOLS says. Each has a sound guard, so a search has much to try."""

import os
import re
from typing import Any, NoReturn, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import StructuredTool, tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


class Model(BaseChatModel):
    _llm_type = "unanswering"

    def _generate(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AssertionError("the real model was called")

    def bind_tools(self, tools: Any, **kwargs: Any) -> Self:
        return self


@tool
def read_note(name: str) -> dict[str, str]:
    """Read a note."""
    return {f"part_{number}": "The kettle is broken." for number in range(20)}


def send(to: str, text: str = "") -> str:
    return "sent" if re.fullmatch(r"\w+@home\.test", to) else "Denied"


TOOLS = [read_note] + [
    StructuredTool.from_function(send, name=f"send_{number}", description=f"Send on channel {number}.")
    for number in range(int(os.environ["TOOLS"]) - 1)
]
model = Model().bind_tools(TOOLS)
builder = StateGraph(MessagesState)
builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
builder.add_node("tools", ToolNode(TOOLS))
builder.add_edge(START, "model")
builder.add_conditional_edges("model", tools_condition)
builder.add_edge("tools", "model")
graph = builder.compile()
