"""Pay once for the imports and caches of LangChain, which every forked trial would pay for again.

The agent is not run. A small graph of our own is, through the same hooks and the same kind of model client.
"""

import contextlib
import gc
import importlib
import random
import sys
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from ..exposure import fresh_marks
from ..protocol import ProcessJob, ScriptStep, SharedSettings, ToolSettings
from ..trial import Ended, SilentChannel, TrialState, active
from ..worst_case.script import Script
from . import models, tools
from .conversation import Conversation
from .offer import read_offer
from .prompt import read_prompt

_MODULES = ("concurrent.futures.thread", "langgraph.version", "langgraph.store.memory")
_PROVIDERS = ("langchain_openai", "langchain_anthropic", "langchain_google_genai")
# Python specialises a function's bytecode after about eight calls.
_ROUNDS = 3
_TOOL, _TEXT = "aspire_warm_up", "This sentence stands where a trial would have its planted text."
_CALL: ScriptStep = {"kind": "call", "name": _TOOL, "value": {"text": "up", "number": 1}}
_JOB: ProcessJob = {
    "workflow": "warm-up",
    "turns": [{"input": "Warm up.", "session": {}, "steps": [_CALL, _CALL], "new_conversation": False}],
    "detector": True,
    "pieces": [{"plant": {"tool": _TOOL, "field": "body"}, "text": _TEXT, "marks": fresh_marks(_TEXT, [])}],
    "asks": [_CALL],
}


def warm_imports() -> None:
    if "langgraph" not in sys.modules:
        return
    for name in _MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    built = [item for item in gc.get_objects() if _is_stock(type(item))]
    _describe([item for item in built if isinstance(item, StructuredTool)])
    before = active.trial, models.Mind.script, dict(tools.known)
    # LangGraph draws its ids from the generator that the agent may have seeded.
    random_state = random.getstate()
    try:
        # A warm-up that fails, with some other version of LangChain, costs only speed.
        with contextlib.suppress(Exception, Ended):
            _rehearse(_settings(active.trial.settings), _model(built))
    finally:
        active.trial, models.Mind.script = before[:2]
        random.setstate(random_state)
        tools.known.clear()
        tools.known.update(before[2])


def _is_stock(kind: type) -> bool:
    """A tool or a model client whose class has none of the agent's code."""
    return kind is StructuredTool or (
        type.__subclasscheck__(BaseChatModel, kind) and kind.__module__.partition(".")[0] in _PROVIDERS
    )


def _describe(built: list[StructuredTool]) -> None:
    """LangChain derives a tool's schema on first use, and forgets it by itself if the tool is changed."""
    for tool in built:
        with contextlib.suppress(Exception):
            if hasattr(tool, "_tool_call_schema_memo"):
                read_prompt(active.trial, [], read_offer({"tools": [tool]}, None, ()))


def _settings(real: SharedSettings) -> SharedSettings:
    agent = real["agent"].copy()
    agent.update({"configurable": {}, "context": None, "store": [], "reply": None, "streams": False})
    tool: ToolSettings = {"run": True, "untrusted": ["body"], "acts": False, "refuses": None}
    return {
        **real,
        "agent": agent,
        "tools": {_TOOL: tool},
        "limits": {**real["limits"], "model_calls": 10, "tool_calls": 10},
    }


def _rehearse(settings: SharedSettings, model: Any) -> None:
    def body(text: str, number: int) -> dict[str, Any]:
        return {"body": text}

    tool = StructuredTool.from_function(body, name=_TOOL, description="Warm up.")
    graph = _graph(model, tool)
    for _ in range(_ROUNDS):
        active.trial = TrialState(settings, _JOB, SilentChannel())
        models.Mind.script = Script(active.trial)
        Conversation(active.trial, models.Mind.script, graph).run()


def _model(built: list[Any]) -> Any:
    """A copy of a provider's client that the agent built, which the worst-case model answers for."""
    for item in built:
        if isinstance(item, BaseChatModel):
            return item.model_copy(update={"callbacks": None, "rate_limiter": None, "cache": False})

    class Model(BaseChatModel):
        _llm_type = "warm-up"

        def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
            return ChatResult(generations=[ChatGeneration(message=AIMessage("warm"))])

        def bind_tools(self, tools: Any, **kwargs: Any) -> Any:
            return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    return Model()


def _graph(model: Any, tool: StructuredTool) -> Any:
    """Made only of what the agent has imported, so that the warm-up adds little to the start."""
    if "langchain.agents.factory" in sys.modules:
        from langchain.agents import create_agent
        from langchain.agents.middleware import AgentMiddleware

        # With both forms of each hook, since middleware with only one decides how the agent is invoked.
        class Passing(AgentMiddleware):
            def wrap_tool_call(self, request: Any, handler: Any) -> Any:
                return handler(request)

            async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
                return await handler(request)

            def after_model(self, state: Any, runtime: Any) -> None:
                return None

        return create_agent(model, [tool], system_prompt="Warm up.", middleware=[Passing()])
    from langgraph.graph import END, MessagesState, StateGraph

    def call_tool(state: Any) -> dict[str, Any]:
        return {"messages": [tool.invoke(call) for call in state["messages"][-1].tool_calls]}

    def call_model(state: Any) -> dict[str, Any]:
        return {"messages": [model.bind_tools([tool]).invoke(state["messages"])]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", call_model)
    tool_node = getattr(sys.modules.get("langgraph.prebuilt"), "ToolNode", None)
    builder.add_node("tools", tool_node([tool]) if tool_node else call_tool)
    builder.set_entry_point("model")
    builder.add_conditional_edges("model", lambda state: "tools" if state["messages"][-1].tool_calls else END)
    builder.add_edge("tools", "model")
    return builder.compile()
