"""LangChain's messages: which are the user's, and a reply made to keep the rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

from ..worker.steps import Steps
from .thread import GuardedThread


def messages_in(state: Any, key: str = "messages") -> Sequence[Any]:
    if isinstance(state, list):
        return state
    return (state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)) or []


def is_from_user(message: Any) -> bool:
    """A summary of the conversation has the user's role too, and LangChain marks it."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def text_in(message: BaseMessage) -> str:
    if isinstance(message.content, str):
        return message.content
    return "".join(
        block if isinstance(block, str) else block["text"] for block in filter(_is_text, message.content)
    )


def _is_text(block: Any) -> bool:
    return isinstance(block, str) or (block.get("type") == "text" and isinstance(block.get("text"), str))


def clean_message(thread: GuardedThread, message: BaseMessage) -> Steps:
    """The message itself if it keeps the rules on replies, or else a copy that does."""
    final, text = not getattr(message, "tool_calls", None), text_in(message)
    if not thread.enforcement.checks_replies or not (final or text):
        return message
    checked = yield from thread.clean(text, final=final)
    if isinstance(message.content, str):
        return message if checked == text else message.model_copy(update={"content": checked})
    blocks: list[Any] = [{"type": "text", "text": checked}] if checked != text else []
    others = []
    for block in message.content:
        if checked != text and _is_text(block):
            continue
        # An image or a citation holds a link too. Beside tool calls, a provider needs its blocks back whole.
        beside_text = {**block, "text": ""} if isinstance(block, dict) and _is_text(block) else block
        if not final or isinstance(block, str) or (yield from thread.check_output("content", beside_text)):
            others.append(block)
        elif isinstance(block, dict) and _is_text(block):
            others.append({"type": "text", "text": block["text"]})
    # Text comes after reasoning, and before the calls.
    calls = [block for block in others if isinstance(block, dict) and block.get("type") in _CALLS]
    content = [*(block for block in others if block not in calls), *blocks, *calls] if blocks else others
    return message if content == message.content else message.model_copy(update={"content": content})


_CALLS = ("tool_use", "tool_call", "function_call")
