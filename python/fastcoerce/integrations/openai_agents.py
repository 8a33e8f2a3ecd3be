"""For the OpenAI Agents SDK: `Agent(tools=[coerce_tool(tool)])`."""

from __future__ import annotations

import copy
import json
from collections.abc import Collection
from typing import Any

from agents import FunctionTool
from agents.tool_context import ToolContext

from fastcoerce._core import RECOMMENDED
from fastcoerce._records import LenientOption
from fastcoerce.integrations._mender import CUT_OFF, Mender, is_cut_off

__all__ = ["coerce_tool"]


def coerce_tool(tool: FunctionTool, *, lenient: Collection[LenientOption] = RECOMMENDED) -> FunctionTool:
    """Return a copy of `tool` that mends its arguments first. It works as a decorator too."""
    if callable(tool.needs_approval) or tool.tool_input_guardrails:
        raise ValueError(
            f"{tool.name} has a check of its input, which would see other arguments than the tool gets"
        )
    mend, wrapped = Mender(lenient), copy.copy(tool)

    async def invoke(context: ToolContext[Any], text: str) -> Any:
        mended = mend(tool.params_json_schema, text)
        if is_cut_off(mended):
            return CUT_OFF
        return await tool.on_invoke_tool(context, text if mended is text else json.dumps(mended))

    wrapped.on_invoke_tool = invoke
    return wrapped
