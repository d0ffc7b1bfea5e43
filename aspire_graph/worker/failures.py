"""Tell a provider's failures apart. Standard library only: the planner's calls go through it too."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from .protocol import Failure

_SPENT = re.compile(
    r"insufficient_quota|per ?day|daily|credit balance|billing_hard_limit|ServiceQuotaExceeded", re.IGNORECASE
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|api.key not valid|invalid.(x-)?api.key", re.IGNORECASE)
_DELAY = re.compile(r"retry(?:Delay['\"]?:\s*['\"]?| in | after )(\d+(?:\.\d+)?) ?s", re.IGNORECASE)
_FILTERED = re.compile(
    r"content[_ ]filter|ResponsibleAIPolicyViolation|content_policy_violation|invalid_prompt", re.IGNORECASE
)
# What an error says in the middle of a stream, where it has no status.
_THROTTLED = re.compile(r"throttlingException|rate_limit_error", re.IGNORECASE)
_OVERLOADED = re.compile(
    r"overloaded_error|(serviceUnavailable|internalServer|modelStreamError|modelTimeout)Exception",
    re.IGNORECASE,
)
_PASSING = (408, 424)  # Bedrock answers 424 when the model behind it fails.
# These are looked for in the names of an error's classes.
_LOST = re.compile(r"Timeout|Connect|Transport")
_NO_LOGIN = re.compile(r"(No|Partial|Default)CredentialsError|RefreshError|ClientAuthenticationError")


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


def _status(causes: list[Any]) -> int:
    """An error in the middle of a stream comes after a 200, or with no status."""
    codes = (code for cause in causes for code in _codes(cause))
    return next((code for code in codes if isinstance(code, int) and 400 <= code < 600), 0)


def _headers(error: Any) -> Any:
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        return response.get("ResponseMetadata", {}).get("HTTPHeaders", {})
    return getattr(response, "headers", None) or {}


class RefusedReply(NamedTuple):
    fault: Literal["blocked", "truncated"]
    input_tokens: int
    output_tokens: int


def refused_reply(error: BaseException) -> RefusedReply | None:
    """Some clients raise an error for a prompt or a reply that was filtered or cut off. That is no outage."""
    names = {kind.__name__ for kind in type(error).__mro__}
    usage = getattr(getattr(error, "completion", None), "usage", None)
    read, written = (getattr(usage, f"{part}_tokens", 0) or 0 for part in ("prompt", "completion"))
    if "LengthFinishReasonError" in names:
        return RefusedReply("truncated", read, written)
    causes = list(filter(None, [error, error.__cause__]))
    said = " ".join(f"{cause} {getattr(cause, 'code', '')}" for cause in causes)
    filtered = _status(causes) in (0, 400) and _FILTERED.search(said)
    if filtered or names & {"ContentFilterFinishReasonError", "OpenAIRefusalError"}:
        return RefusedReply("blocked", read, written)
    return None


def classify(error: BaseException) -> Failure:
    causes = list(_causes(error))
    text, status = " ".join(map(str, causes)), _status(causes)
    names = " ".join(kind.__name__ for cause in causes for kind in type(cause).__mro__)
    failure: Failure = {"kind": "lasting", "wait": None, "detail": f"{type(error).__name__}: {error}"[:500]}
    interrupted = _LOST.search(names) or _OVERLOADED.search(text)
    if status == 402 or (status in (400, 429) and _SPENT.search(text)):
        failure["kind"] = "quota"
    elif status in (401, 403) or _BAD_KEY.search(text):
        failure["kind"] = "key"
    elif status == 429 or (not status and _THROTTLED.search(text)):
        failure["kind"] = "rate"
    elif status >= 500 or status in _PASSING or (not status and interrupted):
        failure["kind"] = "passing"
    elif _NO_LOGIN.search(names):
        failure["kind"] = "key"
    asked = [(delay, 1) for delay in _DELAY.findall(text)]
    for headers in map(_headers, causes):
        asked += [(str(headers.get("retry-after", "")), 1), (str(headers.get("retry-after-ms", "")), 1000)]
    waits = [float(wait) / unit for wait, unit in asked if re.fullmatch(r"\d+(\.\d+)?", wait)]
    return {**failure, "wait": max(waits, default=None)}
