"""An agent's structured response, which LangChain validates before any middleware sees the reply."""

from __future__ import annotations

import json
from typing import Any

from langchain.agents import structured_output as structured
from langchain.agents.middleware import ModelResponse
from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from fastcoerce._mender import Mender, unfinished


def with_mended_output(
    mender: Mender, wanted: Any, response: ModelResponse, failure: Exception | None
) -> ModelResponse:
    """`wanted` is the agent's `response_format`, and `failure` what LangChain's own validation raised."""
    reply = next((one for one in reversed(response.result) if isinstance(one, AIMessage)), None)
    if reply is None or wanted is None:
        return response
    if reply.tool_calls:
        return _by_call(mender, wanted, reply, response, failure)
    if failure or response.structured_response is not None:
        response.structured_response = _by_text(mender, wanted, reply)
    return response


def _by_call(
    mender: Mender, wanted: Any, reply: AIMessage, response: ModelResponse, failure: Exception | None
) -> ModelResponse:
    """LangChain has validated it already, and has answered its call or raised `failure`."""
    answers = [one for one in response.result if isinstance(one, ToolMessage)]
    names = [getattr(failure, "tool_name", None), *(answer.name for answer in answers)]
    calls = [call for call in reply.tool_calls if call["name"] in names]
    if len(calls) != 1:
        if failure:
            raise failure
        return response
    [call], specs = calls, _specs(wanted)
    spec = next((spec for spec in specs if spec.name == call["name"]), specs[0])
    tool = mender.tool(call["name"], spec.json_schema)
    if error := unfinished(reply, call["id"]) or tool.refusal(call["args"]):
        if failure or getattr(wanted, "handle_errors", True) is False:
            raise structured.StructuredOutputValidationError(call["name"], error, reply) from error
        return _answered(response, call, None, str(error))
    try:
        mended = tool.mend(call["args"])
        value = None if mended is None else structured.OutputToolBinding.from_schema_spec(spec).parse(mended)
    except ValueError:
        value = None
    if mended is None or value is None:
        if failure:
            raise failure
        return response
    reply.tool_calls[reply.tool_calls.index(call)] = call | {"args": mended}
    text = getattr(wanted, "tool_message_content", None) or f"Returning structured response: {value}"
    return _answered(response, call, value, text)


def _by_text(mender: Mender, wanted: Any, reply: AIMessage) -> Any:
    spec = _specs(wanted)[0]
    tool = mender.tool("response", spec.json_schema)
    try:
        if error := unfinished(reply) or tool.refusal(str(reply.text)):
            raise error
        mended = tool.mend(str(reply.text))
        binding = structured.ProviderStrategyBinding.from_schema_spec(spec)
        return binding.parse(reply if mended is None else AIMessage(json.dumps(mended)))
    except ValueError as error:
        raise structured.StructuredOutputValidationError(spec.name, error, reply) from error


def _specs(wanted: Any) -> list[Any]:
    if isinstance(wanted, structured.ProviderStrategy):
        return [wanted.schema_spec]
    if not isinstance(wanted, structured.ToolStrategy):
        wanted = structured.ToolStrategy(
            wanted.schema if isinstance(wanted, structured.AutoStrategy) else wanted
        )
    return list(wanted.schema_specs)


def _answered(response: ModelResponse, call: ToolCall, value: object, text: str) -> ModelResponse:
    others = [message for message in response.result if not isinstance(message, ToolMessage)]
    return ModelResponse([*others, ToolMessage(text, name=call["name"], tool_call_id=call["id"])], value)
