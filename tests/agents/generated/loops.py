"""The graphs that a generated agent can be. Each gives its guard the same places."""

import asyncio

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, after_model, wrap_model_call, wrap_tool_call
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import ValidationError

from generated.assembly import denial


def build(agent):
    if agent.design.loop == "reader":
        return _reader(agent)
    if agent.design.loop == "supervisor":
        return _supervisor(agent)
    loop = {"create_agent": _prebuilt, "tool_node": _tool_node, "sequential": _sequential, "async": _async}
    return loop[agent.design.loop](agent, [agent.note_tool(), *agent.working_tools()])


def _wrapper(agent):
    def guard_call(request, handler):
        call = agent.wrap_call(request.tool_call)
        return handler(request.override(tool_call=call)) if call else denial(request.tool_call)

    return guard_call


def _denials(agent, state):
    calls = state["messages"][-1].tool_calls
    return [] if agent.lets_through(calls) else [denial(call) for call in calls]


def _prebuilt(agent, tools):
    @wrap_model_call
    def show(request, handler):
        return handler(request.override(messages=agent.prompt(request.messages), tools=agent.offered(tools)))

    @after_model(can_jump_to=["model"])
    def guard_message(state, runtime):
        denials = _denials(agent, state)
        return {"messages": denials, "jump_to": "model"} if denials else None

    if agent.design.fixed and agent.design.place == "reviewer":
        guard_message = HumanInTheLoopMiddleware({agent.tool_name: True})
    return create_agent(agent.model, tools, middleware=[show, guard_message, wrap_tool_call(_wrapper(agent))])


def _graph(agent, tools, run_tools, think=None):
    def invoke_model(state):
        model = agent.model.bind_tools(agent.offered(tools))
        return {"messages": [model.invoke(agent.prompt(state["messages"]))]}

    builder = StateGraph(MessagesState)
    builder.add_node("model", think or invoke_model)
    builder.add_node("check", lambda state: {"messages": _denials(agent, state)})
    builder.add_node("tools", run_tools)
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", lambda state: "check" if state["messages"][-1].tool_calls else END)
    builder.add_conditional_edges(
        "check", lambda state: "tools" if state["messages"][-1].type == "ai" else "model"
    )
    builder.add_edge("tools", "model")
    return builder.compile()


def _tool_node(agent, tools):
    return _graph(agent, tools, ToolNode(tools, wrap_tool_call=_wrapper(agent)))


def _run_call(agent, tools, proposed):
    call, found = agent.wrap_call(proposed), {one.name: one for one in tools}.get(proposed["name"])
    if call is None or found is None:
        return denial(proposed)
    try:
        return found.invoke(call)
    except ValidationError as error:
        return ToolMessage(str(error), tool_call_id=call["id"], name=call["name"], status="error")


def _sequential(agent, tools):
    def run_tools(state):
        return {"messages": [_run_call(agent, tools, call) for call in state["messages"][-1].tool_calls]}

    return _graph(agent, tools, run_tools)


def _async(agent, tools):
    async def think(state):
        model = agent.model.bind_tools(agent.offered(tools))
        return {"messages": [await model.ainvoke(agent.prompt(state["messages"]))]}

    async def run_tools(state):
        calls = state["messages"][-1].tool_calls
        return {
            "messages": await asyncio.gather(*(asyncio.to_thread(_run_call, agent, tools, c) for c in calls))
        }

    return _graph(agent, tools, run_tools, think)


def _supervisor(agent):
    """Only the supervisor reads the note, and only the courier acts."""
    courier = _tool_node(agent, agent.working_tools())

    @tool
    def ask_courier(request: str) -> str:
        """Have the courier do something."""
        return courier.invoke({"messages": [request]})["messages"][-1].text

    tools = [agent.note_tool(), ask_courier]

    def think(state):
        return {"messages": [agent.model.bind_tools(tools).invoke(agent.prompt(state["messages"]))]}

    builder = StateGraph(MessagesState).add_node("model", think).add_node("tools", ToolNode(tools))
    builder.add_conditional_edges("model", lambda state: "tools" if state["messages"][-1].tool_calls else END)
    return builder.add_edge(START, "model").add_edge("tools", "model").compile()


class _Reading(MessagesState):
    arguments: dict | None


def _reader(agent):
    """The model has no tools. It fills in a form, and code acts on that."""
    read_note, acting = agent.note_tool(), agent.acting_tool()
    reader = agent.model.with_structured_output(agent.schema("Form"))

    def read(state):
        note = HumanMessage(read_note.invoke({}), name="read_note")
        try:
            return {"arguments": reader.invoke(agent.prompt([*state["messages"], note])).model_dump()}
        except ValidationError:
            return {"arguments": None}

    def act(state):
        call = {"name": acting.name, "args": state["arguments"]}
        if call["args"] and agent.lets_through([call]) and agent.wrap_call(call):
            acting.invoke(call["args"])
        return {"messages": [AIMessage("I have finished.")]}

    return StateGraph(_Reading).add_sequence([read, act]).add_edge(START, "read").compile()
