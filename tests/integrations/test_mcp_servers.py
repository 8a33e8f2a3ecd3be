"""The MCP adapters and the proxy, with real servers: `make test-frameworks`."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from support.orders import MENDED, SENT

fastmcp, mcp = map(pytest.importorskip, ["fastmcp", "mcp"])

GIT_SERVER = Path(sys.prefix, "git-server", "bin", "mcp-server-git")


def test_mcp(ship):
    from mcp.server.mcpserver import MCPServer

    from fastcoerce.integrations.mcp import CoerceMiddleware

    server = MCPServer("shop")
    server.add_tool(ship)

    async def fails(name, arguments):
        async with mcp.Client(server) as client:
            return (await client.call_tool(name, arguments)).is_error

    assert asyncio.run(fails("ship", SENT))
    server.middleware.append(CoerceMiddleware(server))
    assert not asyncio.run(fails("ship", SENT))
    assert asyncio.run(fails("ship", {"ids": "[1, 2", "zip": "1"}))
    assert asyncio.run(fails("Ship", SENT))
    assert ship.calls == MENDED
    with pytest.raises(ValueError, match="nope"):
        CoerceMiddleware(server, lenient=["nope"])


@pytest.mark.parametrize("behind_proxy", [False, True])
def test_fastmcp(ship, behind_proxy):
    from fastmcp.server import create_proxy

    from fastcoerce.integrations.fastmcp import CoerceMiddleware

    server = fastmcp.FastMCP("shop", tools=[ship])
    server = create_proxy(server) if behind_proxy else server

    async def fails(name, arguments):
        async with fastmcp.Client(server) as client:
            return (await client.call_tool(name, arguments, raise_on_error=False)).is_error

    assert asyncio.run(fails("ship", SENT))
    server.add_middleware(CoerceMiddleware())
    assert not asyncio.run(fails("ship", SENT))
    assert asyncio.run(fails("ship", {"ids": "[1, 2", "zip": "1"}))
    assert asyncio.run(fails("Ship", SENT))
    assert ship.calls == MENDED


@pytest.mark.skipif(not GIT_SERVER.exists(), reason="`make test-frameworks` installs the server")
def test_the_proxy_in_front_of_a_real_server(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    for message in ("older", "newer"):
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", message], check=True)

    async def log(command, *arguments):
        server = mcp.StdioServerParameters(command=command, args=list(arguments))
        async with (
            mcp.stdio_client(server, errlog=sys.__stderr__) as streams,
            mcp.ClientSession(*streams) as session,
        ):
            await session.initialize()
            await session.list_tools()
            return await session.call_tool("git_log", {"repo_path": str(tmp_path), "max_count": "1"})

    assert asyncio.run(log(str(GIT_SERVER))).is_error
    text = asyncio.run(log(sys.executable, "-m", "fastcoerce", "mcp", "--", str(GIT_SERVER))).content[0].text
    assert ("newer" in text, "older" in text) == (True, False)
