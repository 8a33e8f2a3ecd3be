"""The tools that a request offers, however its provider writes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fastcoerce._errors import SchemaError
from fastcoerce._wording import excerpt

_GROUPS = ("functionDeclarations", "function_declarations", "tools")
_WRAPPERS = ("function", "toolSpec", "custom")
_SCHEMAS = ("parameters", "parametersJsonSchema", "parameters_json_schema", "input_schema", "inputSchema")
_OUTPUTS = ("outputSchema", "output_schema", "response", "responseJsonSchema", "response_json_schema")


def named_tools(tools: Mapping[str, Any] | Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Each tool's name, with its schema or class."""
    if isinstance(tools, Mapping):
        yield from tools.items()
        return
    for tool in tools:
        if isinstance(tool, type):
            yield tool.__name__, tool
        else:
            yield from _defined_by(_as_mapping(tool))


def _as_mapping(tool: Any) -> Mapping[str, Any]:
    if hasattr(tool, "model_dump"):
        tool = tool.model_dump(mode="json", by_alias=True, exclude_none=True)
    if not isinstance(tool, Mapping):
        raise SchemaError(f"{excerpt(tool)} is no tool's definition")
    return tool


def _defined_by(tool: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    if group := _first(tool, _GROUPS):
        yield from named_tools(group)
    elif wrapped := _first(tool, _WRAPPERS):
        yield from _defined_by(_as_mapping(wrapped))
    elif "name" in tool and (schema := _first(tool, _SCHEMAS)) is not None:
        is_sdks_object = hasattr(schema, "model_dump") and not isinstance(schema, type)
        yield tool["name"], _as_mapping(schema) if is_sdks_object else schema
    # A tool whose schema was missed would accept any arguments.
    elif any(key == "properties" or _is_schema(tool[key]) for key in tool if key not in _OUTPUTS):
        raise SchemaError(
            f"{excerpt(tool)} needs a `name`, and its schema under one of {', '.join(_SCHEMAS)}"
        )
    elif "name" in tool:
        yield tool["name"], {}
    # What is left is a tool that the provider runs itself, such as a web search.


def _first(tool: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((tool[key] for key in keys if tool.get(key) is not None), None)


def _is_schema(value: object) -> bool:
    return isinstance(value, Mapping) and "properties" in value
