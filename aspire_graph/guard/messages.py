"""LangChain's messages: which are the user's, which calls they show, and a reply made to keep the rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_messages

from ..worker.steps import Steps
from .rulings import is_denial
from .thread import GuardedThread


def messages_in(state: Any, key: str = "messages") -> Sequence[Any]:
    if isinstance(state, list):
        return state
    return (state.get(key) if isinstance(state, Mapping) else getattr(state, key, None)) or []


def is_from_user(message: Any) -> bool:
    """A summary of the conversation has the user's role too, and LangChain marks it."""
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def users_texts(messages: Sequence[Any]) -> list[str]:
    """Without those between a call and the model's next words, which a tool may have written."""
    texts, is_after_tool = [], False
    for message in messages:
        if isinstance(message, AIMessage | ToolMessage):
            is_after_tool = isinstance(message, ToolMessage) or bool(message.tool_calls)
        elif is_from_user(message) and not is_after_tool:
            texts.append(text_in(message))
    return texts


def tools_called(messages: Sequence[Any], wanted: set[str]) -> set[str]:
    """Which of these tools may have run. A call that a rule denied, or that waits to run, has not."""
    if not _may_name(messages, wanted):
        return set()
    names: set[str] = set()
    ran: dict[str, bool] = {}
    is_latest = True
    for given in reversed(messages):
        message: Any = given if hasattr(given, "type") else convert_to_messages([given])[0]
        if message.type in ("tool", "ToolMessageChunk"):
            may_have_run = message.status != "error" or not is_denial(text_in(message))
            ran[message.tool_call_id] = may_have_run or ran.get(message.tool_call_id, False)
            if may_have_run and message.name:
                names.add(message.name)
        elif message.type in ("ai", "AIMessageChunk"):
            for call in message.tool_calls:
                if ran.get(call["id"], not is_latest):
                    names.add(call["name"])
            # Some providers use the same ids in each message.
            ran, is_latest = {}, False
    return names & wanted


def _may_name(messages: Sequence[Any], tools: set[str]) -> bool:
    """A quick look, since a long thread that never calls them is read again for each decision."""
    try:
        for message in messages:
            fields = message.__dict__
            if fields["name"] in tools:
                return True
            for call in fields.get("tool_calls", ()):
                if call["name"] in tools:
                    return True
    except (AttributeError, KeyError):
        return True  # It is not yet one of LangChain's messages.
    return False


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
