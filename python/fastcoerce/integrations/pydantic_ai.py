"""For Pydantic AI: `Agent(model, capabilities=[CoerceArguments()])`."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from fastcoerce._core import RECOMMENDED
from fastcoerce._mender import Mender, Tool, unfinished
from fastcoerce._records import LenientOption
from fastcoerce.integrations._versions import importing

with importing("pydantic-ai"):
    from pydantic_ai import ModelResponse, ModelRetry, RunContext, ToolCallPart, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.output import OutputContext

__all__ = ["CoerceArguments"]

_Arguments = str | dict[str, Any]


@dataclass
class CoerceArguments(AbstractCapability[Any]):
    """Mends each call as the model's response comes in, so that whoever approves or runs it sees the same."""

    lenient: Collection[LenientOption] = RECOMMENDED

    def __post_init__(self) -> None:
        self._mender = Mender(self.lenient)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        tools = request_context.model_request_parameters.tool_defs
        parts: list[Any] = list(response.parts)
        for at, part in enumerate(parts):
            if part.part_kind == "tool-call" and part.tool_name in tools and part.args:
                parts[at] = replace(part, args=_mended(self._tool(tools[part.tool_name]), part.args))
        return replace(response, parts=parts)

    async def before_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: _Arguments
    ) -> _Arguments:
        _refuse(ctx, self._tool(tool_def), call, args)
        return args

    async def before_output_validate(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: _Arguments
    ) -> _Arguments:
        if ctx.partial_output:
            return output
        if output_context.tool_def:
            tool = self._tool(output_context.tool_def)
        elif wanted := output_context.object_def:
            tool = self._mender.tool(wanted.name or "output", wanted.json_schema)
        else:
            return output
        _refuse(ctx, tool, output_context.tool_call, output)
        return _mended(tool, output)

    def _tool(self, definition: ToolDefinition) -> Tool:
        return self._mender.tool(definition.name, definition.parameters_json_schema)


def _mended(tool: Tool, arguments: _Arguments) -> _Arguments:
    if (mended := tool.mend(arguments)) is None:
        return arguments
    # Text stays text, since pydantic's strict mode reads a date from JSON but not from a dict.
    return json.dumps(mended, ensure_ascii=False) if isinstance(arguments, str) else mended


def _refuse(ctx: RunContext[Any], tool: Tool, call: ToolCallPart | None, arguments: _Arguments) -> None:
    response = ctx.messages[-1] if ctx.messages else None
    ids = [call.tool_call_id] if call else []
    if error := (unfinished(response, *ids) if isinstance(response, ModelResponse) else None) or tool.refusal(
        arguments
    ):
        raise ModelRetry(str(error))
