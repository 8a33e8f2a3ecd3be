"""From a model's response to tool calls, each safe to run or with an error to send back."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from fastcoerce._core import RECOMMENDED, ResponseStream, parse_json_or_original, tools_like
from fastcoerce._errors import CoercionError, SchemaError
from fastcoerce._options import MAX_SIZE, Extra, Options
from fastcoerce._parser import Parser, needing_pydantic
from fastcoerce._records import CallHead, FailureKind, Fault, LenientOption
from fastcoerce._tool_definitions import Entry, Tool, entries, is_function, plain_copy
from fastcoerce._turn import ToolCall, Turn
from fastcoerce._wording import clip, excerpt, listed

if TYPE_CHECKING:
    from fastcoerce._messages import Api


class Toolbox:
    """Reads a model's tool calls, and checks each against its tool.

    `tools` is a list of typed functions, classes and providers' definitions, or a mapping from each tool's
    name to its function, class or JSON Schema. The options are those of `Parser`, but an argument that its
    tool does not declare is refused unless `extra` is `"keep"`.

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
        self._functions: dict[str, Callable[..., Any]] = {}
        given: dict[str, Any] = {}
        self._entries: list[Entry] = []
        for tools_of_entry, definition in entries(tools):
            for name, wanted, _ in tools_of_entry:
                if not isinstance(name, str) or not name:
                    raise SchemaError(f"a tool's name must be text, not {excerpt(name)}")
                if given.setdefault(name, wanted) != wanted:
                    raise SchemaError(f"two different tools are called {excerpt(name)}")
            new = [self._add(tool) for tool in tools_of_entry if tool.name not in self._parsers]
            if new or not tools_of_entry:
                self._entries.append(Entry(new, plain_copy(definition)))

    def definitions(self, api: Api) -> list[Any]:
        """Return the `tools` of a request to `api`. A definition that was given in its form is kept."""
        from fastcoerce._messages import definitions

        return definitions(api, self._entries, lambda name: self._parsers[name].schema)

    def read(self, response: object, *, context: object = None) -> Turn:
        """Return the text, the reasoning and every call of a provider's response.

        `context` is for pydantic's validators. Raises `CoercionError` only for the whole response: one that
        failed, was declined, is too large, or was cut off before any call.
        """
        stream = ResponseStream(self._options.max_size)
        stream.read(response)
        return self._turn(stream, None, context)

    def check(
        self, name: str, arguments: object, id: str | None = None, *, context: object = None
    ) -> ToolCall:
        """Check one call, whose arguments are JSON text or plain data.

        It cannot see why the model stopped, and some SDKs complete arguments that were cut off. Use `read`.
        """
        return self._checked(self._own_name(name), name, arguments, id, context)

    def stream(self, *, context: object = None) -> TurnStream:
        """Start to read one response that comes as events."""
        return TurnStream(self, context)

    def __reduce__(self) -> tuple[Any, ...]:
        options = {name: getattr(self._options, name) for name in ("lenient", "formats", "extra", "max_size")}
        return functools.partial(type(self), **options), (self._entries,)

    def __repr__(self) -> str:
        return f"Toolbox({listed(self._parsers)})"

    def _add(self, tool: Tool) -> Tool:
        """Gives it back with nothing in it that the caller could change."""
        name, wanted, description = tool
        try:
            if wanted is None or isinstance(wanted, bool):
                raise TypeError(f"expected a function, a class or a JSON Schema as a dict, not {wanted}")
            if is_function(wanted):
                with needing_pydantic("a function as a tool"):
                    from fastcoerce._pydantic._signature import signature_of
                self._functions[name] = wanted
                wanted, own_description = signature_of(name, wanted)
                description = description or own_description
            parser = self._parsers[name] = Parser(wanted, **self._options._replace(tool=name)._asdict())
        except (SchemaError, TypeError) as error:
            raise SchemaError(f"tool {excerpt(name)}: {error}") from None
        return Tool(name, self._functions.get(name, parser._type), description)

    def _own_name(self, name: object) -> str | None:
        if not isinstance(name, str):
            return None
        if name in self._parsers:
            return name
        meant, _ = tools_like(name, list(self._parsers))
        # A framework may have left out the namespace.
        meant = meant or [tool for tool in self._parsers if tool.endswith(f".{name}")]
        return meant[0] if len(meant) == 1 else None

    def _checked(
        self, own_name: str | None, name: str, arguments: object, id: str | None, context: object
    ) -> ToolCall:
        if own_name is None:
            return ToolCall(name, None, id or None, self._unknown(name))
        try:
            value, changes = self._parsers[own_name]._core.check(arguments, context)
        except CoercionError as error:
            return ToolCall(own_name, None, id or None, error.with_traceback(None))
        call = ToolCall(own_name, value, id or None, None, changes)
        if own_name in self._functions:
            call._function = self._functions[own_name]
        return call

    def _unknown(self, name: object) -> CoercionError:
        _, nearest = tools_like(clip(str(name)), sorted(self._parsers))
        advice = (
            f"The nearest: {listed(nearest)}" if nearest else f"The tools: {listed(self._parsers) or 'none'}"
        )
        return _error("unknown_tool", f"No tool is called {excerpt(name)}. {advice}")

    def _names(self, head: CallHead) -> tuple[str | None, str]:
        """The name of a call's tool, if it has one, and the name as it was written."""
        full_name = f"{head.namespace}.{head.name}" if head.namespace else head.name
        if full_name in self._parsers:
            return full_name, full_name
        if head.is_own_namespace or head.kind == "built_in":
            return None, full_name
        return self._own_name(head.name), head.name

    def _call(self, head: CallHead, arguments: str | CoercionError, context: object) -> ToolCall:
        (own_name, name), id = self._names(head), head.id or None
        if isinstance(arguments, CoercionError):
            return ToolCall(own_name or name, None, id, arguments)
        has_schema = own_name is not None and self._parsers[own_name]._type != {}
        if head.kind == "built_in" and not has_schema:
            return ToolCall(name, parse_json_or_original(arguments, max_size=math.inf), id)
        if head.kind == "custom" and own_name and not has_schema:
            return ToolCall(own_name, arguments, id)
        return self._checked(own_name, name, arguments, id, context)

    def _turn(self, stream: ResponseStream, require_end: bool | None, context: object) -> Turn:
        text, reasoning, calls = stream.turn(require_end)
        turn = Turn(
            text, reasoning, tuple([self._call(head, arguments, context) for head, arguments in calls])
        )
        turn._api, turn._heads = stream.api, [head for head, _ in calls]
        return turn


class TurnStream:
    """One response that is still coming. `Toolbox.stream` makes it."""

    def __init__(self, toolbox: Toolbox, context: object = None) -> None:
        self._toolbox, self._context = toolbox, context
        self._response = ResponseStream(toolbox._options.max_size)
        self._still_coming = _error("truncated", "The call is still coming")

    def feed(self, chunk: object) -> None:
        """Read a provider's event, as a dict or its SDK's object. Raises `CoercionError` past `max_size`."""
        self._response.feed(chunk, False)

    def snapshot(self) -> Turn:
        """Return the turn so far, to show. Each call has its arguments so far, and a `truncated` error."""
        text, reasoning, begun = self._response.turn_so_far()
        calls = []
        for position, head in enumerate(begun):
            own_name, written = self._toolbox._names(head)
            name = own_name or written
            parser = self._toolbox._parsers.get(name)
            arguments = self._response.so_far(parser._core if parser else None, position)
            calls.append(ToolCall(name, arguments or {}, head.id or None, self._still_coming))
        return Turn(text, reasoning, tuple(calls))

    def finish(self, *, require_end: bool = True) -> Turn:
        """Return what `Toolbox.read` gives for the whole response.

        Events that stop before their last one are `truncated`, unless `require_end` is false.
        """
        return self._toolbox._turn(self._response, bool(require_end), self._context)


def _error(kind: FailureKind, message: str) -> CoercionError:
    fault = Fault("", "", message)
    fault.kind = kind
    return CoercionError(message, kind=kind, errors=(fault,))
