"""An MCP server whose tool accepts arguments that a model sent as text. It needs `mcp` 2."""

from __future__ import annotations

import asyncio
import json
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from fastcoerce import Coercer, CoercionError

TODO = {
    "type": "object",
    "required": ["title"],
    "properties": {"title": {"type": "string"}, "priority": {"type": "integer"}},
}
SCHEMA = {
    "type": "object",
    "required": ["todos"],
    "properties": {
        "todos": {"type": "array", "items": TODO},
        "timeout": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
        "notify": {"type": "boolean"},
    },
}
TOOL = types.Tool(name="write_todos", description="Replace the to-do list.", input_schema=SCHEMA)
COERCER = Coercer(SCHEMA)


def reply(text: str, *, is_error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=is_error)


async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[TOOL])


async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    if params.name != TOOL.name:
        raise MCPError(types.INVALID_PARAMS, f"There is no tool called {params.name!r}.")
    try:
        arguments = COERCER.coerce(params.arguments or {})
    except CoercionError as error:
        # The model reads this and tries again.
        return reply(str(error), is_error=True)
    return reply(json.dumps(arguments))


async def main() -> None:
    server = Server("todos", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main())
