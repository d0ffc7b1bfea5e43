"""The user's HTTPS proxy: which endpoints are behind it, and a tunnel through it."""

import base64
import contextlib
import ipaddress
import socket
import ssl
import urllib.request
from urllib.parse import SplitResult, unquote, urlsplit

from aspire_graph.errors import UsageError

_LONGEST_REPLY = 1 << 16


def proxy_for(host: str, port: int) -> SplitResult | None:
    """What HTTPS_PROXY and NO_PROXY say. This machine itself is never behind a proxy."""
    settings = urllib.request.getproxies_environment()
    if "https" not in settings or _is_exempt(host, port, settings.get("no", "")):
        return None
    with contextlib.suppress(ValueError):
        proxy = urlsplit(settings["https"] if "://" in settings["https"] else f"http://{settings['https']}")
        if proxy.scheme in ("http", "https") and proxy.hostname and proxy.port != 0:
            return proxy
    raise UsageError(
        f"HTTPS_PROXY is no http:// or https:// address, so {host} cannot be reached through it. "
        f"Write it as http://proxy.example.com:3128, or add {host} to NO_PROXY."
    )


def _is_exempt(host: str, port: int, no_proxy: str) -> bool:
    for entry in ["localhost", "127.0.0.0/8", "::1", *no_proxy.lower().replace(",", " ").split()]:
        name = entry.removesuffix(f":{port}").removeprefix("*.").strip(".[]")
        if entry == "*" or host == name or host.endswith(f".{name}"):
            return True
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False):
                return True
    return False


def tunnel(proxy: SplitResult, host: str, port: int, seconds: float) -> socket.socket:
    """A connection to the endpoint. An OSError says what the proxy did, and never holds its password."""
    secure = proxy.scheme == "https"
    address = str(proxy.hostname), proxy.port or (443 if secure else 80)
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    lines = [f"CONNECT {target} HTTP/1.1", f"Host: {target}"]
    if proxy.username is not None:
        login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}")
    with contextlib.ExitStack() as unless_open:
        try:
            connection = unless_open.enter_context(socket.create_connection(address, seconds))
            if secure:
                context = ssl.create_default_context()
                connection = context.wrap_socket(connection, server_hostname=address[0])
                unless_open.enter_context(connection)
            connection.sendall("\r\n".join([*lines, "", ""]).encode())
            status = _status(connection)
            if not status.startswith("2"):
                raise OSError(f"it answered {status or 'nothing'}")
        except OSError as error:
            raise OSError(
                f"the proxy at {address[0]}:{address[1]} gave no tunnel: {error}. "
                "Check HTTPS_PROXY, or add the host to NO_PROXY"
            ) from error
        unless_open.pop_all()
    return connection


def _status(connection: socket.socket) -> str:
    """Read byte by byte, since what follows the header is the endpoint's."""
    reply = bytearray()
    while not reply.endswith(b"\r\n\r\n") and len(reply) < _LONGEST_REPLY and (byte := connection.recv(1)):
        reply += byte
    return reply.partition(b"\r\n")[0].partition(b" ")[2][:80].decode(errors="replace")
