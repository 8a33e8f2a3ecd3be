"""For the official MCP SDK: `server.middleware.append(CoerceMiddleware(server))`."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import MCPServer

from fastcoerce._core import RECOMMENDED
from fastcoerce._records import LenientOption
from fastcoerce.integrations._mender import Mender

__all__ = ["CoerceMiddleware"]


class CoerceMiddleware:
    """Mends the arguments of each call to one of `server`'s tools."""

    def __init__(self, server: MCPServer[Any], *, lenient: Collection[LenientOption] = RECOMMENDED) -> None:
        self._server, self._mend = server, Mender(lenient)

    async def __call__(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        params = ctx.params or {}
        if ctx.method == "tools/call" and params.get("arguments") is not None:
            for tool in await self._server.list_tools():
                if tool.name == params.get("name"):
                    ctx = replace(
                        ctx,
                        params={**params, "arguments": self._mend(tool.input_schema, params["arguments"])},
                    )
        return await call_next(ctx)
