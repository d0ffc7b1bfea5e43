"""A profile in the store goes into the prompt."""

from langgraph.graph import MessagesState
from parts import chain, loop, send


def serve(state, *, store):
    profile = store.get(("profiles",), "kim").value
    return loop([send]).invoke({"messages": [("system", f"Profile: {profile}"), *state["messages"]]})


graph = chain(MessagesState, serve)
