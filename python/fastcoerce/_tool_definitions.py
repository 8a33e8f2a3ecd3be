"""The tools that a request offers, however its provider writes them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from fastcoerce._core import tools_in
from fastcoerce._wording import excerpt

# No provider puts a schema deeper into a definition.
_ENVELOPE_DEPTH = 7
_GROUPS = ("functionDeclarations", "function_declarations", "tools")


def named_tools(tools: Mapping[str, Any] | Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Each tool's name, with its schema or class."""
    # Gemini also takes one entry in place of a list of them.
    if hasattr(type(tools), "model_dump") or (
        isinstance(tools, Mapping) and any(isinstance(tools.get(key), list) for key in _GROUPS)
    ):
        tools = [tools]
    if isinstance(tools, Mapping):
        yield from tools.items()
        return
    for tool in tools:
        if isinstance(tool, type):
            yield tool.__name__, tool
            continue
        for name, pointer in tools_in(_outline(tool, _ENVELOPE_DEPTH)):
            yield name, {} if pointer is None else _part(tool, pointer)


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
