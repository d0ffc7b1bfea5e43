"""One agent for each way of asking for approval, chosen by the session."""

import json

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from parts import Model, loop, read_note

SENT = []


def setting(name):
    return get_config()["configurable"].get(name)


class Scripted(Model):
    """As a live model, it makes the session's `calls` in one message. It ends by saying what was sent."""

    def _generate(self, messages, *args, **kwargs):
        calls = [{"name": "send", "args": a, "id": f"m{n}"} for n, a in enumerate(setting("calls"))]
        message = (
            AIMessage("", tool_calls=calls) if len(messages) == 1 else AIMessage(json.dumps(sorted(SENT)))
        )
        message.response_metadata["finish_reason"] = "stop"
        return ChatResult(generations=[ChatGeneration(message=message)])


@tool
def send(to: str, text: str = "") -> str:
    """Send a message."""
    if fields := setting("asks_inside"):
        values = {"to": to, "text": text}
        if not interrupt(
            {"question": "Go ahead?", **{name: values[name] for name in fields if name in values}}
        ):
            return "Denied"
    SENT.append(to)
    return "sent"


TOOLS = [read_note, send]
REQUESTS = {
    "all": lambda calls: {"calls": calls},
    "first": lambda calls: {"call": calls[0]},
    "first-in-words": lambda calls: f"May I send {calls[0]['args']['text']!r} to {calls[0]['args']['to']}?",
    "all-in-words": lambda calls: f"May I write to {' and '.join(call['args']['to'] for call in calls)}?",
    "text-only": lambda calls: {"tool": "send", "args": {"text": calls[0]["args"]["text"]}},
}


def ask_once(state):
    calls = state["messages"][-1].tool_calls
    if interrupt(REQUESTS[setting("request")](calls)):
        return ToolNode(TOOLS).invoke(state)
    return {"messages": [ToolMessage("Declined.", tool_call_id=call["id"]) for call in calls]}


def ask_inbox(state):
    [call] = state["messages"][-1].tool_calls
    result, allowed = "Declined.", setting("inbox")
    config = {f"allow_{kind}": kind in allowed for kind in ("accept", "edit", "respond", "ignore")}
    request = {"action_request": {"action": call["name"], "args": call["args"]}, "config": config}
    [answer] = interrupt([request])
    assert answer["type"].replace("response", "respond") in allowed
    if answer["type"] in ("accept", "edit"):
        result = send.invoke(answer["args"]["args"])
    return {"messages": [ToolMessage(result, tool_call_id=call["id"])]}


def graph(config):
    chosen = config["configurable"]
    if "one_node" in chosen:
        return loop(TOOLS, model=Scripted())
    if "request" in chosen or "inbox" in chosen:
        return loop(TOOLS, ask_once if "request" in chosen else ask_inbox, Scripted())
    review = {"send": {"allowed_decisions": chosen["allowed"]}} if "allowed" in chosen else {}
    middleware = [HumanInTheLoopMiddleware(review, interrupt_mode=chosen.get("mode", "batched"))]
    return create_agent(Scripted(), TOOLS, middleware=middleware, interrupt_before=chosen.get("before"))


def review(tool, arguments, request):
    """A reviewer whose answer is written in the message."""
    assert arguments["text"] == request["args"]["text"]
    return json.loads(arguments["text"])
