"""From a model's response to tool calls, each safe to run or with an error to send back."""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from fastcoerce._core import RECOMMENDED, ResponseStream, parse_json_or_original, tools_like
from fastcoerce._errors import CoercionError, SchemaError
from fastcoerce._options import MAX_SIZE, Extra, Options
from fastcoerce._parser import Parser
from fastcoerce._records import Change, FailureKind, Fault, LenientOption
from fastcoerce._tool_definitions import named_tools
from fastcoerce._wording import clip, excerpt, listed

# A call's name, its id, its namespace, whether that is one of the request's own, and its kind.
_Head = tuple[str, str, str, bool, str]


class ToolCall(NamedTuple):
    """One call. Run it if `error` is `None`; otherwise send `str(error)` back as its result."""

    name: str
    """The tool's own name, or the model's if no tool has it."""
    arguments: Any
    """Plain data, an instance of the tool's class, or a custom tool's text. `None` if it must not run."""
    id: str | None = None
    error: CoercionError | None = None
    changes: tuple[Change, ...] = ()


class Turn(NamedTuple):
    """What a model said and asked for in one response."""

    text: str
    reasoning: str
    calls: tuple[ToolCall, ...]


class Toolbox:
    """Reads a model's tool calls, and checks each against its tool.

    `tools` is the list of definitions that the request sends, or a mapping from each tool's name to its JSON
    Schema or class. The options are those of `Parser`, but an argument that its tool does not declare is
    refused unless `extra` is `"keep"`.

    Examples:
        >>> toolbox = Toolbox({"wait": {"properties": {"ms": {"type": "integer"}}}})
        >>> toolbox.check("wait", '{"ms": "250"}').arguments
        {'ms': 250}
    """

    def __init__(
        self,
        tools: Mapping[str, Any] | Iterable[Any],
        *,
        lenient: Collection[LenientOption] = RECOMMENDED,
        formats: bool = True,
        extra: Extra = "refuse",
        max_size: float = MAX_SIZE,
    ) -> None:
        self._options = Options(lenient, formats, extra, max_size=max_size).checked()
        self._parsers: dict[str, Parser[Any]] = {}
        given: dict[str, Any] = {}
        for name, wanted in named_tools(tools):
            if not isinstance(name, str) or not name:
                raise SchemaError(f"a tool's name must be text, not {excerpt(name)}")
            if given.setdefault(name, wanted) != wanted:
                raise SchemaError(f"two different tools are called {excerpt(name)}")
            self._add(name, wanted)

    def read(self, response: object) -> Turn:
        """Return the text, the reasoning and every call of a provider's response.

        Raises `CoercionError` only for the whole response: one that failed, was declined, is too large, or
        was cut off before any call.
        """
        stream = ResponseStream(self._options.max_size)
        stream.read(response)
        return self._turn(stream, require_end=None)

    def check(self, name: str, arguments: object, id: str | None = None) -> ToolCall:
        """Check one call, whose arguments are JSON text or plain data.

        It cannot see why the model stopped, and some SDKs complete arguments that were cut off. Use `read`.
        """
        return self._checked(self._own_name(name), name, arguments, id)

    def stream(self) -> TurnStream:
        """Start to read one response that comes as events."""
        return TurnStream(self)

    def __reduce__(self) -> tuple[Any, ...]:
        options = {name: getattr(self._options, name) for name in ("lenient", "formats", "extra", "max_size")}
        tools = {name: parser._type for name, parser in self._parsers.items()}
        return functools.partial(type(self), **options), (tools,)

    def __repr__(self) -> str:
        return f"Toolbox({listed(self._parsers)})"

    def _add(self, name: str, wanted: Any) -> None:
        try:
            if wanted is None or isinstance(wanted, bool):
                raise TypeError(f"expected a class or a JSON Schema as a dict, not {wanted}")
            self._parsers[name] = Parser(wanted, **self._options._replace(tool=name)._asdict())
        except (SchemaError, TypeError) as error:
            raise SchemaError(f"tool {excerpt(name)}: {error}") from None

    def _own_name(self, name: object) -> str | None:
        if not isinstance(name, str):
            return None
        if name in self._parsers:
            return name
        meant, _ = tools_like(name, list(self._parsers))
        # A framework may have left out the namespace.
        meant = meant or [tool for tool in self._parsers if tool.endswith(f".{name}")]
        return meant[0] if len(meant) == 1 else None

    def _checked(self, own_name: str | None, name: str, arguments: object, id: str | None) -> ToolCall:
        if own_name is None:
            return ToolCall(name, None, id or None, self._unknown(name))
        try:
            value, changes = self._parsers[own_name]._core.check(arguments)
        except CoercionError as error:
            return ToolCall(own_name, None, id or None, error.with_traceback(None))
        return ToolCall(own_name, value, id or None, None, changes)

    def _unknown(self, name: object) -> CoercionError:
        _, nearest = tools_like(clip(str(name)), sorted(self._parsers))
        advice = (
            f"The nearest: {listed(nearest)}" if nearest else f"The tools: {listed(self._parsers) or 'none'}"
        )
        return _error("unknown_tool", f"No tool is called {excerpt(name)}. {advice}")

    def _names(self, head: _Head) -> tuple[str | None, str]:
        """The name of a call's tool, if it has one, and the name as it was written."""
        name, _, namespace, is_own_namespace, kind = head
        full_name = f"{namespace}.{name}" if namespace else name
        if full_name in self._parsers:
            return full_name, full_name
        if is_own_namespace or kind == "built_in":
            return None, full_name
        return self._own_name(name), name

    def _call(self, head: _Head, arguments: str | CoercionError) -> ToolCall:
        (own_name, name), id, kind = self._names(head), head[1] or None, head[4]
        if isinstance(arguments, CoercionError):
            return ToolCall(own_name or name, None, id, arguments)
        has_schema = own_name is not None and self._parsers[own_name]._type != {}
        if kind == "built_in" and not has_schema:
            return ToolCall(name, parse_json_or_original(arguments, max_size=math.inf), id)
        if kind == "custom" and own_name and not has_schema:
            return ToolCall(own_name, arguments, id)
        return self._checked(own_name, name, arguments, id)

    def _turn(self, stream: ResponseStream, require_end: bool | None) -> Turn:
        text, reasoning, calls = stream.turn(require_end)
        return Turn(text, reasoning, tuple(self._call(*call) for call in calls))


class TurnStream:
    """One response that is still coming. `Toolbox.stream` makes it."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox, self._response = toolbox, ResponseStream(toolbox._options.max_size)

    def feed(self, chunk: object) -> None:
        """Read a provider's event, as a dict or its SDK's object. Raises `CoercionError` past `max_size`."""
        self._response.feed(chunk, False)

    def snapshot(self) -> Turn:
        """Return the turn so far, to show. Each call has its arguments so far, and a `truncated` error."""
        text, reasoning, begun = self._response.turn_so_far()
        calls = []
        for position, head in enumerate(begun):
            own_name, written = self._toolbox._names(head)
            name, id = own_name or written, head[1]
            parser = self._toolbox._parsers.get(name)
            arguments = self._response.so_far(parser._core if parser else None, position)
            error = _error("truncated", "The call is still coming")
            calls.append(ToolCall(name, {} if arguments is None else arguments, id or None, error))
        return Turn(text, reasoning, tuple(calls))

    def finish(self, *, require_end: bool = True) -> Turn:
        """Return what `Toolbox.read` gives for the whole response.

        Events that stop before their last one are `truncated`, unless `require_end` is false.
        """
        return self._toolbox._turn(self._response, bool(require_end))


def _error(kind: FailureKind, message: str) -> CoercionError:
    fault = Fault("", "", message)
    fault.kind = kind
    return CoercionError(message, kind=kind, errors=(fault,))
