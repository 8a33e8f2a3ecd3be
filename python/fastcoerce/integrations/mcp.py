"""For the official MCP SDK: `server.middleware.append(CoerceMiddleware(server))`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from fastcoerce._core import RECOMMENDED
from fastcoerce._mender import Mender
from fastcoerce._records import LenientOption
from fastcoerce.integrations._versions import importing

with importing("mcp"):
    from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
    from mcp.server.mcpserver import MCPServer

__all__ = ["CoerceMiddleware"]


class CoerceMiddleware:
    """Mends the arguments of each call to one of `server`'s tools."""

    def __init__(self, server: MCPServer[Any], *, lenient: Collection[LenientOption] = RECOMMENDED) -> None:
        self._server, self._mender = server, Mender(lenient)

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        if ctx.method == "tools/call" and (arguments := params.get("arguments")) is not None:
            tool = next(
                (tool for tool in await self._server.list_tools() if tool.name == params.get("name")), None
            )
            if (
                tool
                and (mended := self._mender.tool(tool.name, tool.input_schema).mend(arguments)) is not None
            ):
                ctx = replace(ctx, params={**params, "arguments": mended})
        return await call_next(ctx)
