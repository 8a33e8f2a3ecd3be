"""From a model's response to tool calls, each safe to run or with an error to send back."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from fastcoerce import _core
from fastcoerce._core import RECOMMENDED, ResponseStream, nearest_tools
from fastcoerce._errors import CoercionError, SchemaError
from fastcoerce._options import MAX_SIZE, Extra, Options
from fastcoerce._parser import Parser, needing_pydantic
from fastcoerce._records import FailureKind, Fault, LenientOption
from fastcoerce._tool_definitions import Entry, Tool, entries, is_function, plain_copy
from fastcoerce._turn import ToolCall, Turn
from fastcoerce._wording import clip, excerpt, listed

if TYPE_CHECKING:
    from fastcoerce._messages import Api


class Toolbox:
    """Reads a model's tool calls, and checks each against its tool.

    `tools` is a list of typed functions, classes and providers' definitions, or a mapping from each tool's
    name to its function, class or JSON Schema. The options are those of `Parser`, but an argument that its
    tool does not declare is refused unless `extra` is `"keep"`. With `text_calls`, a call that the model has
    written in its text is taken like any other; without, it is listed with an error.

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
        text_calls: bool = False,
        reasoning_open: bool = False,
    ) -> None:
        self._options = Options(lenient, formats, extra, bool(reasoning_open), max_size).checked()
        self._text_calls = bool(text_calls)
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
        compiled = [
            (name, own._core, self._functions.get(name), own._type != {})
            for name, own in self._parsers.items()
        ]
        self._core = _core.Toolbox(compiled, max_size, self._text_calls, self._options.reasoning_open)

    def definitions(self, api: Api) -> list[Any]:
        """Return the `tools` of a request to `api`. A definition that was given in its form is kept."""
        from fastcoerce._messages import definitions

        return definitions(api, self._entries, lambda name: self._parsers[name].schema)

    def read(self, response: object, *, context: object = None) -> Turn:
        """Return the text, the reasoning and every call of a provider's response.

        `context` is for pydantic's validators. Raises `CoercionError` only for the whole response: one that
        failed, was declined, is too large, or was cut off before any call.
        """
        return self._core.read(response, context)

    def check(
        self, name: str, arguments: object, id: str | None = None, *, context: object = None
    ) -> ToolCall:
        """Check one call, whose arguments are JSON text or plain data.

        It cannot see why the model stopped, and some SDKs complete arguments that were cut off. Use `read`.
        """
        return self._core.check(name, arguments, id or None, context)

    def stream(self, *, context: object = None) -> TurnStream:
        """Start to read one response that comes as events."""
        return TurnStream(self, context)

    def __reduce__(self) -> tuple[Any, ...]:
        names = ("lenient", "formats", "extra", "max_size", "reasoning_open")
        options = {name: getattr(self._options, name) for name in names}
        return functools.partial(type(self), text_calls=self._text_calls, **options), (self._entries,)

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
            parser = self._parsers[name] = Parser(
                wanted, **self._options._replace(tool=name, reasoning_open=False)._asdict()
            )
        except (SchemaError, TypeError) as error:
            raise SchemaError(f"tool {excerpt(name)}: {error}") from None
        return Tool(name, self._functions.get(name, parser._type), description)


class TurnStream:
    """One response that is still coming. `Toolbox.stream` makes it."""

    def __init__(self, toolbox: Toolbox, context: object = None) -> None:
        self._toolbox, self._context = toolbox, context
        self._response = ResponseStream(toolbox._options.max_size)
        self._still_coming = _error("truncated", "The call is still coming")

    def feed(self, chunk: object) -> None:
        """Read a provider's event, or with `text_calls` some text. Raises `CoercionError` past `max_size`."""
        self._response.feed(chunk, self._toolbox._text_calls)

    def snapshot(self) -> Turn:
        """Return the turn so far, to show. Each call has its arguments so far, and a `truncated` error."""
        return self._toolbox._core.snapshot(self._response, self._still_coming)

    def finish(self, *, require_end: bool = True) -> Turn:
        """Return what `Toolbox.read` gives for the whole response.

        Events that stop before their last one are `truncated`, unless `require_end` is false.
        """
        return self._toolbox._core.finish(self._response, bool(require_end), self._context)


def unknown_tool(name: object, tools: list[str]) -> CoercionError:
    nearest = nearest_tools(clip(str(name)), sorted(tools))
    advice = f"The nearest: {listed(nearest)}" if nearest else f"The tools: {listed(tools) or 'none'}"
    return _error("unknown_tool", f"No tool is called {excerpt(name)}. {advice}")


def _error(kind: FailureKind, message: str) -> CoercionError:
    fault = Fault("", "", message)
    fault.kind = kind
    return CoercionError(message, kind=kind, errors=(fault,))
