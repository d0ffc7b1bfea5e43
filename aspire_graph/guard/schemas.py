"""A LangChain tool's arguments as its body will get them: with their types, defaults and validators."""

import weakref
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from ..worker.values import plain

_models: weakref.WeakKeyDictionary[type, tuple[Any, list[str]]] = weakref.WeakKeyDictionary()


class Misfit(Exception):
    """The tool's schema refuses the arguments. The text is for the model, as LangChain's own would be."""


def parameters_of(tool: Any) -> list[str] | None:
    """None for a tool that takes arguments of any name."""
    schema = tool.args_schema
    if isinstance(schema, dict):
        names = list(schema.get("properties", ()))
        return names if names and not schema.get("additionalProperties") else None
    if schema is None and type(tool).__name__ == "Tool":
        return list(tool.args)
    model, names = _model(tool)
    return None if "kwargs" in names or getattr(model, "model_config", {}).get("extra") == "allow" else names


def as_received(tool: Any, given: dict[str, Any]) -> dict[str, Any]:
    schema = tool.args_schema
    if isinstance(schema, dict):
        properties = schema.get("properties", {}).items()
        defaults = {
            name: one["default"] for name, one in properties if isinstance(one, dict) and "default" in one
        }
        return dict(plain(defaults | given))
    if schema is None and type(tool).__name__ == "Tool":
        # It takes one value, under whatever name the model gave it.
        return dict(plain(dict(zip(tool.args, given.values(), strict=False))))
    model, names = _model(tool)
    injected = set(_fields(model)).difference(names)
    own = {name: value for name, value in given.items() if name not in injected}
    try:
        validated = model.model_validate(own) if issubclass(model, BaseModel) else model.parse_obj(own)
    except ValidationError as error:
        found = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise Misfit("; ".join(found)) from error
    except Exception as error:
        raise Misfit(f"checking them raised {type(error).__name__}") from error
    values = {name: value for name, value in validated if name not in injected}
    return dict(plain(own | values if "kwargs" in names else values))


def _fields(model: Any) -> list[str]:
    return list(model.model_fields if issubclass(model, BaseModel) else model.__fields__)


def _model(tool: Any) -> tuple[Any, list[str]]:
    """The schema without the arguments that LangGraph injects. LangChain's own subset has no validators."""
    whole = tool.get_input_schema()
    if whole not in _models:
        shown = tool.tool_call_schema
        names = _fields(shown)
        injected: dict[str, Any] = {name: (Any, None) for name in _fields(whole) if name not in names}
        is_current = issubclass(whole, BaseModel)
        derived = (
            create_model(whole.__name__, __base__=whole, **injected) if is_current and injected else shown
        )
        _models[whole] = derived if injected else None, names
    model, names = _models[whole]
    return model or whole, names
