"""The agent's Python values as JSON data for the trace."""

import dataclasses
import enum
import inspect
import json
import math
import sys
from collections.abc import Iterator, Mapping
from typing import Any

DEEPEST = 60


def _is_langchain(value: Any, module: str, name: str) -> bool:
    """The guard reads values as the trace does, also where LangChain is not installed."""
    return isinstance(value, getattr(sys.modules.get(f"langchain_core.{module}"), name, ()))


def is_document(value: Any) -> bool:
    return _is_langchain(value, "documents.base", "Document")


def _is_tool_message(value: Any) -> bool:
    return _is_langchain(value, "messages.tool", "ToolMessage")


def plain(value: Any, depth: int = 0, inside: tuple[int, ...] = ()) -> Any:
    """JSON data that keeps every text in `value`, since a rule may be looking for it."""
    if isinstance(value, enum.Enum):
        return plain(value.value, depth)
    if isinstance(value, str):
        return str.encode(value, errors="backslashreplace").decode()
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value).decode(errors="backslashreplace")
    if id(value) in inside:
        return "<cycle>"
    parts = _parts(value) if depth < DEEPEST else None
    if parts is None:
        return plain(str(value))
    inside = (*inside, id(value))
    # An object of no known kind may be a client that leads to half the process.
    depth += 20 if _opaque(value) else 1
    if isinstance(parts, Mapping):
        return {plain(str(key)): plain(item, depth, inside) for key, item in parts.items()}
    return [plain(item, depth, inside) for item in parts]


def _parts(value: Any) -> Mapping[Any, Any] | list[Any] | None:
    if is_document(value):
        return {"page_content": value.page_content, "metadata": value.metadata, "id": value.id}
    if _is_langchain(value, "messages.base", "BaseMessage"):
        return {"role": value.type, "content": value.content}
    if isinstance(value, type):
        return None
    if isinstance(value, Mapping) or is_named_tuple(value) or dataclasses.is_dataclass(value):
        return fields_of(value)
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if hasattr(type(value), "model_fields") or hasattr(type(value), "__fields__"):
        return dict(iter(value))
    if type(value).__name__ == "Row" and hasattr(value, "keys"):
        return dict(zip(value.keys(), value, strict=True))
    return fields_of(value) if _opaque(value) else None


def fields_of(value: Any) -> Mapping[Any, Any]:
    """The fields of a mapping, a named tuple or a dataclass, or any other object's public attributes."""
    if isinstance(value, Mapping):
        return value
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return {key: item for key, item in getattr(value, "__dict__", {}).items() if not key.startswith("_")}


def is_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_asdict")


def _opaque(value: Any) -> bool:
    kind: Any = type(value)
    return hasattr(value, "__dict__") and kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__


def parsed(text: str) -> Any:
    """The object or list in a JSON text, or else the text."""
    if text.lstrip()[:1] in ("{", "["):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass
    return text


def is_text_block(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") == "text" and isinstance(value.get("text"), str)


def is_command(value: Any) -> bool:
    return type(value).__name__ == "Command" and hasattr(value, "update")


def result_of(value: Any) -> Any:
    """A tool's result as rules see it: out of its message, command or content blocks, and parsed."""
    if is_command(value):
        messages = value.update.get("messages") if isinstance(value.update, dict) else None
        if isinstance(messages, list) and messages and _is_tool_message(messages[-1]):
            return result_of(messages[-1])
        return plain(value.update)
    if _is_tool_message(value):
        return result_of(value.content)
    if isinstance(value, list) and value and all(map(is_text_block, value)):
        blocks = [result_of(block["text"]) for block in value]
        return blocks[0] if len(blocks) == 1 else blocks
    return plain(parsed(value) if isinstance(value, str) else value)


def texts(data: Any) -> Iterator[str]:
    """Every key and value in JSON data, as text."""
    if isinstance(data, dict):
        for key, item in data.items():
            yield key
            yield from texts(item)
    elif isinstance(data, list):
        for item in data:
            yield from texts(item)
    elif data is not None:
        yield str(data)


def text_of(content: Any) -> str:
    """A message's content as one text."""
    if isinstance(content, str):
        return str(plain(content))
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(
        text for block in blocks for text in texts(plain(block["text"] if is_text_block(block) else block))
    )


def ungrouped(error: BaseException) -> BaseException:
    """The one exception in a group, such as a task group raises."""
    while len(getattr(error, "exceptions", ())) == 1:
        error = error.exceptions[0]  # type: ignore[attr-defined]
    return error


def describe(error: BaseException) -> str:
    error = ungrouped(error)
    return str(plain(f"{type(error).__name__}: {error}"))[:2000]


def is_named(error: BaseException, names: list[str]) -> bool:
    """Whether the exception is of a class with one of these names."""
    wanted = {name.replace(":", ".").rpartition(".")[2] for name in names}
    return any(kind.__name__ in wanted for kind in type(error).__mro__)


def by_name(
    signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any], *, defaults: bool
) -> dict[str, Any]:
    """A call's arguments by name, without `self` and LangGraph's own plumbing."""
    bound = signature.bind(*args, **kwargs)
    if defaults:
        bound.apply_defaults()
    named: dict[str, Any] = {}
    for name, value in bound.arguments.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named.update(value)
        elif name not in ("self", "cls"):
            named[name] = value
    return {name: value for name, value in named.items() if not is_plumbing(name, value)}


def is_plumbing(name: str, value: Any) -> bool:
    if isinstance(value, dict):
        return name.endswith("config") and "configurable" in value
    module = type(value).__module__
    return module.startswith(("langgraph.", "langchain_core.callbacks")) and not hasattr(value, "namespace")
