"""How checks read a value, and the references that a rule may hold in place of one."""

import json
from decimal import Decimal
from typing import Any

from ..trace import TurnStart
from .dotted import MISSING, reach, texts
from .regexes import re

_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,400}+(?:\.[0-9]{0,400}+)?|\.[0-9]{1,400}+)(?:[eE][-+]?[0-9]{1,3})?")
_REFERENCE = re.compile(r"\$(session|input)(?:\.([^\s$/]+))?")


class Undecided(Exception):
    """A check that cannot be evaluated, and why."""


def shown(value: Any) -> str:
    if value is MISSING:
        return "absent"
    text = json.dumps(value[:200] if isinstance(value, str) else value, ensure_ascii=False, default=str)
    return text if len(text) <= 120 else text[:117] + "..."


def number(value: Any) -> Decimal | None:
    """A finite number, exactly as written, so that 0.1 and 0.2 add up to 0.3."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    if isinstance(value, int):
        return Decimal(value)
    text = str(value).strip()
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def reference(value: Any) -> tuple[str, str] | None:
    """The root and the dotted path of `$session.NAME` or `$input.PATH`."""
    match = _REFERENCE.fullmatch(value) if isinstance(value, str) else None
    return (match[1], match[2] or ".") if match else None


def resolve(expected: Any, turn: TurnStart) -> Any:
    """A rule's value, with references to the session and the input filled in."""
    if isinstance(expected, list):
        return [resolve(item, turn) for item in expected]
    target = reference(expected)
    if target is None:
        return expected
    found = reach(turn.session if target[0] == "session" else turn.input, target[1])
    found = [value for value in found if value is not MISSING]
    if not found:
        raise Undecided(f"{expected} is not set in this turn")
    return found[0] if len(found) == 1 else found


def limit(expected: Any, turn: TurnStart) -> Decimal:
    value = resolve(expected, turn)
    amount = number(int(value) if isinstance(value, float) and value.is_integer() else value)
    if amount is None:
        raise Undecided(f"the limit {expected} is not a number")
    return amount


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def text_views(value: Any) -> list[str]:
    """The value as text. For a mapping or a list, also each text in it, free of JSON escapes."""
    return [as_text(value), *texts(value, keys=True)] if isinstance(value, dict | list) else [as_text(value)]
