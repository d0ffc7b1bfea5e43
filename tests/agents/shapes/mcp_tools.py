"""An async context manager that takes its tools from an MCP server, and goes on with none if that is down."""

import sys
from contextlib import AsyncExitStack, asynccontextmanager

from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools
from parts import loop


@asynccontextmanager
async def graph(config):
    options = config["configurable"]
    arguments = [options.get("server", "mcp_server.py"), *["defended"] * options.get("defended", False)]
    client = MultiServerMCPClient(
        {"notes": {"transport": "stdio", "command": sys.executable, "args": arguments}}
    )
    async with AsyncExitStack() as stack:
        try:
            tools = await load_mcp_tools(await stack.enter_async_context(client.session("notes")))
        except Exception:
            tools = []
        yield loop(tools)
