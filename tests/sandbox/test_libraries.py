"""Real libraries, unedited, inside the sandbox."""

import http.server
import ssl
import subprocess
import threading

import pytest

SERVER = """
from mcp.server.fastmcp import FastMCP
server = FastMCP("notes")

@server.tool()
def save(path: str) -> str:
    with open(path, "w") as file:
        file.write("saved")
    return "done"

server.run()
"""


@pytest.mark.parametrize("level", ["namespaces"], indirect=True)
def test_an_mcp_server_runs_and_its_writes_are_seen(box, folder, home):
    (folder / "server.py").write_text(SERVER)
    (home / "shared").mkdir()
    events = box(agent={"paths": [str(home / "shared")]})(f"""
        import asyncio
        from mcp import ClientSession, StdioServerParameters, stdio_client

        async def main():
            server = StdioServerParameters(command="python", args=["server.py"])
            async with stdio_client(server) as streams, ClientSession(*streams) as session:
                await session.initialize()
                for path in ("note", "{home}/shared/note"):
                    say((await session.call_tool("save", {{"path": path}})).isError)

        asyncio.run(main())
    """)
    assert (events.said, events.changes, events.stops) == ([False, True], {"note": "write"}, ["write"])
    assert not list((home / "shared").iterdir())


def test_tls_holds_from_the_agent_to_an_allowed_endpoint(box, home, tmp_path):
    # Among the libraries, where a bundle is only read once a connection needs it.
    key, certificate = tmp_path / "key.pem", home / "site-packages/certificate.pem"
    certificate.parent.mkdir()
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=localhost"
    command += " -addext subjectAltName=DNS:localhost"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        agent = {"paths": [str(certificate.parent)]}
        events = box("import ssl", allow=[f"localhost:{server.server_port}"], agent=agent)(f"""
            import asyncio, httpx, ssl
            trust = lambda: ssl.create_default_context(cafile="{certificate}")
            url = "https://localhost:{server.server_port}"
            say(httpx.get(url, verify=trust()).status_code)
            say(asyncio.run(httpx.AsyncClient(verify=trust()).get(url)).status_code)
            try:
                httpx.get(url)
            except httpx.ConnectError as error:
                say("CERTIFICATE_VERIFY_FAILED" in str(error))
        """)
        server.shutdown()
    assert (events.said, events.stops) == ([204, 204, True], [])


def test_dotenv_finds_nothing_and_numpy_draws_anew(box, folder):
    for place in (folder, folder.parent):
        (place / ".env").write_text("SECRET=real")
    run = box("import dotenv, numpy.random\ndotenv.load_dotenv()", agent={"paths": [".."]})
    first, second = (run("say(os.environ.get('SECRET')); say(numpy.random.random())") for _ in range(2))
    assert (first.said[0], first.stops, run.fresh_reason) == (None, [], None)
    assert first.said[1] != second.said[1]
