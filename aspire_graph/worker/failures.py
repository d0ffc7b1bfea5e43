"""Tell a provider's failures apart. Standard library only: the planner's calls go through it too."""

import re
from collections.abc import Iterator
from typing import Any

from .protocol import Failure

_SPENT = re.compile(r"insufficient_quota|per ?day|daily|credit balance|billing_hard_limit", re.IGNORECASE)
_BAD_KEY = re.compile(r"API_KEY_INVALID|api.key not valid|invalid.(x-)?api.key", re.IGNORECASE)
_DELAY = re.compile(r"retry(?:Delay['\"]?:\s*['\"]?| in )(\d+(?:\.\d+)?)s", re.IGNORECASE)


def _causes(error: BaseException) -> Iterator[Any]:
    cause: BaseException | None = error
    for _ in range(8):
        if cause is not None:
            yield cause
            cause = cause.__cause__ or cause.__context__


def _codes(error: Any) -> list[Any]:
    """Where providers' clients keep the HTTP status. Bedrock's response is a mapping."""
    response = getattr(error, "response", None)
    codes = [getattr(error, "status_code", None), getattr(error, "code", None)]
    if isinstance(response, dict):
        return [*codes, response.get("ResponseMetadata", {}).get("HTTPStatusCode")]
    return [*codes, getattr(response, "status_code", None)]


def classify(error: BaseException) -> Failure:
    causes = list(_causes(error))
    text = " ".join(map(str, causes))
    codes = (code for cause in causes for code in _codes(cause))
    status = next((code for code in codes if isinstance(code, int)), 0)
    names = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    failure: Failure = {"kind": "lasting", "wait": None, "detail": f"{type(error).__name__}: {error}"[:500]}
    if status in (400, 402, 429) and _SPENT.search(text):
        failure["kind"] = "quota"
    elif status in (401, 403) or _BAD_KEY.search(text):
        failure["kind"] = "key"
    elif status == 429:
        failure["kind"] = "rate"
    elif status >= 500 or status == 408 or (not status and re.search("Timeout|Connect|Transport", names)):
        failure["kind"] = "passing"
    headers = (getattr(getattr(cause, "response", None), "headers", None) or {} for cause in causes)
    asked = [*(str(found.get("retry-after", "")) for found in headers), *_DELAY.findall(text)]
    waits = [float(wait) for wait in asked if re.fullmatch(r"\d+(\.\d+)?", wait)]
    return {**failure, "wait": max(waits, default=None)}
