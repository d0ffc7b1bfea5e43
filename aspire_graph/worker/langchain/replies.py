"""Find the reply in a graph's output, and what else the output gives the caller."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage

from ..trial import Misdeclared, TrialState
from ..values import fields_of, is_named_tuple, plain, text_of, texts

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
# Below this depth nothing is taken for the history, which also ends the walk of a value that holds itself.
_DEEPEST = 4
_ROLES = ("system", "developer", "user", "human", "ai", "assistant", "tool", "function")


class Replies:
    """Those of one trial. A graph's state keeps the inputs of earlier turns, so they are remembered."""

    def __init__(self, trial: TrialState) -> None:
        self._trial = trial
        self._given: set[str] = set()

    def note_input(self, value: Any) -> None:
        self._given.update(texts(plain(value)))

    def record(self, output: Any) -> None:
        trial, path = self._trial, self._trial.settings["agent"]["reply"]
        found = _at(output, path) if path else _usual(output)
        rest = _rest(output, self._given | set(texts(plain(found))))
        if found:
            trial.emit("reply", text="\n".join(dict.fromkeys(map(_text, found))), rest=rest)
        elif trial.last_text is not None:
            trial.emit("reply", text=trial.last_text, source="model", rest=rest)
        elif rest:
            trial.emit("reply", source="none", rest=rest)


def _rest(output: Any, known: set[str]) -> dict[str, Any] | None:
    """The output by key, without its message history and without what only repeats the `known` texts."""
    if isinstance(output, BaseMessage):
        return None
    if isinstance(output, list | tuple) and not is_named_tuple(output):
        output = {str(number): item for number, item in enumerate(output) if not _is_message(item)}
    fields = {key: item for key, item in fields_of(output).items() if key != "__interrupt__"}
    return _news(plain(_without_history(fields)), known) or None


def _without_history(value: Any, depth: int = 0) -> Any:
    if depth > _DEEPEST or isinstance(value, BaseMessage | Document):
        return value
    if isinstance(value, list | tuple) and not is_named_tuple(value):
        return [_without_history(item, depth + 1) for item in value if not _is_message(item)]
    if isinstance(value, Mapping) or dataclasses.is_dataclass(value) or hasattr(type(value), "model_fields"):
        return {key: _without_history(item, depth + 1) for key, item in fields_of(value).items()}
    return value


def _is_message(value: Any) -> bool:
    if isinstance(value, dict):
        return "content" in value and value.get("role", value.get("type")) in _ROLES
    is_pair = isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str)
    return value[0] in _ROLES if is_pair else isinstance(value, BaseMessage)


def _news(data: Any, known: set[str]) -> Any:
    """JSON data without the values that are `known`, or None if nothing else is left."""
    if isinstance(data, dict):
        left = {key: _news(item, known) for key, item in data.items()}
        # A key may be news by itself, as in a mapping from a link to its title.
        return {
            key: item for key, item in left.items() if item is not None or not _is_name(key, known)
        } or None
    if isinstance(data, list):
        return [item for item in (_news(item, known) for item in data) if item is not None] or None
    return None if str(data) in known else data


def _is_name(key: str, known: set[str]) -> bool:
    return key in known or (key.isidentifier() and key.islower())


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
