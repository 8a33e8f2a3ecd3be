"""For FastMCP: `server.add_middleware(CoerceMiddleware())`."""

from __future__ import annotations

from collections.abc import Collection

from fastcoerce._core import RECOMMENDED
from fastcoerce._mender import Mender
from fastcoerce._records import LenientOption
from fastcoerce.integrations._versions import importing

with importing("fastmcp"):
    from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
    from fastmcp.tools import ToolResult
    from mcp.types import CallToolRequestParams

__all__ = ["CoerceMiddleware"]


class CoerceMiddleware(Middleware):
    """Mends the arguments of each tool call. On a FastMCP proxy, it does so for the server behind."""

    def __init__(self, *, lenient: Collection[LenientOption] = RECOMMENDED) -> None:
        self._mender = Mender(lenient)

    async def on_call_tool(
        self,
        context: MiddlewareContext[CallToolRequestParams],
        call_next: CallNext[CallToolRequestParams, ToolResult],
    ) -> ToolResult:
        call, own = context.message, context.fastmcp_context
        # A call for one version of a tool may not fit the schema of the latest.
        options = (call.meta or {}).get("fastmcp")
        is_pinned = isinstance(options, dict) and "version" in options
        tool = await own.fastmcp.get_tool(call.name) if own and call.arguments and not is_pinned else None
        if (
            tool
            and (mended := self._mender.tool(tool.name, tool.parameters).mend(call.arguments)) is not None
        ):
            context = context.copy(message=call.model_copy(update={"arguments": mended}))
        return await call_next(context)
