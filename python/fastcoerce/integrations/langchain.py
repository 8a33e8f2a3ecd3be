"""For LangChain: `create_agent(model, tools, middleware=[CoerceMiddleware()])`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection
from typing import Any

from fastcoerce._core import RECOMMENDED
from fastcoerce._mender import Mender, Tool, unfinished
from fastcoerce._records import LenientOption
from fastcoerce.integrations._versions import importing

with importing("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
    from langchain.agents.structured_output import StructuredOutputValidationError
    from langchain_core.messages import AIMessage, ToolCall, ToolMessage
    from langchain_core.tools import BaseTool
    from langgraph.types import Command

    from fastcoerce.integrations._langchain_output import with_mended_output
    from fastcoerce.integrations._langchain_schemas import arguments_schema

__all__ = ["CoerceMiddleware"]

_Result = ToolMessage | Command[Any]


class CoerceMiddleware(AgentMiddleware):
    """Mends calls and structured responses as the model's reply comes in, so that later checks see them."""

    def __init__(self, *, lenient: Collection[LenientOption] = RECOMMENDED) -> None:
        super().__init__()
        self._mender = Mender(lenient)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        try:
            response = handler(request)
        except StructuredOutputValidationError as failure:
            return self._mended(request, ModelResponse([failure.ai_message]), failure)
        return self._mended(request, response)

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        try:
            response = await handler(request)
        except StructuredOutputValidationError as failure:
            return self._mended(request, ModelResponse([failure.ai_message]), failure)
        return self._mended(request, response)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        return self._refusal(request) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        return self._refusal(request) or await handler(request)

    def _tool(self, tool: BaseTool) -> Tool:
        return self._mender.tool(tool.name, (type(tool), tool.args_schema), lambda: arguments_schema(tool))

    def _refusal(self, request: ToolCallRequest) -> ToolMessage | None:
        call = request.tool_call
        replies = (
            message for message in reversed(request.state["messages"]) if isinstance(message, AIMessage)
        )
        reply = next(
            (reply for reply in replies if any(own["id"] == call["id"] for own in reply.tool_calls)), None
        )
        error = unfinished(reply, call["id"]) if reply else None
        if error := error or (self._tool(request.tool).refusal(call["args"]) if request.tool else None):
            return ToolMessage(str(error), name=call["name"], tool_call_id=call["id"], status="error")
        return None

    def _mended(
        self, request: ModelRequest, response: ModelResponse, failure: Exception | None = None
    ) -> ModelResponse:
        tools = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool)}
        response.result = [
            self._with_mended_calls(one, tools) if isinstance(one, AIMessage) else one
            for one in response.result
        ]
        return with_mended_output(self._mender, request.response_format, response, failure)

    def _with_mended_calls(self, reply: AIMessage, tools: dict[str, BaseTool]) -> AIMessage:
        def mend(name: str | None, arguments: object) -> dict[str, Any] | None:
            return self._tool(tools[name]).mend(arguments) if name in tools and arguments else None

        calls = [
            call if (args := mend(call["name"], call["args"])) is None else call | {"args": args}
            for call in reply.tool_calls
        ]
        invalid = list(reply.invalid_tool_calls)
        # Text that is no JSON lands here, and may have one reading all the same.
        for call in [] if unfinished(reply, *(call["id"] for call in invalid)) else reply.invalid_tool_calls:
            if (args := mend(call["name"], call["args"])) is not None:
                calls.append(ToolCall(name=call["name"] or "", args=args, id=call["id"], type="tool_call"))
                invalid.remove(call)
        return reply.model_copy(update={"tool_calls": calls, "invalid_tool_calls": invalid})
