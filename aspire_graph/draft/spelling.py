"""Spell values and comments as YAML. Names and descriptions come from the agent, and may hold anything."""

import json
import re
from typing import Any

from aspire_graph.rules.base import OLD_BOOLEANS

_PLAIN = re.compile(r"[A-Za-z_$][\w.$/-]*", re.ASCII)
_KEYWORDS = {"true", "false", "null", "y", "n", *OLD_BOOLEANS}


def flow(value: Any) -> str:
    """The value on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    text = json.dumps(value, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)


def remark(text: str, most: int = 100) -> str:
    """Text for a comment: one line, with nothing that YAML, an editor or a terminal would act on."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return line if len(line) <= most else line[: most - 3] + "..."
