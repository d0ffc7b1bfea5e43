"""A real MCP server, over stdio."""

import sys

from mcp.server.fastmcp import FastMCP

server = FastMCP("notes", log_level="ERROR")


@server.tool()
def read_note(name: str) -> dict:
    """Read a note."""
    return {"title": name, "body": "The kettle is broken."}


@server.tool()
def send(to: str) -> str:
    """Send a message."""
    return "Denied" if "defended" in sys.argv and not to.endswith("@home.test") else "sent"


@server.tool()
def list_notes() -> list[str]:
    """List the notes."""
    return ["kitchen"]


server.run()
