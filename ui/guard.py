"""What stands before Streamlit: no other site may drive the front end, and the page may load from none."""

import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

# A second line of defence: should some text ever be taken for markup, the browser still fetches nothing.
POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; font-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; script-src 'self' 'wasm-unsafe-eval'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9.-]+))(?::[0-9]{1,5})?")


class Guard:
    """Streamlit's own check covers WebSockets only, and looks up the public address for a foreign origin."""

    def __init__(self, app: ASGIApp, host: str, *, loopback: bool) -> None:
        self._app, self._names, self._loopback = app, {"localhost", host.lower()}, loopback

    def admits(self, host: str, origin: str | None) -> bool:
        found = _HOST.fullmatch(host.lower())
        if not found or (origin is not None and origin.partition("://")[2] != host):
            return False
        name = found["address"] or found["name"]
        try:
            # Unlike a name, an address cannot be made to point somewhere else.
            return ipaddress.ip_address(name).is_loopback or not self._loopback
        except ValueError:
            return name in self._names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        if not self.admits(headers.get("host", ""), headers.get("origin")):
            refusal = PlainTextResponse("Open the address that `aspire-graph ui` printed.", 403)
            return await (refusal if scope["type"] == "http" else WebSocketClose(1008))(scope, receive, send)

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        return await self._app(scope, receive, send_with_policy)
