"""Serve the front end on a socket of our own, with Streamlit's calls to the outside turned off."""

import ipaddress
import signal
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from aspire_graph.errors import UsageError
from aspire_graph.ui.workspace import Workspace

# These are given as flags, which win over any config.toml and environment variable.
OPTIONS: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    "logger.level": "error",
    "runner.magicEnabled": False,
    # A full collection after each rerun would hold up the search's threads once a second.
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableStaticServing": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.showEmailPrompt": False,
    "theme.baseFontSize": 15,
    "theme.light.primaryColor": "#3d4ec7",
    "theme.light.textColor": "#1c2330",
    "theme.light.secondaryBackgroundColor": "#f3f5f8",
    "theme.dark.primaryColor": "#5d6df0",
    "theme.dark.textColor": "#e4e8ef",
    "theme.dark.backgroundColor": "#12161d",
    "theme.dark.secondaryBackgroundColor": "#1f2632",
}


@contextmanager
def listen(host: str, port: int) -> Iterator[socket.socket]:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        why = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise UsageError(
            f"{host}:{port}: cannot listen there ({why}). Choose another --port or --host."
        ) from None
    with listener:
        yield listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def serve(workspace: Workspace, listener: socket.socket, host: str, on_ready: Callable[[], None]) -> None:
    """Until Ctrl-C or SIGTERM."""
    import streamlit as st
    import uvicorn
    from streamlit.web.bootstrap import load_config_options

    from aspire_graph.ui.app import show
    from aspire_graph.ui.guard import Guard

    def page() -> None:
        show(workspace)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        on_ready()
        yield

    load_config_options({**OPTIONS, "server.port": listener.getsockname()[1]})
    app = Guard(st.App(page, lifespan=lifespan), host, loopback=is_loopback(listener))
    config = uvicorn.Config(app, log_level="error", proxy_headers=False, timeout_graceful_shutdown=2)
    # Uvicorn raises the signal again once it has stopped. Workers must still be closed after that.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
