"""What the MCP proxy learns from the messages that pass, and the calls that it mends."""

from __future__ import annotations

import json
import math
import os
import threading
import time
from collections.abc import Callable, Collection
from typing import Any

from fastcoerce._core import Parser, mend_calls, parse_json_or_original
from fastcoerce._errors import Error
from fastcoerce._mender import Mender
from fastcoerce._records import LenientOption
from fastcoerce._wording import excerpt

_LIST_CHANGED = "notifications/tools/list_changed"
# What every request must repeat, since revision 2026-07-28 of the protocol.
_META = [f"io.modelcontextprotocol/{key}" for key in ("protocolVersion", "clientCapabilities", "clientInfo")]
# How many seconds a call waits for a list of tools that the proxy has asked for.
_PATIENCE = 3
_REMEMBERED_CALLS = 1024


class Session:
    """`from_client` and `from_server` take a line and give the line to pass on. They run on two threads."""

    def __init__(
        self, lenient: Collection[LenientOption], log: Callable[[str], None], send: Callable[[bytes], None]
    ) -> None:
        self._mender, self._log, self._send = Mender(lenient), log, send
        self._schemas: dict[str, Any] = {}
        self._fresh_until: dict[str, float] = {}
        self._listings: set[str] = set()
        """The ids of the client's `tools/list` requests that have no answer yet."""
        self._own_id = f"fastcoerce-{os.urandom(8).hex()}"
        """How the ids of the proxy's own requests start."""
        self._has_asked = False
        self._answer: tuple[threading.Event, dict[str, Any]] = threading.Event(), {}
        self._first_rounds: dict[int, Parser | None] = {}
        """What each recent call was mended with, by the hash of its name and arguments."""

    def from_client(self, line: bytes) -> bytes:
        text, messages = _read(line)
        calls = [self._note_request(message) for message in messages]
        parsers = [self._parser(call) if call else None for call in calls]
        if not any(parsers):
            return line
        try:
            mended, pointers = mend_calls(text, parsers)
        except (Error, MemoryError):
            return line
        if pointers:
            self._log(
                f"{', '.join(excerpt(call['name']) for call in calls if call)}: mended {', '.join(pointers)}"
            )
        return mended.encode() if pointers else line

    def from_server(self, line: bytes) -> bytes:
        # Results can be large, and are seldom of interest.
        is_of_interest = self._listings or b"list_changed" in line or self._own_id.encode() in line
        for message in _read(line)[1] if is_of_interest else []:
            if _field(message, "method") == _LIST_CHANGED:
                # An outdated schema could break a call that is right.
                self._schemas, self._has_asked = {}, False
            elif str(_field(message, "id")).startswith(self._own_id):
                self._learn(message)
                has_come, answer = self._answer
                answer.update(message)
                has_come.set()
                return b""
            elif _field(message, "method") is None and (key := _id_of(message)) in self._listings:
                self._listings.discard(key)
                self._learn(message)
        return line

    def _note_request(self, message: Any) -> dict[str, Any] | None:
        """Gives its `params`, if the message is a call."""
        method = _field(message, "method")
        if method == "tools/list" and "id" in message:
            self._listings.add(_id_of(message))
        elif method is not None:
            self._listings.discard(_id_of(message))
        is_call = method == "tools/call" and isinstance(_field(message, "params", "name"), str)
        return message["params"] if is_call else None

    def _learn(self, answer: object) -> None:
        tools = _field(answer, "result", "tools")
        ttl = _field(answer, "result", "ttlMs")
        if not isinstance(ttl, int | float):
            # Only the revisions that have `resultType` have `ttlMs`, which is 0 by default.
            ttl = 0 if _field(answer, "result", "resultType") else math.inf
        for tool in tools if isinstance(tools, list) else []:
            if isinstance(name := _field(tool, "name"), str) and isinstance(tool.get("inputSchema"), dict):
                self._schemas[name] = tool["inputSchema"]
                self._fresh_until[name] = time.monotonic() + min(ttl, 1e15) / 1000

    def _parser(self, call: dict[str, Any]) -> Parser | None:
        """A server may tie a call's later rounds to the arguments of its first, so all are mended alike."""
        try:
            key = hash(json.dumps([call["name"], call.get("arguments")], sort_keys=True))
        except RecursionError:
            return None
        is_later_round = "requestState" in call or "inputResponses" in call
        if is_later_round and key in self._first_rounds:
            parser = self._first_rounds.pop(key)
        else:
            self._first_rounds.pop(key, None)
            parser = self._current_parser(call)
        self._first_rounds[key] = parser
        if len(self._first_rounds) > _REMEMBERED_CALLS:
            del self._first_rounds[next(iter(self._first_rounds))]
        return parser

    def _current_parser(self, call: dict[str, Any]) -> Parser | None:
        name = call["name"]
        is_stale = name in self._schemas and time.monotonic() >= self._fresh_until[name]
        # A list that may be out of date can still show that nothing needs mending.
        if is_stale and self._mender.tool(name, self._schemas[name]).mend(call.get("arguments")) is not None:
            self._schemas, self._has_asked = {}, False
        if name not in self._schemas and not self._has_asked and call.get("arguments"):
            self._ask_for_tools(
                {key: found for key in _META if (found := _field(call, "_meta", key)) is not None}
            )
        if (schema := self._schemas.get(name)) is None:
            return None
        tool = self._mender.tool(name, schema)
        if not tool.has_schema:
            self._log(f"{excerpt(name)}: its schema cannot be used, so its calls pass as they are")
        return tool.parser if tool.has_schema else None

    def _ask_for_tools(self, meta: dict[str, Any]) -> None:
        """A client that has cached the list never asks for it."""
        self._has_asked, deadline = True, time.monotonic() + _PATIENCE
        params: dict[str, Any] = {"_meta": meta} if meta else {}
        cursors: list[object] = []
        while (patience := deadline - time.monotonic()) > 0:
            has_come, answer = self._answer = threading.Event(), {}
            request = {
                "id": f"{self._own_id}-{time.monotonic_ns()}",
                "method": "tools/list",
                "params": params,
            }
            self._send(json.dumps({"jsonrpc": "2.0", **request}).encode() + b"\n")
            has_come.wait(patience)
            params["cursor"] = _field(answer, "result", "nextCursor")
            if params["cursor"] is None or params["cursor"] in cursors:
                break
            cursors.append(params["cursor"])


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
