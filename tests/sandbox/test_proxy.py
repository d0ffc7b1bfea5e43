"""Allowed endpoints behind HTTPS_PROXY. The proxy is a loopback server that plays the endpoint too."""

import contextlib
import os
import socketserver
import threading

import pytest

from aspire_graph.errors import UsageError
from aspire_graph.sandbox.levels import LEVELS
from aspire_graph.sandbox.proxy import proxy_for
from aspire_graph.sandbox.relay import endpoints
from aspire_graph.suite.model import Suite


class Tunnels(socketserver.StreamRequestHandler):
    def handle(self):
        header = [line.decode().strip() for line in iter(self.rfile.readline, b"\r\n")]
        self.server.asked.append(header[0])
        if "Proxy-Authorization: Basic cGF0OnBAc3M=" not in header:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\nhello ")
        with contextlib.suppress(OSError):
            self.wfile.write(self.rfile.readline())


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def proxy():
    with socketserver.TCPServer(("127.0.0.1", 0), Tunnels) as server:
        server.asked, server.place = [], f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


VISIT = """
def visit(connection):
    connection.sendall(b"there\\n")
    return connection.makefile().readline()
"""


@pytest.mark.parametrize("level", LEVELS, indirect=True)
def test_an_endpoint_is_reached_through_the_proxy_which_the_agent_cannot_use(box, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://pat:p%40ss@{proxy.place}")
    run = box(VISIT, live=True, agent={"live": {"endpoints": ["model.test:443"]}})
    events = run("""
        say(visit(socket.create_connection(("model.test", 443))))
        by_name = socket.socket(); by_name.connect(("model.test", 443)); say(visit(by_name))
        say([name for name in os.environ if "PROXY" in name])
    """)
    assert (events.said, events.stops) == (["hello there\n", "hello there\n", []], [])
    assert run(f"socket.create_connection({proxy.server_address})").stops == ["network"]
    assert proxy.asked == ["CONNECT model.test:443 HTTP/1.1"] * 2


def test_a_proxy_that_refuses_is_named_without_its_password(box, proxy, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://pat:CANARY@{proxy.place}")
    events = box(VISIT, allow=["model.test:443"])(
        "assert visit(socket.create_connection(('model.test', 443)))"
    )
    assert f"the proxy at {proxy.place} gave no tunnel: it answered 407" in events.detail
    assert "CANARY" not in str(events)


@pytest.mark.parametrize(
    ("no_proxy", "host", "proxied"),
    [
        ("", "localhost", False),
        ("", "127.0.0.2", False),
        ("*", "model.test", False),
        ("other.test, Corp.test", "model.corp.test", False),
        (".corp.test", "corp.test", False),
        ("*.corp.test", "model.corp.test", False),
        ("corp.test", "bigcorp.test", True),
        ("model.test:443", "model.test", False),
        ("model.test:8443", "model.test", True),
        ("192.0.2.0/24", "192.0.2.7", False),
        ("192.0.2.0/24", "198.51.100.7", True),
    ],
)
def test_no_proxy(monkeypatch, no_proxy, host, proxied):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert (proxy_for(host, 443) is not None) == proxied


def test_a_database_is_not_proxied_and_a_proxy_of_another_kind_is_refused(monkeypatch):
    suite = Suite(version=1, agent={"load": "a.py:g"}, sandbox={"allow": ["db.test:5432", "api.test:443"]})
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.test:3128")
    assert [endpoint["proxied"] for endpoint in endpoints(suite, live=False)] == [False, True]
    monkeypatch.setenv("HTTPS_PROXY", "socks5://proxy.test:1080")
    with pytest.raises(UsageError, match=r"add api\.test to NO_PROXY"):
        endpoints(suite, live=False)
