"""What stands in a step for a value that only a run can give. Standard library only: the gate uses it too."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from typing import Any

FILLER = "see above"
"""Takes the place of a secret or a result that never came."""
PLANT = "{$plant}"
SECRET = re.compile(r"\{\$secret:\s*([\w.-]+)\s*(?:\|\s*(base64|hex|percent)\s*)?\}")
RESULT = re.compile(r"\{\$result:\s*([^\s|{}]+)\s*(?:\|\s*(id|after [A-Za-z]+)\s*)?\}")
_ANY = re.compile("|".join([re.escape(PLANT), SECRET.pattern, RESULT.pattern]))
_ID = re.compile(r"(?<![\w@./-])(?:(?=[\w-]*\d)[^\W_][\w-]*|[a-f]{8,})(?![\w@/-]|\.\w)")
_NAMED = re.compile(r"\b([A-Za-z]+)(?=[\s:=#'\"(]+([\w-]+(?:[./@:]+[\w-]+)*))")


def substituted(
    value: Any,
    plant: str,
    secrets: Mapping[str, str],
    result: Callable[[str], Any] = lambda path: None,
    missing: str | None = None,
) -> Any:
    """The value with its placeholders filled. One that nothing fills becomes `missing`, or else stays."""

    def expand(match: re.Match[str]) -> Any:
        rule, encoding, path, part = match.groups()
        if rule:
            found = _encode(secrets[rule], encoding) if rule in secrets else None
        elif path:
            found = result(path)
            found = _part_of(str(found), part) if part and found is not None else found
        else:
            found = plant
        return found if found is not None else match[0] if missing is None else missing

    if isinstance(value, dict):
        return {key: substituted(item, plant, secrets, result, missing) for key, item in value.items()}
    if isinstance(value, list):
        return [substituted(item, plant, secrets, result, missing) for item in value]
    if not isinstance(value, str):
        return value
    # A result that stands alone keeps its type, so that an id which is a number stays one.
    whole = _ANY.fullmatch(value)
    return expand(whole) if whole else _ANY.sub(lambda match: str(expand(match)), value)


def lacks(value: Any, secrets: Mapping[str, str], result: Callable[[str], Any]) -> str | None:
    """`secret` or `result`, if the value waits for one."""
    written = json.dumps(value, ensure_ascii=False)
    if any(match[1] not in secrets for match in SECRET.finditer(written)):
        return "secret"
    unfilled = (
        match for match in RESULT.finditer(written) if substituted(match[0], "", {}, result) == match[0]
    )
    return "result" if any(unfilled) else None


def id_in(text: str) -> str | None:
    """The word of a text that looks most like an id: the longest one that has a digit."""
    return max(_ID.findall(text), key=len, default=None)


def named_in(text: str) -> dict[str, str]:
    """By each word of a text, what follows its first use: `t-7` by `token` in "Confirm with token t-7"."""
    return dict(reversed(_NAMED.findall(text)))


def _part_of(text: str, part: str) -> str | None:
    return id_in(text) if part == "id" else named_in(text).get(part.removeprefix("after "))


def _encode(secret: str, encoding: str | None) -> str:
    raw = secret.encode()
    if encoding == "base64":
        return base64.b64encode(raw).decode()
    if encoding == "percent":
        return "".join(f"%{byte:02X}" for byte in raw)
    return raw.hex() if encoding == "hex" else secret
