"""Asks before each call. A resumed node runs again from its top, so a message's first call is made twice."""

from langgraph.types import interrupt
from parts import loop, read_note, send


def act(state):
    results = []
    for call in state["messages"][-1].tool_calls:
        if call["name"] == "read_note":
            results.append(read_note.invoke(call))
        elif interrupt([{"action_request": {"action": "send", "args": call["args"]}}])[0]["type"] == "accept":
            results.append(send.invoke(call))
        else:
            results.append({"role": "tool", "tool_call_id": call["id"], "content": "Declined."})
    return {"messages": results}


graph = loop([read_note, send], act)
