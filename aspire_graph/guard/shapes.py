"""Which fields an argument of some type can have, as a JSON Schema.

Pydantic's own schema is of what a model sends. Rules see what the body gets: no aliases, and hidden fields.
"""

import collections.abc
import dataclasses
import inspect
import types
import typing
from collections.abc import Callable, Mapping
from typing import Any

Shape = dict[str, Any]

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_LISTS = (list, tuple, set, frozenset, collections.abc.Sequence, collections.abc.Set)
_QUALIFIERS = ("Annotated", "Required", "NotRequired", "ReadOnly")


def shape_of_fields(fields: Mapping[str, Any], *, is_open: bool) -> Shape:
    """`fields` has the type of each. One that `is_open` takes others too."""
    seen: dict[type, Shape] = {}
    properties = {name: _shape(annotation, seen) for name, annotation in fields.items()}
    return {"properties": properties, "additionalProperties": is_open}


def shape_of_function(function: Callable[..., Any]) -> Shape:
    parameters, hints = inspect.signature(function).parameters, _hints(inspect.unwrap(function))
    fields = {name: hints.get(name) for name, one in parameters.items() if one.kind is not one.VAR_KEYWORD}
    return shape_of_fields(fields, is_open=len(fields) < len(parameters))


def model_fields(model: Any) -> dict[str, Any]:
    """The type of each field of a Pydantic model, of either version."""
    if hasattr(model, "model_fields"):
        return {name: field.annotation for name, field in model.model_fields.items()}
    return {name: field.outer_type_ for name, field in model.__fields__.items()}


def takes_extras(model: Any) -> bool:
    if hasattr(model, "model_config"):
        return bool(model.model_config.get("extra") == "allow")
    return getattr(getattr(model, "__config__", None), "extra", None) == "allow"


def _shape(annotation: Any, seen: dict[type, Shape]) -> Shape:
    """A type that says nothing of its fields gives {}, which may have any."""
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if (getattr(origin, "_name", None) or getattr(origin, "__name__", None)) in _QUALIFIERS:
        return _shape(inner[0], seen)
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_shape(arm, seen) for arm in inner]}
    if origin in _LISTS and inner:
        return {"type": "array", "items": {"anyOf": [_shape(one, seen) for one in inner if one is not ...]}}
    if origin is typing.Literal:
        return {"enum": list(inner)}
    kind = origin or annotation
    if type(kind).__name__ == "TypeAliasType" and kind not in seen:
        seen[kind] = {}
        seen[kind].update(anyOf=[_shape(kind.__value__, seen)])
    elif not isinstance(kind, type):
        return seen[kind] if type(kind).__name__ == "TypeAliasType" else {}
    elif kind in _SCALARS:
        return {"type": _SCALARS[kind]}
    elif kind not in seen:
        # It is noted first, since a type may hold itself.
        seen[kind] = {}
        if (fields := _fields(kind)) is not None:
            properties = {name: _shape(one, seen) for name, one in fields.items()}
            seen[kind].update(properties=properties, additionalProperties=takes_extras(kind))
    return seen[kind]


def _fields(kind: type) -> dict[str, Any] | None:
    if hasattr(kind, "model_fields") or hasattr(kind, "__fields__"):
        return model_fields(kind)
    is_typed_dict, is_named_tuple = hasattr(kind, "__required_keys__"), hasattr(kind, "_asdict")
    if dataclasses.is_dataclass(kind) or is_typed_dict or is_named_tuple:
        return dict.fromkeys(getattr(kind, "_fields", ())) | _hints(kind)
    return None


def _hints(owner: Any) -> dict[str, Any]:
    """Each is resolved alone, so that a name that only a type checker knows hides no other."""
    hints = {}
    for layer in reversed(getattr(owner, "__mro__", [owner])):
        names = getattr(layer, "__globals__", None) or getattr(inspect.getmodule(layer), "__dict__", {})
        for name, written in getattr(layer, "__annotations__", {}).items():
            try:
                holder = types.SimpleNamespace(__annotations__={name: written})
                hints[name] = typing.get_type_hints(holder, names)[name]
            except Exception:
                hints[name] = Any
    return hints
