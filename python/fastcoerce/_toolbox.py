"""From a model's response to tool calls, each safe to run or with an error to send back."""

from __future__ import annotations

import difflib
import functools
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from fastcoerce._core import RECOMMENDED, Coercer, Reader, Reading
from fastcoerce._errors import CoercionError, SchemaError
from fastcoerce._parser import MAX_SIZE, is_schema, option_names, validator_of
from fastcoerce._records import Change, FailureKind, Fault, LenientOption
from fastcoerce._tool_definitions import named_tools
from fastcoerce._wording import clip, excerpt, listed

# With the word that follows it in OpenAI's Harmony format.
_LEAKED_TOKEN = re.compile(r" ?<\|\w+\|>(?:(?:commentary|analysis|final|json)+\b)?")
_SEPARATORS = str.maketrans("", "", "_-.")


class ToolCall(NamedTuple):
    """One call. Run it if `error` is `None`; otherwise send `str(error)` back as its result."""

    name: str
    """The tool's own name, or the model's if no tool has it."""
    arguments: Any
    """Plain data, or an instance of the tool's class. `None` if the call must not run."""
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
    Schema or class. `lenient`, `formats` and `max_size` are as for `Parser`.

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
        formats: bool = False,
        max_size: float = MAX_SIZE,
    ) -> None:
        self._lenient, self._formats, self._max_size = option_names(lenient), formats, max_size
        # A wrong option is refused even if there is no tool.
        Coercer({}, lenient=self._lenient, max_size=max_size)
        self._tools: dict[str, Any] = {}
        self._readers: dict[str, Reader] = {}
        self._by_folded_name: dict[str, set[str]] = {}
        for name, wanted in named_tools(tools):
            if not isinstance(name, str) or not name:
                raise SchemaError(f"a tool's name must be text, not {excerpt(name)}")
            if self._tools.get(name, wanted) != wanted:
                raise SchemaError(f"two different tools are called {excerpt(name)}")
            self._add(name, wanted)

    def read(self, response: object) -> Turn:
        """Return the text, the reasoning and every call of a provider's response.

        Raises `CoercionError` only for the whole response: one that failed, was declined, is too large, or
        was cut off before any call.
        """
        reading = Reading(self._max_size)
        reading.read(response)
        return self._turn(reading, require_end=False)

    def check(self, name: str, arguments: object, id: str | None = None) -> ToolCall:
        """Check one call, whose arguments are JSON text or plain data.

        It cannot see why the model stopped, and some SDKs complete arguments that were cut off. Use `read`.
        """
        own_name = self._own_name(name)
        if own_name is None:
            return ToolCall(name, None, id or None, self._unknown(name))
        try:
            value, changes, _, _ = self._readers[own_name].explain_arguments(arguments)
        except CoercionError as error:
            return ToolCall(own_name, None, id or None, error.with_traceback(None))
        return ToolCall(own_name, value, id or None, None, changes)

    def stream(self) -> TurnStream:
        """Start to read one response that comes as events."""
        return TurnStream(self)

    def __reduce__(self) -> tuple[Any, ...]:
        options: dict[str, Any] = {
            "lenient": self._lenient,
            "formats": self._formats,
            "max_size": self._max_size,
        }
        return functools.partial(type(self), **options), (self._tools,)

    def __repr__(self) -> str:
        return f"Toolbox({listed(self._tools)})"

    def _add(self, name: str, wanted: Any) -> None:
        try:
            self._readers[name] = self._reader(name, wanted)
        except (SchemaError, TypeError) as error:
            raise SchemaError(f"tool {excerpt(name)}: {error}") from None
        self._tools[name] = wanted
        self._by_folded_name.setdefault(_folded(name), set()).add(name)

    def _reader(self, name: str, wanted: Any) -> Reader:
        if wanted is None or isinstance(wanted, bool):
            raise TypeError(f"expected a class or a JSON Schema as a dict, not {wanted}")
        validator = None if is_schema(wanted) else validator_of(wanted)
        # With its name, arguments that a model has wrapped in that name can be unwrapped.
        definition = {"name": name, "parameters": validator.schema() if validator else dict(wanted)}
        formats = self._formats and not validator
        return Reader(
            Coercer(definition, lenient=self._lenient, formats=formats, max_size=self._max_size),
            validator,
            False,
        )

    def _own_name(self, name: object) -> str | None:
        if not isinstance(name, str):
            return None
        if name in self._readers:
            return name
        bare = _LEAKED_TOKEN.sub("", name)
        spellings = {_folded(bare), _folded(bare.removeprefix("functions."))} - {""}
        tools = {tool for spelling in spellings for tool in self._by_folded_name.get(spelling, ())}
        return tools.pop() if len(tools) == 1 else None

    def _unknown(self, name: object) -> CoercionError:
        similar = difflib.get_close_matches(_folded(clip(str(name))), self._by_folded_name)
        nearest = [tool for folded in similar for tool in sorted(self._by_folded_name[folded])]
        advice = (
            f"The nearest: {listed(nearest)}" if nearest else f"The tools: {listed(self._tools) or 'none'}"
        )
        return _error("unknown_tool", f"No tool is called {excerpt(name)}. {advice}")

    def _turn(self, reading: Reading, require_end: bool) -> Turn:
        text, reasoning, written = reading.turn(require_end)
        calls = (
            ToolCall(self._own_name(name) or name, None, id or None, arguments)
            if isinstance(arguments, CoercionError)
            else self.check(name, arguments, id)
            for name, id, arguments in written
        )
        return Turn(text, reasoning, tuple(calls))


class TurnStream:
    """One response that is still coming. `Toolbox.stream` makes it."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox, self._reading = toolbox, Reading(toolbox._max_size)

    def feed(self, chunk: object) -> None:
        """Read a provider's event, as a dict or its SDK's object. Raises `CoercionError` past `max_size`."""
        self._reading.feed(chunk, False)

    def snapshot(self) -> Turn:
        """Return the turn so far, to show. Each call has its arguments so far, and a `truncated` error."""
        text, reasoning, begun = self._reading.turn_so_far()
        calls = []
        for position, (written, id) in enumerate(begun):
            name = self._toolbox._own_name(written) or written
            arguments = self._reading.so_far(self._toolbox._readers.get(name), position)
            error = _error("truncated", "The call is still coming")
            calls.append(ToolCall(name, {} if arguments is None else arguments, id or None, error))
        return Turn(text, reasoning, tuple(calls))

    def finish(self, *, require_end: bool = True) -> Turn:
        """Return what `Toolbox.read` gives for the whole response.

        Events that stop before their last one are `truncated`, unless `require_end` is false.
        """
        return self._toolbox._turn(self._reading, require_end)


def _folded(name: str) -> str:
    return name.lower().translate(_SEPARATORS)


def _error(kind: FailureKind, message: str) -> CoercionError:
    fault = Fault("", "", message)
    fault.kind = kind
    return CoercionError(message, kind=kind, errors=(fault,))
