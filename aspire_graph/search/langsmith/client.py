"""The LangSmith client, set up to send what it is given and no more."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from langsmith import Client, utils
from urllib3.util import Retry

from aspire_graph.errors import UsageError

_ours = threading.local()
_TIMEOUT_MS = (5_000, 15_000)
_REASONS: dict[type[Exception], str] = {
    utils.LangSmithAuthError: "it refused the key",
    utils.LangSmithRateLimitError: "its rate limit is reached",
    utils.LangSmithConnectionError: "it cannot be reached",
    utils.LangSmithRequestTimeout: "it did not answer in time",
}
# The client logs each failure, with a part of the key. We report ours once, in our own words.
logging.getLogger("langsmith.client").addFilter(lambda _: not getattr(_ours, "quiet", False))


@contextmanager
def quietly() -> Iterator[None]:
    _ours.quiet = True
    try:
        yield
    finally:
        _ours.quiet = False


def require_key() -> None:
    if not (os.environ.get("LANGSMITH_API_KEY") or os.environ.get("LANGCHAIN_API_KEY")):
        raise UsageError("LangSmith needs a key. Set LANGSMITH_API_KEY.")


def connect(on_error: Callable[[Exception], None] | None = None) -> Client:
    """It has no thread of its own to hold up an exit, and leaves out this machine's details."""
    require_key()
    return Client(
        auto_batch_tracing=False,
        omit_traced_runtime_info=True,
        tracing_mode="langsmith",
        tracing_sampling_rate=1.0,
        retry_config=Retry(total=0, read=False, respect_retry_after_header=False),
        timeout_ms=_TIMEOUT_MS,
        tracing_error_callback=on_error,
    )


def reason(error: Exception) -> str:
    """Never the error's own text, which may quote a key."""
    if isinstance(error, UsageError):
        return "LANGSMITH_API_KEY is not set"
    cause: BaseException | None = error
    while cause:
        if known := _REASONS.get(type(cause)):  # type: ignore[arg-type]
            return known
        if "Timeout" in type(cause).__name__:
            return "it did not answer in time"
        if status := getattr(getattr(cause, "response", None), "status_code", None):
            return "it refused the key" if status == 403 else f"it answered with HTTP {status}"
        cause = cause.__cause__ or cause.__context__
    return f"the client failed with {type(error).__name__}"
