"""A model's turn: its calls, how to run them, and how to answer them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from fastcoerce._errors import CoercionError
from fastcoerce._records import CallHead, Change, replace_keeping_attributes
from fastcoerce._wording import excerpt


class _ToolCallFields(NamedTuple):
    name: str
    """The tool's own name, or the model's if no tool has it."""
    arguments: Any
    """Plain data, an instance of the tool's class, a function's keyword arguments, or a custom tool's text.

    `None` if it must not run."""
    id: str | None = None
    error: CoercionError | None = None
    changes: tuple[Change, ...] = ()


class ToolCall(_ToolCallFields):
    """One call. Run it if `error` is `None`; otherwise that is its result."""

    _function: Callable[..., Any] | None = None
    _replace = __replace__ = replace_keeping_attributes

    def run(self) -> Any:
        """Call the tool's function, or raise `error`. For an async function, await the result."""
        if self.error is not None:
            raise self.error
        if self._function is None:
            raise TypeError(f"tool {excerpt(self.name)} is no function; use the call's `arguments`")
        return self._function(**self.arguments)


class _TurnFields(NamedTuple):
    text: str
    reasoning: str
    calls: tuple[ToolCall, ...]


class Turn(_TurnFields):
    """What a model said and asked for in one response."""

    # The format of its response, and its calls as they were written.
    _origin: tuple[str, Sequence[CallHead] | None] = ("", None)
    _replace = __replace__ = replace_keeping_attributes

    def result_messages(self, results: Iterable[object]) -> list[Any]:
        """Return the messages that carry one result for each call, in the format of the response.

        Text goes as it is, other values as JSON, and an exception as an error.
        """
        from fastcoerce._messages import Result, result_messages

        if isinstance(results, str | bytes | Mapping):
            raise TypeError(f"expected a list with a result for each call, not {excerpt(results)}")
        api, heads = self._origin
        if heads is None or [head.id or None for head in heads] != [c.id for c in self.calls]:
            raise ValueError("only a whole turn, from `read` or `finish`, can be answered")
        if len(values := list(results)) != len(self.calls):
            raise ValueError(f"expected one result for each of {len(self.calls)} calls, not {len(values)}")
        return result_messages(api, list(map(Result.of, heads, values)))
