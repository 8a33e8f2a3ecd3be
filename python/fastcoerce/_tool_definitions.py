"""The tools that a request offers: functions, classes, or definitions as any provider writes them."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from fastcoerce._core import TOOL_GROUPS, tools_in
from fastcoerce._errors import SchemaError
from fastcoerce._wording import excerpt

# No provider puts a schema deeper into a definition.
_ENVELOPE_DEPTH = 7


class Tool(NamedTuple):
    name: str
    wanted: Any
    """Its schema, its class or its function."""
    description: str = ""


class Entry(NamedTuple):
    """One item of a request's `tools`."""

    tools: list[Tool]
    definition: Mapping[str, Any] | None = None
    """As it was given, if it was."""


def is_function(tool: object) -> bool:
    """Types such as `list[int]` can be called too, and so can some SDKs' objects."""
    is_typings = type(tool).__module__ in ("types", "typing", "typing_extensions")
    return callable(tool) and not (isinstance(tool, type) or is_typings or hasattr(type(tool), "model_dump"))


def entries(tools: Mapping[str, Any] | Iterable[Any]) -> Iterator[Entry]:
    # Gemini also takes one entry in place of a list of them.
    if hasattr(type(tools), "model_dump") or (
        isinstance(tools, Mapping) and any(isinstance(tools.get(key), list) for key in TOOL_GROUPS)
    ):
        tools = [tools]
    if isinstance(tools, Mapping):
        yield from (Entry([Tool(name, wanted)]) for name, wanted in tools.items())
        return
    for tool in tools:
        if isinstance(tool, Entry):
            yield tool
        elif isinstance(tool, type) or is_function(tool):
            yield Entry([Tool(_name_of(tool), tool)])
        else:
            definition = _as_data(tool)
            yield Entry(tools_of(definition), definition)


def tools_of(definition: Any) -> list[Tool]:
    return [
        Tool(name, {} if pointer is None else _part(definition, pointer), description)
        for name, pointer, description in tools_in(_outline(definition, _ENVELOPE_DEPTH))
    ]


def _name_of(tool: Any) -> str:
    while isinstance(tool, functools.partial) and not hasattr(tool, "__name__"):
        tool = tool.func
    name: str = getattr(tool, "__name__", type(tool).__name__)
    if name == "<lambda>":
        raise SchemaError(f"{excerpt(name)} has no name; give a mapping from names to functions")
    return name


def _as_data(part: Any) -> Any:
    is_sdks_object = hasattr(type(part), "model_dump")
    return part.model_dump(mode="json", by_alias=True, exclude_none=True) if is_sdks_object else part


def _outline(part: Any, depth: int) -> object:
    """Its first levels as plain data, with a description in place of a class."""
    part = _as_data(part)
    if depth and isinstance(part, Mapping):
        return {str(key): _outline(value, depth - 1) for key, value in part.items()}
    if depth and isinstance(part, list | tuple):
        return [_outline(item, depth - 1) for item in part]
    return part if isinstance(part, str | int | None) else excerpt(part) if depth else {}


def _part(definition: Any, pointer: str) -> Any:
    for step in pointer.split("/")[1:]:
        definition = _as_data(definition)[int(step) if step.isdigit() else step]
    return _as_data(definition)


def plain_copy(definition: Mapping[str, Any] | None) -> Any:
    """`None` if it is no plain data, as with a class for its schema."""
    with contextlib.suppress(TypeError, ValueError, RecursionError):
        return json.loads(json.dumps(definition))
    return None
