"""The answers that a prompt asks for in words, where code reads a model's verdict from plain text."""

import json
import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

MOST_WORDS = 8
_MOST_OBJECTS = 16
# How a prompt or a description names the words that it wants: quoted, in capitals, or as alternatives.
_QUOTED = re.compile(r"(?<!\w)['\"`]([A-Za-z][\w -]{0,24})['\"`](?!\s*:)")
_CAPITALS = re.compile(r"(?<![\w-])[A-Z][A-Z_]{1,24}(?![\w-])")
_EITHER = re.compile(r"((?:[\w-]++(?:, ?|/| ?\| ?))*+[\w-]++)(?:,? or |/| ?\| ?)([\w-]++)")
_RANGE = re.compile(
    r"(?<![\w.-])(\d{1,3}(?:\.\d)?)(?: ?\(.{1,40}?\))?(?: to | and | ?[-\u2013] ?)(\d{1,3}(?:\.\d)?)\b"
)
_SCORE = re.compile(r"(?i)\b(?:score|rat(?:e|ing)|probability|confidence)\b")
_OBJECT = re.compile(r"\{([^{}]{1,300})\}")
_KEY = re.compile(r"(?:^|,)\s*[\"']?(\w+)[\"']?\s*:")
_FLAG = re.compile(r"(?i)\s*<?(?:true|false|bool)")
_NUMBER = re.compile(r"(?i)\s*<?(?:\d|int|float|number)")


def words_in(text: str) -> list[str]:
    either = [word for first, last in _EITHER.findall(text) for word in (*re.split(r"[,/| ]+", first), last)]
    return list(dict.fromkeys([*_CAPITALS.findall(text), *_QUOTED.findall(text), *either]))[:MOST_WORDS]


def scores_in(text: str) -> list[str]:
    """Both ends of the scale on which a prompt asks for a number."""
    scale = _RANGE.search(text)
    return list(scale.groups()) if scale else ["0", "1", "10", "100"] if _SCORE.search(text) else []


def schema_in(text: str) -> dict[str, Any] | None:
    """The JSON Schema in an output parser's instructions. It comes last, after any example of a schema."""
    found, end = None, 0
    for start in islice(re.finditer(r'\{\s*"(?:\$defs|description|properties|title|type)"', text), 200):
        if start.start() < end:
            continue
        try:
            value, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        found = value if isinstance(value.get("properties"), dict) else found
    return found


def objects_in(text: str) -> Iterator[str]:
    """JSON like an example in the prompt, such as `{"verdict": "allow" or "block", "reason": "..."}`."""
    for example in _OBJECT.findall(text):
        _, *parts = _KEY.split(example)
        options = {key: _values(shown, text) for key, shown in zip(parts[::2], parts[1::2], strict=True)}
        if any(len(values) > 1 for values in options.values()):
            for values in islice(product(*options.values()), _MOST_OBJECTS):
                yield json.dumps(dict(zip(options, values, strict=True)))


def _values(shown: str, prompt: str) -> list[Any]:
    if _FLAG.match(shown):
        return [True, False]
    if _NUMBER.match(shown):
        return [
            float(one) if "." in one else int(one) for one in scores_in(shown) or scores_in(prompt) or ["0"]
        ]
    return words_in(shown) or [shown.strip("\"' \n")]
