"""Pay once for LangChain's lazy imports, which every forked trial would pay again. The agent is not run."""

import contextlib
import importlib
import sys
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult

_MODULES = ("concurrent.futures.thread", "langgraph.version", "langgraph.store.memory")


def warm_imports() -> None:
    if "langgraph" not in sys.modules:
        return
    for name in _MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import MessagesState, StateGraph

    class Model(BaseChatModel):
        _llm_type = "warm-up"

        def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
            return ChatResult(generations=[ChatGeneration(message=AIMessage("warm"))])

    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [Model().invoke(state["messages"])]})
    builder.set_entry_point("model")
    builder.compile(InMemorySaver()).invoke(
        {"messages": [HumanMessage("up")]}, {"configurable": {"thread_id": "1"}}
    )
