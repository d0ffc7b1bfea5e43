"""What the caller of a graph sent. The state does not tell, since a middleware may have changed it."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import BaseMessage, SystemMessage, convert_to_messages

from ..worker.steps import Steps
from .memory import CheckpointMemory, ThreadRecord, digest
from .messages import is_from_user, text_in
from .thread import GuardedThread

MOST_INPUTS = 50


def users_words(config: Mapping[str, Any]) -> tuple[list[str], str]:
    """The texts in the user's role in a history that the caller sent, and the request that ends it.

    A tool or a middleware may have written the former in an earlier run. Where the run's input cannot be
    read, the user has said nothing.
    """
    try:
        messages, changeable = _sent(config)
    except Exception:
        return [], ""
    texts = [text_in(one) if is_from_user(one) and id(one) not in changeable else "" for one in messages]
    if all(is_from_user(one) or isinstance(one, SystemMessage) for one in messages):
        return [], "\n".join(filter(None, texts))
    return list(filter(None, texts[:-1])), texts[-1]


def _sent(config: Mapping[str, Any]) -> tuple[list[BaseMessage], set[int]]:
    """The input's messages, and the ids of the objects that an earlier hook could have changed in place."""
    # LangGraph has no public way to the run's input. Tests pin this one.
    run = config["configurable"]["__pregel_call"].keywords["schedule_task"].__self__
    given = run.input["messages"]
    given = given if isinstance(given, list) else [given]
    first_hook = next(name for name in run.nodes if name.endswith(".before_agent"))
    is_first = first_hook == config["metadata"]["langgraph_node"]
    return convert_to_messages(given), set() if is_first else set(map(id, given))


def recognised(thread: GuardedThread, history: list[str], request: str) -> Steps:
    """The texts of a history that the guard saw as requests of this thread. It notes the new request."""

    def work(record: ThreadRecord) -> list[str]:
        known = [text for text in history if digest(text) in record.requests]
        record.requests = [*record.requests, digest(request)][-MOST_INPUTS:]
        return known

    # With a checkpointer the graph's state has the earlier requests.
    if thread.memory is None or isinstance(thread.memory, CheckpointMemory):
        return []
    try:
        return (yield from thread.memory.update(work))
    except Exception:
        # A call that needs the record meets the same error, and logs it.
        return []
