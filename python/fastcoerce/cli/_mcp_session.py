"""What the MCP proxy learns from the messages that pass, and the calls that it mends."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection
from typing import Any

from fastcoerce._core import Coercer, mend_calls, parse_json_or_original
from fastcoerce._errors import Error
from fastcoerce._records import LenientOption
from fastcoerce._wording import excerpt

_LIST_CHANGED = "notifications/tools/list_changed"


class Session:
    """Each method takes a line and gives the line to pass on. They run on two threads."""

    def __init__(self, lenient: Collection[LenientOption], log: Callable[[str], None] | None) -> None:
        self._lenient, self._log = lenient, log
        self._listings: set[str] = set()
        """The ids of the `tools/list` requests that have no answer yet."""
        self._tools: dict[str, Callable[[], Coercer | None]] = {}

    def from_client(self, line: bytes) -> bytes:
        text, messages = _read(line)
        names = [self._note_request(message) for message in messages]
        coercers = [
            self._tools.get(name, lambda: None)() if isinstance(name, str) else None for name in names
        ]
        if not any(coercers):
            return line
        try:
            mended, pointers = mend_calls(text, coercers)
        except (Error, MemoryError):
            return line
        if pointers and self._log:
            tools = ", ".join(excerpt(name) for name in names if isinstance(name, str))
            self._log(f"{tools}: mended {', '.join(pointers)}")
        return mended.encode() if pointers else line

    def from_server(self, line: bytes) -> bytes:
        # Results can be large, and are seldom of interest.
        for message in _read(line)[1] if self._listings or b"list_changed" in line else []:
            if _field(message, "method") == _LIST_CHANGED:
                # An outdated schema could break a call that is right.
                self._tools = {}
            elif _field(message, "method") is None and (key := _id_of(message)) in self._listings:
                self._listings.discard(key)
                self._learn(_field(message, "result", "tools"))
        return line

    def _note_request(self, message: Any) -> object:
        """Gives the tool's name, if the message is a call."""
        method = _field(message, "method")
        if method == "tools/list" and "id" in message:
            self._listings.add(_id_of(message))
        elif method is not None:
            self._listings.discard(_id_of(message))
        return _field(message, "params", "name") if method == "tools/call" else None

    def _learn(self, tools: object) -> None:
        for tool in tools if isinstance(tools, list) else []:
            if isinstance(name := _field(tool, "name"), str):
                self._tools[name] = functools.cache(
                    functools.partial(self._compile, name, tool.get("inputSchema"))
                )

    def _compile(self, name: str, schema: Any) -> Coercer | None:
        try:
            return Coercer(schema, lenient=self._lenient)
        except (Error, TypeError, MemoryError):
            if self._log:
                self._log(f"{excerpt(name)}: its schema cannot be used, so its calls pass as they are")
            return None


def _read(line: bytes) -> tuple[str, list[Any]]:
    """The text and its messages. Protocol version 2025-03-26 allows an array of them."""
    try:
        text = line.decode()
        value = parse_json_or_original(text, max_size=math.inf)
    except (UnicodeDecodeError, MemoryError):
        return "", []
    return text, value if isinstance(value, list) else [value]


def _field(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _id_of(message: Any) -> str:
    """The ids `1` and `"1"` differ."""
    found = _field(message, "id")
    return repr(found) if isinstance(found, str | int | float) else ""
