"""What goes back to a provider: tools' definitions, their results, and a user's message."""

from __future__ import annotations

import contextlib
import copy
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from fastcoerce._records import CallHead
from fastcoerce._tool_definitions import Entry, tools_of
from fastcoerce._wording import clip, excerpt, listed

Api = Literal["openai-chat", "openai-responses", "anthropic", "gemini", "bedrock", "mcp"]
_Json = dict[str, Any]


def definitions(api: Api, entries: Sequence[Entry], schema_of: Callable[[str], _Json]) -> list[Any]:
    if api not in get_args(Api):
        raise ValueError(f"api must be one of {listed(get_args(Api))}, not {excerpt(api)}")
    written: list[Any] = []
    for tools, given in entries:
        if given is not None and _api_of(given) == api:
            written.append(given)
        elif given is None or (
            tools and (given.get("type", "function") == "function" or all(t.wanted for t in tools))
        ):
            written += [
                _definition(api, name, description, schema_of(name)) for name, _, description in tools
            ]
        else:
            raise ValueError(f"{excerpt(given)} is a provider's own tool, and has no form for {api}")
    # Vertex takes only one entry with functions.
    key = "function_declarations"
    declarations = [own for entry in written if list(entry) == [key] for own in entry[key]]
    others = [entry for entry in written if list(entry) != [key]]
    return copy.deepcopy([{key: declarations}, *others] if declarations else others)


def _definition(api: Api, name: str, description: str, schema: _Json) -> _Json:
    # A mapping's value may be a whole definition.
    with contextlib.suppress(ValueError):
        ((_, schema, description),) = tools_of(schema)
    # Providers look for the properties at the root. A class that refers to itself has only a reference there.
    if schema.keys() == {"$ref", "$defs"}:
        definitions = schema["$defs"]
        schema = definitions.get(schema["$ref"].removeprefix("#/$defs/"), schema) | {"$defs": definitions}
    description, schema = description or schema.get("description", ""), {"type": "object"} | schema
    tool: _Json = {"name": name} | ({"description": description} if description else {})
    match api:
        case "openai-chat":
            return {"type": "function", "function": tool | {"parameters": schema}}
        case "openai-responses":
            # This API takes a tool that does not say so as strict.
            return {"type": "function"} | tool | {"parameters": schema, "strict": False}
        case "anthropic":
            return tool | {"input_schema": schema}
        case "gemini":
            return {"function_declarations": [tool | {"parameters_json_schema": schema}]}
        case "bedrock":
            return {"toolSpec": tool | {"inputSchema": {"json": schema}}}
        case "mcp":
            return tool | {"inputSchema": schema}


def _api_of(entry: Mapping[str, Any]) -> Api | None:
    """Whose form an entry of a request's `tools` has, if that can be told."""
    kind = str(entry.get("type", ""))
    if "input_schema" in entry or kind[-8:].isdigit() or kind.endswith("_toolset"):
        return "anthropic"
    if "inputSchema" in entry:
        return "mcp"
    if entry.keys() & {"toolSpec", "systemTool", "cachePoint"}:
        return "bedrock"
    if kind:
        return "openai-chat" if entry.keys() & {"function", "custom"} else "openai-responses"
    return None if entry.keys() & {"name", "function", "tools"} else "gemini"


def user_message(api: str, text: str) -> _Json:
    match api:
        case "gemini":
            return {"role": "user", "parts": [{"text": text}]}
        case "gemini-interactions":
            return {"type": "user_input", "content": [{"type": "text", "text": text}]}
        case "bedrock":
            return {"role": "user", "content": [{"text": text}]}
        case "pydantic-ai":
            return {"kind": "request", "parts": [{"part_kind": "user-prompt", "content": text}]}
    return {"role": "user", "content": text}


class Result(NamedTuple):
    call: CallHead
    value: object
    text: str
    is_error: bool

    @classmethod
    def of(cls, call: CallHead, value: object) -> Result:
        if not isinstance(value, BaseException):
            return cls(call, value, _text(call, value), False)
        is_worded = type(value).__module__ == "fastcoerce"
        text = str(value) if is_worded else f"{type(value).__name__}: {value}".removesuffix(": ")
        return cls(call, value, text, True)

    @property
    def marked(self) -> str:
        """For a format that has no other way to tell an error."""
        return f"Error: {self.text}" if self.is_error else self.text


def _text(call: CallHead, value: object) -> str:
    if isinstance(value, str):
        return str.__str__(value)
    if inspect.isawaitable(value):
        raise TypeError(f"the result of {excerpt(call.name)} has not been awaited")
    try:
        try:
            return json.dumps(value, ensure_ascii=False)
        except TypeError:
            from pydantic_core import to_jsonable_python

            return json.dumps(to_jsonable_python(value), ensure_ascii=False)
    except (ImportError, ValueError) as error:
        raise TypeError(f"the result of {excerpt(call.name)} cannot be written as JSON: {error}") from error


def result_messages(api: str, results: Sequence[Result]) -> list[_Json]:
    if results and results[0].call.kind == "in_text":
        # The server knows of no call, and would refuse a result.
        texts = (f"Result of {clip(result.call.name)}:\n{result.marked}" for result in results)
        return [user_message(api, "\n\n".join(texts))]
    parts = [_part(api, result) for result in results]
    match api:
        case _ if not parts:
            return []
        case "anthropic" | "bedrock":
            return [{"role": "user", "content": parts}]
        case "gemini":
            return [{"role": "user", "parts": parts}]
        case "pydantic-ai":
            return [{"kind": "request", "parts": parts}]
    return parts


def _part(api: str, result: Result) -> _Json:
    call, _, text, is_error = result
    match api:
        case "openai-responses":
            caller = {"caller": {"type": "program", "caller_id": call.caller}} if call.caller else {}
            return _output_item(result) | caller
        case "anthropic":
            block = {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": is_error}
            return block | ({"toolset_name": call.namespace} if call.namespace else {})
        case "gemini":
            response = {"name": call.name, "response": {"error" if is_error else "output": text}}
            return {"function_response": response | ({"id": call.id} if call.id else {})}
        case "gemini-interactions":
            step = {"type": "function_result", "call_id": call.id, "name": call.name}
            return step | {"result": text, "is_error": is_error}
        case "bedrock":
            # Only some of its models take a status at all.
            status = {"status": "error"} if is_error else {}
            return {"toolResult": {"toolUseId": call.id, "content": [{"text": text}]} | status}
        case "ollama":
            message = {"role": "tool", "tool_name": call.name, "content": result.marked}
            return message | ({"tool_call_id": call.id} if call.id else {})
        case "langchain":
            message = {"role": "tool", "tool_call_id": call.id, "name": call.name, "content": text}
            return message | {"status": "error" if is_error else "success"}
        case "pydantic-ai":
            part = {"part_kind": "tool-return", "tool_name": call.name, "tool_call_id": call.id}
            return part | {"content": text, "outcome": "failed" if is_error else "success"}
    if call.kind == "old_function":
        return {"role": "function", "name": call.name, "content": result.marked}
    return {"role": "tool", "tool_call_id": call.id, "content": result.marked}


def _output_item(result: Result) -> _Json:
    """An item for OpenAI's Responses. Those of its own tools each have another form."""
    call, value, text, is_error = result
    tool = call.name if call.kind == "built_in" else "custom_tool" if call.kind == "custom" else "function"
    item: _Json = {"type": f"{tool}_call_output", "call_id": call.id}
    match tool:
        case "local_shell":
            return item | {"id": call.id, "output": result.marked}
        case "apply_patch":
            return item | {"status": "failed" if is_error else "completed", "output": text}
        case "shell" if isinstance(value, list):
            return item | {"output": value}
        case "shell":
            streams = {"stdout": "" if is_error else text, "stderr": text if is_error else ""}
            return item | {"output": [streams | {"outcome": {"type": "exit", "exit_code": int(is_error)}}]}
        case "computer" if isinstance(value, Mapping):
            return item | {"output": value}
        case "tool_search" if isinstance(value, list):
            return item | {"type": "tool_search_output", "execution": "client", "tools": value}
        case "computer" | "tool_search":
            wanted = "a screenshot, as a dict" if tool == "computer" else "a list of tools"
            raise TypeError(f"the result of a {tool} call can only be {wanted}, not {excerpt(value)}")
    return item | {"output": result.marked}
