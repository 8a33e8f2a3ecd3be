"""For LangChain: `create_agent(model, tools, middleware=[CoerceMiddleware()])`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command

from fastcoerce._core import RECOMMENDED
from fastcoerce._records import LenientOption
from fastcoerce.integrations._mender import CUT_OFF, Mender, is_cut_off

__all__ = ["CoerceMiddleware"]

_Result = ToolMessage | Command[Any]
_OUT_OF_TOKENS = ("length", "max_tokens", "max_output_tokens", "incomplete")


class CoerceMiddleware(AgentMiddleware):
    """Mends the arguments of each tool call as the model's reply comes in, so that later checks see them."""

    def __init__(self, *, lenient: Collection[LenientOption] = RECOMMENDED) -> None:
        super().__init__()
        self._mend = Mender(lenient)

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        return self._mended(request, handler(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return self._mended(request, await handler(request))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        return _refusal(request) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        return _refusal(request) or await handler(request)

    def _mended(self, request: ModelRequest, response: ModelResponse) -> ModelResponse:
        tools = {tool.name: tool for tool in request.tools if isinstance(tool, BaseTool)}

        def mend(name: str | None, arguments: object) -> Any:
            return self._mend(_schema(tools[name]), arguments) if name in tools and arguments else arguments

        def mended(message: AIMessage) -> AIMessage:
            calls, invalid = (
                [call | {"args": mend(call["name"], call["args"])} for call in message.tool_calls],
                [],
            )
            # Text that is no JSON lands here, and may have one reading all the same.
            for call in message.invalid_tool_calls:
                if isinstance(arguments := mend(call["name"], call["args"]), dict):
                    calls.append(
                        ToolCall(name=call["name"] or "", args=arguments, id=call["id"], type="tool_call")
                    )
                else:
                    invalid.append(call)
            return message.model_copy(update={"tool_calls": calls, "invalid_tool_calls": invalid})

        response.result = [mended(it) if isinstance(it, AIMessage) else it for it in response.result]
        return response


def _schema(tool: BaseTool) -> dict[str, Any]:
    schema: Any = tool.tool_call_schema
    return dict(schema if isinstance(schema, dict) else getattr(schema, "model_json_schema", schema.schema)())


def _refusal(request: ToolCallRequest) -> ToolMessage | None:
    """LangChain closes streamed arguments that are cut off, so only the message around them can tell."""
    call = request.tool_call
    for message in reversed(request.state["messages"]):
        if isinstance(message, AIMessage) and any(it["id"] == call["id"] for it in message.tool_calls):
            if not _was_cut_off(message, call["id"]):
                return None
            return ToolMessage(CUT_OFF, name=call["name"], tool_call_id=call["id"], status="error")
    return None


def _was_cut_off(message: AIMessage, call_id: str | None) -> bool:
    parts = [
        *message.additional_kwargs.get("tool_calls", []),
        *(it for it in message.content if isinstance(it, dict)),
    ]
    for part in parts:
        text = (
            part.get("partial_json") or part.get("arguments") or (part.get("function") or {}).get("arguments")
        )
        if isinstance(text, str) and call_id in (part.get("id"), part.get("call_id")):
            return is_cut_off(text)
    reasons = (
        message.response_metadata.get(it) for it in ("finish_reason", "stop_reason", "done_reason", "status")
    )
    return message.tool_calls[-1]["id"] == call_id and any(
        str(it).lower() in _OUT_OF_TOKENS for it in reasons
    )
