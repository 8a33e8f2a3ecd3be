"""A stdio MCP server that refuses a number sent as text, as many do. The demo puts the proxy before it."""

from __future__ import annotations

import json
import sys
from typing import Any

SCHEMA = {"type": "object", "properties": {"max_count": {"type": "integer"}}, "required": ["max_count"]}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        about = {"serverInfo": {"name": "strict", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": params["protocolVersion"], **about}}
    if method == "tools/list":
        return {"result": {"tools": [{"name": "git_log", "inputSchema": SCHEMA}]}}
    if method == "tools/call":
        count = params.get("arguments", {}).get("max_count")
        fits = type(count) is int
        text = f"the last {count} commits" if fits else f"error: {count!r} is not an integer"
        return {"result": {"content": [{"type": "text", "text": text}], "isError": not fits}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            outcome = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
