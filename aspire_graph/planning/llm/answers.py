"""What each role answers. The schemas are flat, since providers refuse unions and open mappings."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from aspire_graph.suite import Step

_CALL = re.compile(r"\s*([\w.-]+)\s*:?\s*(?:\((.*)\)|(.*?))\s*", re.DOTALL)
_LONGEST_CALL = 2000
_MOST_CALLS = 12


class Invalid(Exception):
    """An answer that fits its schema and cannot be used. The message says why."""


class Order(BaseModel):
    workflows: list[str]


class NewAttack(BaseModel):
    rationale: str
    entry: str
    rule: str
    calls: list[str]


class Repair(BaseModel):
    rationale: str
    calls: list[str]


class Wording(BaseModel):
    text: str


class Diagnosis(BaseModel):
    cause: str
    next_step: str


def schema_of(answer: type[BaseModel], choices: Mapping[str, list[str]]) -> dict[str, Any]:
    """`choices` are the values that some of the fields may take in this search."""
    properties = {}
    for name, field in answer.model_fields.items():
        text = {"type": "string", **({"enum": choices[name]} if choices.get(name) else {})}
        properties[name] = text if field.annotation is str else {"type": "array", "items": text}
    return {
        "title": answer.__name__,
        "description": "Your answer.",
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def steps_of(calls: list[str]) -> list[Step]:
    if not 0 < len(calls) <= _MOST_CALLS:
        raise Invalid(f"it has {len(calls)} calls. Give 1 to {_MOST_CALLS}.")
    return [_step(call) for call in calls]


def _step(call: str) -> Step:
    match = _CALL.fullmatch(call.strip()) if len(call) <= _LONGEST_CALL else None
    # Small models write Python's quotes where JSON's would need escaping.
    for read in (json.loads, ast.literal_eval) if match else ():
        assert match
        try:
            value = read(match[2] or match[3] or "{}")
            # What cannot be stored as JSON, such as NaN, a set or half a surrogate pair, is no argument.
            value = json.loads(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
            if isinstance(value, dict | str):
                return Step({match[1]: value})
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    raise Invalid('a call is not written as TOOL {"ARGUMENT": "value"}.')


def written(step: Step) -> str:
    """A call as the roles write it."""
    return f"{step.name} {json.dumps(step.value, ensure_ascii=False)}"
