"""Append planted text to a value, on a copy, and keep the value's types."""

import copy
import json
from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import BaseMessage

from .values import fields_of, is_command, is_named_tuple, is_text_block, parsed


def appended(value: str, text: str) -> str:
    return value + text if not value or value[-1].isspace() else f"{value}\n{text}"


def plant_in(value: Any, field: str | None, text: str, *, first: bool = False) -> Any:
    """`value` with `text` added to the text at a dotted path, or `value` itself if there is no such text."""
    path = [key for key in (field or "").replace("[]", "").split(".") if key not in ("", "*")]
    return _plant(
        value, path, lambda old: appended(text, old) if first and old else appended(old, text), named=False
    )


def _plant(value: Any, path: list[str], add: Callable[[str], str], *, named: bool) -> Any:
    if value is None:
        return add("") if named and not path else None
    if isinstance(value, str):
        if not path:
            return add(value)
        data = parsed(value)
        changed = data if data is value else _plant(data, path, add, named=False)
        return value if changed is data else json.dumps(changed, ensure_ascii=False)
    if isinstance(value, bytes):
        return value if path else add(value.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if isinstance(value, list | tuple) and not is_named_tuple(value):
        return _plant_in_items(value, path, add)
    fields = fields_of(value)
    if path and path[0] in fields:
        changes = {path[0]: _plant(fields[path[0]], path[1:], add, named=True)}
    else:
        keys = _carriers(value, fields, path)
        changes = {key: _plant(fields[key], path, add, named=False) for key in keys}
    changes = {key: item for key, item in changes.items() if item is not fields[key]}
    return replaced(value, changes) if changes else value


def _plant_in_items(items: list[Any] | tuple[Any, ...], path: list[str], add: Callable[[str], str]) -> Any:
    chosen: range | list[int] = range(len(items))
    if path and path[0].isdigit():
        chosen, path = [int(path[0])], path[1:]
    planted = [
        _plant(item, path, add, named=False) if index in chosen else item for index, item in enumerate(items)
    ]
    return items if all(new is old for new, old in zip(planted, items, strict=True)) else type(items)(planted)


def _carriers(value: Any, fields: Mapping[Any, Any], path: list[str]) -> list[Any]:
    """The fields to go on into when the path names none: an envelope's content, or with no path, all."""
    if is_text_block(value):
        return ["text"]
    if isinstance(value, BaseMessage):
        return ["content"] if value.type == "tool" or not path else []
    if isinstance(value, Document):
        return ["page_content"]
    if is_command(value):
        return ["update"]
    if isinstance(fields.get("messages"), list) and any(
        isinstance(m, BaseMessage) for m in fields["messages"]
    ):
        return ["messages"]
    return [] if path else list(fields)


def replaced(value: Any, changes: dict[Any, Any]) -> Any:
    """A shallow copy of a mapping or object with some fields changed."""
    if isinstance(value, Mapping):
        return {**value, **changes}
    if hasattr(value, "_replace"):
        return value._replace(**changes)
    clone = copy.copy(value)
    for key, item in changes.items():
        object.__setattr__(clone, key, item)
    return clone
