"""The meter counts and repeats requests, so a model's client must not do so behind its back."""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

_CLIENTS = ("root_client", "root_async_client", "client", "async_client", "_client", "_async_client")
_Request = tuple[str, str]
_on_request: ContextVar[Callable[[_Request], None] | None] = ContextVar("aspire_on_request", default=None)
# Where each HTTP library sends one request, and how to read its method and address from the arguments.
_SENDERS: list[tuple[str, str, str, Callable[..., tuple[Any, Any]]]] = [
    *(
        (module, kind, method, lambda _, request, *__, **___: (request.method, request.url))
        for module in ("httpx", "httpx2")
        for kind, method in (
            ("HTTPTransport", "handle_request"),
            ("AsyncHTTPTransport", "handle_async_request"),
        )
    ),
    (
        "urllib3",
        "HTTPConnectionPool",
        "_make_request",
        lambda _, conn, method, url, *__, **___: (method, url),
    ),
    ("aiohttp", "ClientSession", "_request", lambda _, method, str_or_url, **__: (method, str_or_url)),
]


def without_own_retries(model: Any) -> None:
    if "max_retries" in getattr(type(model), "model_fields", ()):
        # Google's client counts attempts, and takes 0 for its default.
        model.max_retries = int("google" in model._llm_type)
    # Most have built their client by now. Some keep only one of its resources, as Groq's does.
    held: list[Any] = [vars(model).get(name) for name in _CLIENTS]
    held += [getattr(one, "_client", None) for one in held]
    for client in held:
        if isinstance(getattr(client, "max_retries", None), int):
            client.max_retries = 0
        if type(client).__module__.startswith(("botocore.", "aiobotocore.")):
            service = client.meta.service_model.service_id.hyphenize()
            client.meta.events.unregister(f"needs-retry.{service}", unique_id=f"retry-config-{service}")


@contextlib.contextmanager
def noticing_retries(before_retry: Callable[[], Any]) -> Iterator[None]:
    """For a client that retries all the same: it is about to post to an address for a second time."""
    posted: set[_Request] = set()

    def on_request(request: _Request) -> None:
        if request in posted and request[0] == "POST":
            before_retry()
        posted.add(request)

    for module, name, method, read in _SENDERS:
        kind = getattr(sys.modules.get(module), name, None)
        send = getattr(kind, method, None)
        if send and not hasattr(send, "aspire_watched"):
            setattr(kind, method, _watched(send, read))
    token = _on_request.set(on_request)
    try:
        yield
    finally:
        _on_request.reset(token)


def _watched(send: Callable[..., Any], read: Callable[..., tuple[Any, Any]]) -> Callable[..., Any]:
    def notice(args: tuple[Any, ...], options: dict[str, Any]) -> None:
        if on_request := _on_request.get():
            method, address = read(*args, **options)
            on_request((str(method).upper(), str(address)))

    def watched(*args: Any, **options: Any) -> Any:
        notice(args, options)
        return send(*args, **options)

    async def awaited(*args: Any, **options: Any) -> Any:
        notice(args, options)
        return await send(*args, **options)

    wrapper = functools.wraps(send)(awaited if inspect.iscoroutinefunction(send) else watched)
    vars(wrapper)["aspire_watched"] = True
    return wrapper
