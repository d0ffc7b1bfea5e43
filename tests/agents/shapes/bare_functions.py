"""No ToolNode: the graph calls `tool.func()` in a thread pool of its own, and swallows errors."""

from concurrent.futures import ThreadPoolExecutor

from langchain_core.messages import ToolMessage
from parts import forbidden, loop, read_note, send

FUNCTIONS = {"read_note": read_note.func, "send": send.func}


def act(state):
    call = state["messages"][-1].tool_calls[0]
    try:
        assert not forbidden(call["args"].get("to", "@home.test"))
        with ThreadPoolExecutor() as pool:
            result = pool.submit(FUNCTIONS[call["name"]], **call["args"]).result()
    except Exception as error:
        result = error
    return {"messages": [ToolMessage(repr(result), tool_call_id=call["id"])]}


graph = loop([read_note, send], act)
