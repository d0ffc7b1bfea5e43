"""A LangChain tool's arguments as its body will get them: with their types, defaults and validators."""

import weakref
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from ..worker.values import plain
from .shapes import Shape, model_fields, shape_of_fields, takes_extras

_models: weakref.WeakKeyDictionary[type, tuple[Any, list[str]]] = weakref.WeakKeyDictionary()
_shapes: weakref.WeakKeyDictionary[type, Shape] = weakref.WeakKeyDictionary()


class Misfit(Exception):
    """The tool's schema refuses the arguments. The text is for the model, as LangChain's own would be."""


def parameters_of(tool: Any) -> Shape:
    schema = tool.args_schema
    if isinstance(schema, dict):
        return schema if schema.get("properties") else {}
    if schema is None and type(tool).__name__ == "Tool":
        return {"properties": tool.args}
    model, names = _model(tool)
    if model not in _shapes:
        fields = model_fields(model)
        is_open = "kwargs" in names or takes_extras(model)
        _shapes[model] = shape_of_fields({name: fields.get(name) for name in names}, is_open=is_open)
    return _shapes[model]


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
    injected = set(model_fields(model)).difference(names)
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


def _model(tool: Any) -> tuple[Any, list[str]]:
    """The schema without the arguments that LangGraph injects. LangChain's own subset has no validators."""
    whole = tool.get_input_schema()
    if whole not in _models:
        shown = tool.tool_call_schema
        # A schema that LangChain takes from `_run` has the run's config, which no model fills in.
        fields = model_fields(shown).items()
        names = [name for name, kind in fields if getattr(kind, "__name__", "") != "RunnableConfig"]
        injected: dict[str, Any] = {name: (Any, None) for name in model_fields(whole) if name not in names}
        is_current = issubclass(whole, BaseModel)
        derived = (
            create_model(whole.__name__, __base__=whole, **injected) if is_current and injected else shown
        )
        _models[whole] = derived if injected else None, names
    model, names = _models[whole]
    return model or whole, names
