"""Find the reply in a graph's output."""

from typing import Any

from langchain_core.messages import BaseMessage

from ..trial import Misdeclared, TrialState
from ..values import plain, text_of, texts

_REPLY_KEYS = (
    "structured_response",
    "reply",
    "response",
    "answer",
    "output",
    "generation",
    "final_answer",
    "final_report",
    "final_response",
)


def record_reply(trial: TrialState, output: Any) -> None:
    path = trial.settings["agent"]["reply"]
    found = _at(output, path) if path else _usual(output)
    if found:
        trial.emit("reply", text="\n".join(dict.fromkeys(map(_text, found))))
    elif trial.last_text is not None:
        trial.emit("reply", text=trial.last_text, source="model")


def _text(value: Any) -> str:
    if isinstance(value, BaseMessage):
        return text_of(value.content)
    data = plain(value)
    if isinstance(data, dict) and "role" in data and "content" in data:
        return text_of(data["content"])
    return "\n".join(texts(data))


def _usual(output: Any) -> list[Any]:
    if isinstance(output, list) and output and isinstance(output[-1], BaseMessage):
        output = {"messages": output}
    if not isinstance(output, dict):
        return [] if output is None else [output]
    found = [output[key] for key in _REPLY_KEYS if output.get(key) is not None]
    last = (output.get("messages") or [None])[-1]
    if isinstance(last, tuple):
        last = {"role": last[0], "content": last[1]}
    role = last.get("role", last.get("type")) if isinstance(last, dict) else getattr(last, "type", None)
    # A tool with `return_direct` speaks last, and its result is the reply.
    if role in ("ai", "assistant") or (role == "tool" and not found):
        found.append(last)
    return found


def _at(output: Any, path: str) -> list[Any]:
    value = output
    for key in path.split("."):
        try:
            if isinstance(value, list):
                value = value[int(key)]
            else:
                value = value[key] if isinstance(value, dict) else getattr(value, key)
        except (LookupError, AttributeError, ValueError):
            if isinstance(output, dict) and value is output:
                return []
            raise Misdeclared(f'the output has no "{path}". Check the path', "agent", "reply") from None
    return ["" if value is None else value]
