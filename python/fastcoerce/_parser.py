"""From a model's reply to a value of the caller's type."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, get_origin, overload

from fastcoerce import _core
from fastcoerce._core import RECOMMENDED, Coercer, ResponseStream
from fastcoerce._list_reader import ListReader
from fastcoerce._options import MAX_SIZE, Extra, Options
from fastcoerce._records import LenientOption, Report
from fastcoerce._wording import excerpt

if TYPE_CHECKING:
    from typing_extensions import TypedDict, TypeForm, Unpack

    from fastcoerce._pydantic import Validator

    class _Options(TypedDict, total=False):
        lenient: Collection[LenientOption]
        formats: bool
        extra: Extra
        reasoning_open: bool
        max_size: float
        tool: str | None
        prefix: str


T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class _TypeAdapter(Protocol[T_co]):
    def validate_json(self, data: str, /) -> T_co: ...


@contextlib.contextmanager
def needing_pydantic(what: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise ImportError(f"{what} needs {error.name}: pip install 'fastcoerce[pydantic]'") from error


def _validator_of(wanted: object) -> Validator | None:
    """`None` for a JSON Schema, and for an SDK's object that holds one."""
    if isinstance(wanted, Mapping | bool) or hasattr(type(wanted), "model_dump"):
        return None
    # Pydantic would evaluate a string, as the name of a type.
    if isinstance(wanted, str | bytes | list):
        raise TypeError(f"expected a type or a JSON Schema as a dict, not {excerpt(wanted)}")
    with needing_pydantic("reading into a class"):
        from fastcoerce._pydantic import Validator
    return Validator(wanted)


class Parser(Generic[T]):
    """Reads a model's reply as one value of `type`, or says why there is none.

    `type` is a JSON Schema, or anything that pydantic validates. `lenient` names the conversions to allow.
    With `formats`, a JSON Schema's `format` is checked. With `extra="refuse"`, a key that the type does not
    declare is a fault. `reasoning_open` says that the prompt has opened the model's reasoning. `max_size`
    limits the reply's characters. With `tool`, only a call of that tool is an answer. `prefix` is what the
    prompt has already written of the reply.

    Examples:
        >>> Parser({"properties": {"n": {"type": "integer"}}}).parse("Here you are: {'n': '12'}")
        {'n': 12}
    """

    @overload
    def __init__(self: Parser[T], type: type[T], **options: Unpack[_Options]) -> None: ...
    @overload
    def __init__(self: Parser[T], type: _TypeAdapter[T], **options: Unpack[_Options]) -> None: ...
    @overload
    def __init__(self: Parser[Any], type: Mapping[str, Any] | bool, **options: Unpack[_Options]) -> None: ...
    @overload
    def __init__(self: Parser[T], type: TypeForm[T], **options: Unpack[_Options]) -> None: ...
    @overload
    def __init__(self: Parser[Any], type: object, **options: Unpack[_Options]) -> None: ...
    def __init__(
        self,
        type: object,
        *,
        lenient: Collection[LenientOption] = RECOMMENDED,
        formats: bool = True,
        extra: Extra = "keep",
        reasoning_open: bool = False,
        max_size: float = MAX_SIZE,
        tool: str | None = None,
        prefix: str = "",
    ) -> None:
        self._options = options = Options(
            lenient, formats, extra, reasoning_open, max_size, tool, prefix
        ).checked()
        self._validator = validator = _validator_of(type)
        self._type: Any = type
        self._element_parsers: dict[tuple[str, ...], _core.Parser] = {}
        if validator is None:
            # A copy, so that what the caller later does to its dict changes nothing.
            given: Any = type
            self._type = Coercer(given, formats=formats)._schema()
        schema = validator.guide if validator else self._type
        if tool and isinstance(schema, dict):
            # With its name, a value that a model has wrapped in that name can be unwrapped.
            schema = {"name": tool, "parameters": schema}
        self._coercer = Coercer(
            schema, lenient=options.lenient, formats=formats and not validator, max_size=max_size
        )
        self._core = _core.Parser(
            self._coercer,
            validator=validator,
            extra=extra,
            reasoning_open=reasoning_open,
            prefix=prefix,
            tool=tool,
        )

    @functools.cached_property
    def schema(self) -> dict[str, Any]:
        """The type's own JSON Schema, to put in a request."""
        if isinstance(self._type, bool):
            return {} if self._type else {"not": {}}
        return self._validator.own_schema() if self._validator else dict(Coercer(self._type)._schema())

    @functools.cached_property
    def _shape(self) -> Coercer:
        """It has the schema of the rows that a bulk job makes."""
        if self._validator is None:
            return self._coercer
        return Coercer(self._validator.row_schema(), formats=self._options.formats)

    def _of_elements(self, path: tuple[str, ...]) -> _core.Parser | None:
        """It judges one element of the class's list at `path`, unless only the whole value can be judged."""
        if path not in self._element_parsers and (
            own := self._validator and self._validator.of_elements(path)
        ):
            guide = Coercer(own.guide, lenient=self._options.lenient, max_size=self._options.max_size)
            self._element_parsers[path] = _core.Parser(guide, validator=own, extra=self._options.extra)
        return self._element_parsers.get(path)

    def parse(self, reply: object, *, context: object = None) -> T:
        """Return the value in `reply`, or raise `CoercionError`, whose `kind` says why there is none.

        `reply` is text, UTF-8, a provider's response (a dict or its SDK's object), a line of a batch's
        results, or the value itself as plain data. `context` is for pydantic's validators.
        """
        value: T = self._core.parse(reply, context)
        return value

    def explain(self, reply: object, *, context: object = None) -> Report:
        """Return a `Report` of what `parse` repairs and converts, or of why it refuses."""
        return self._core.explain(reply, context)

    def stream(self, *, context: object = None) -> ReplyStream[T]:
        """Start to read one reply that comes in chunks."""
        return ReplyStream(self, context)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._options._asdict()), (self._type,)

    def __repr__(self) -> str:
        is_class = isinstance(self._type, type) and not get_origin(self._type)
        return f"Parser({self._type.__name__ if is_class else excerpt(self._type)})"


class ReplyStream(Generic[T]):
    """One reply that is still coming. `Parser.stream` makes it.

    Examples:
        >>> stream = Parser({"type": "object"}).stream()
        >>> stream.feed('Sure: {"title": "Du')
        >>> stream.snapshot()
        {'title': 'Du'}
    """

    def __init__(self, parser: Parser[T], context: object = None) -> None:
        self._parser, self._context = parser, context
        self._response = ResponseStream(parser._options.max_size)
        self._shown: Any = None
        self._lists: dict[str, ListReader] = {}
        self._finished: list[T] = []

    def feed(self, chunk: object) -> None:
        """Read a provider's event, or a piece of text or UTF-8. Raises `CoercionError` past `max_size`."""
        self._response.feed(chunk, True)

    def snapshot(self) -> Any:
        """Return the value so far as plain data, or `None` before it starts. Show it, but never act on it."""
        if (value := self._response.snapshot(self._parser._core)) is not None:
            self._shown = value
        return self._shown

    def items(self, at: str = "") -> list[Any]:
        """Return the elements of the list at this JSON Pointer that are whole since the last call.

        Each is converted and checked. They stop at one that does not fit, and `finish` may still refuse the
        whole. After `finish`, it returns those that it had to hold back.
        """
        if at not in self._lists:
            self._lists[at] = ListReader(self._parser, at, self._context)
        if self._finished:
            return self._lists[at].rest(self._response, self._finished[0])
        return self._lists[at].take(self._response)

    def finish(self, *, require_end: bool = True) -> T:
        """Return what `Parser.parse` gives for the whole reply.

        Events that stop before their last one are `truncated`, unless `require_end` is false.
        """
        value: T = self._response.value(self._parser._core, require_end, self._context)
        self._finished = [value]
        return value
