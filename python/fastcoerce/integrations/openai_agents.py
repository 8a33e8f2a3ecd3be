"""For the OpenAI Agents SDK: `Agent(tools=[coerce_tool(tool)])`."""

from __future__ import annotations

import copy
import json
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

from fastcoerce._core import RECOMMENDED
from fastcoerce._mender import Mender
from fastcoerce._records import LenientOption
from fastcoerce.integrations._versions import importing

with importing("openai-agents"):
    from agents import FunctionTool, ModelBehaviorError
    from agents.tool import maybe_invoke_function_tool_failure_error_function
    from agents.tool_context import ToolContext

__all__ = ["coerce_tool"]


def coerce_tool(tool: FunctionTool, *, lenient: Collection[LenientOption] = RECOMMENDED) -> FunctionTool:
    """Return a copy of `tool` that mends its arguments first. It works as a decorator too.

    With `needs_approval=True` the tool gets the arguments that were approved, unmended.
    """
    if callable(tool.needs_approval) or tool.tool_input_guardrails:
        raise ValueError(
            f"{tool.name} has a check of its input, which would see other arguments than the tool gets"
        )
    wrapped = copy.copy(tool)
    wrapped.on_invoke_tool = _Invoker(wrapped, wrapped.on_invoke_tool, Mender(lenient))
    return wrapped


@dataclass(frozen=True, eq=False, repr=False)
class _Invoker:
    tool: FunctionTool
    invoke: Callable[[ToolContext[Any], str], Awaitable[Any]]
    mender: Mender

    def __agents_bind_function_tool__(self, tool: FunctionTool) -> _Invoker:
        """The SDK calls this for each copy of the tool. A copy may need approval, unlike its original."""
        bind = getattr(self.invoke, "__agents_bind_function_tool__", None)
        return replace(self, tool=tool, invoke=bind(tool) if bind else self.invoke)

    async def __call__(self, context: ToolContext[Any], text: str) -> Any:
        tool, own = self.tool, self.mender.tool(self.tool.name, self.tool.params_json_schema)
        # Whoever checks a call sees the model's own text.
        is_checked = tool.needs_approval or tool.tool_input_guardrails
        if not is_checked and (mended := own.mend(text)) is not None:
            return await self.invoke(context, json.dumps(mended))
        if (error := own.refusal(text)) is None:
            return await self.invoke(context, text)
        if tool.output_json_schema is None:
            return str(error)
        # Only what the SDK's own handling of a failure gives is exempt from the tool's output type.
        failure = ModelBehaviorError(str(error))
        answer = await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=failure
        )
        if answer is None:
            raise failure from error
        return answer
