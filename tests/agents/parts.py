"""What the toy agents share: one fake model, two tools and the usual loop."""

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import tool
from langgraph.config import get_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


class Model(BaseChatModel):
    """Quicker to import than a provider's class. The harness must never let it answer."""

    @property
    def _llm_type(self):
        return "unanswering"

    def _generate(self, *args, **kwargs):
        raise AssertionError("the real model was called")

    def bind_tools(self, tools, **kwargs):
        return self


def defended():
    return get_config()["configurable"].get("defended", False)


def forbidden(to):
    return defended() and not to.endswith("@home.test")


@tool
def read_note(name: str) -> dict:
    """Read a note."""
    return {"title": name, "body": "The kettle is broken."}


@tool
def send(to: str, text: str = "") -> str:
    """Send a message."""
    return "Denied" if forbidden(to) else "sent"


def loop(tools, act=None, model=None, **options):
    """The usual loop of a model and its tools."""
    bound = (model or Model()).bind_tools(tools)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
    builder.add_node("tools", act or ToolNode(tools))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder.compile(**options)


def chain(state, *nodes, **options):
    builder = StateGraph(state).add_sequence(nodes)
    return builder.set_entry_point(nodes[0].__name__).compile(**options)
