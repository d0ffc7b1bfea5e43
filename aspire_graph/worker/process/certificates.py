"""Read a client's trusted certificates when it first connects, in place of when it is built.

Parsing a bundle takes tens of milliseconds, a model client does it several times, and most trials never
connect. A context that is used in some way not covered here trusts nothing, so it fails closed.
"""

import functools
import os
import ssl
import threading
from collections.abc import Callable
from typing import Any

from ..containment.view import is_library

_LOADS = ("load_verify_locations", "set_default_verify_paths")
_USES = ("wrap_socket", "wrap_bio", "get_ca_certs", "cert_store_stats")
_WAITING = "_aspire_certificates"
_loading = threading.RLock()


def defer_loading() -> None:
    for names, wrap in ((_LOADS, _later), (_USES, _first)):
        for name in names:
            setattr(ssl.SSLContext, name, wrap(getattr(ssl.SSLContext, name)))


def _later(load: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(load)
    def remember(context: ssl.SSLContext, *args: Any, **options: Any) -> None:
        work = functools.partial(load, context, *args, **options)
        if all(map(_is_stock, filter(None, [*args, *options.values()]))) and _can_wait(load, args, options):
            vars(context).setdefault(_WAITING, []).append(work)
        else:
            work()

    return remember


def _can_wait(load: Callable[..., None], args: tuple[Any, ...], options: dict[str, Any]) -> bool:
    return load.__name__ == "set_default_verify_paths" or any([*args, *options.values()])


def _is_stock(path: Any) -> bool:
    """A bundle that a library or the system ships. An error in the agent's own must show where it did."""
    return isinstance(path, str) and (is_library(path) or path.startswith("/etc/")) and os.path.exists(path)


def _first(use: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(use)
    def loaded(context: ssl.SSLContext, *args: Any, **options: Any) -> Any:
        with _loading:
            for work in vars(context).pop(_WAITING, ()):
                work()
        return use(context, *args, **options)

    return loaded
