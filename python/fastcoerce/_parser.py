"""From a model's reply to a value of the caller's type."""

from __future__ import annotations

import copy
import functools
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeGuard, TypeVar, get_origin, overload

from fastcoerce._core import RECOMMENDED, Coercer, Reader, Reading
from fastcoerce._errors import CoercionError
from fastcoerce._records import Change, LenientOption, Report
from fastcoerce._wording import excerpt

if TYPE_CHECKING:
    from typing_extensions import TypedDict, TypeForm, Unpack

    from fastcoerce._pydantic import Validator

    class _Options(TypedDict, total=False):
        lenient: Collection[LenientOption]
        formats: bool
        reasoning_open: bool
        max_size: float


T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

MAX_SIZE = 128 * 1024 * 1024


class _TypeAdapter(Protocol[T_co]):
    def validate_json(self, data: str, /) -> T_co: ...


def is_schema(wanted: object) -> TypeGuard[Mapping[str, Any] | bool]:
    return isinstance(wanted, Mapping | bool)


def validator_of(wanted: object) -> Validator:
    # Pydantic would evaluate a string, as the name of a type.
    if isinstance(wanted, str | bytes | list):
        raise TypeError(f"expected a type or a JSON Schema as a dict, not {excerpt(wanted)}")
    try:
        from fastcoerce._pydantic import Validator
    except ModuleNotFoundError as error:
        raise ImportError(
            "reading into a class needs pydantic: pip install 'fastcoerce[pydantic]'"
        ) from error
    return Validator(wanted)


def option_names(lenient: Any) -> Any:
    """A copy that can be read again. A lone string is left for the core to refuse."""
    return lenient if isinstance(lenient, str) else tuple(lenient)


class Parser(Generic[T]):
    """Reads a model's reply as one value of `type`, or says why there is none.

    `type` is a JSON Schema, or anything that pydantic validates. `lenient` names the conversions to allow.
    With `formats`, a JSON Schema's `format` is checked. `reasoning_open` says that the prompt has opened the
    model's reasoning. `max_size` limits the reply's characters.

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
        reasoning_open: bool = False,
        max_size: float = MAX_SIZE,
    ) -> None:
        lenient, validator = option_names(lenient), None if is_schema(type) else validator_of(type)
        # A class knows its own formats.
        schema: Any = validator.schema() if validator else type
        coercer = Coercer(schema, lenient=lenient, formats=formats and not validator, max_size=max_size)
        self._reader = Reader(coercer, validator, reasoning_open)
        self._type: Any = type
        self._max_size = max_size
        self._options = {"lenient": lenient, "formats": formats, "reasoning_open": reasoning_open}

    @functools.cached_property
    def schema(self) -> dict[str, Any]:
        """The type's own JSON Schema, to put in a request."""
        if isinstance(self._type, bool):
            return {} if self._type else {"not": {}}
        if isinstance(self._type, Mapping):
            return copy.deepcopy(dict(self._type))
        from fastcoerce._pydantic import own_schema

        return own_schema(self._type)

    def parse(self, reply: object) -> T:
        """Return the value in `reply`, or raise `CoercionError`, whose `kind` says why there is none.

        `reply` is text, UTF-8, a provider's response (a dict or its SDK's object), a line of a batch's
        results, or the value itself as plain data.
        """
        value: T = self._reader.parse(reply)
        return value

    def explain(self, reply: object) -> Report:
        """Return a `Report` of what `parse` repairs and converts, or of why it refuses."""
        try:
            value, changes, repairs, undeclared = self._reader.explain(reply)
        except CoercionError as error:
            report = Report(False, reply, (), error.errors)
            report.remaining = error.remaining
            return report
        if repairs:
            repaired = Change("", reply, value)
            repaired.rule = "repair_syntax"
            changes = (repaired, *changes)
        report = Report(True, value, changes, ())
        report.best_effort, report.repairs, report.undeclared = value, tuple(repairs), tuple(undeclared)
        return report

    def stream(self) -> ReplyStream[T]:
        """Start to read one reply that comes in chunks."""
        return ReplyStream(self._reader, self._max_size)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), max_size=self._max_size, **self._options), (self._type,)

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

    def __init__(self, reader: Reader, max_size: float) -> None:
        self._reader, self._reading = reader, Reading(max_size)

    def feed(self, chunk: object) -> None:
        """Read a provider's event, or a piece of text or UTF-8. Raises `CoercionError` past `max_size`."""
        self._reading.feed(chunk, True)

    def snapshot(self) -> Any:
        """Return the value so far as plain data, or `None` before it starts. Show it, but never act on it."""
        return self._reading.so_far(self._reader, None)

    def finish(self, *, require_end: bool = True) -> T:
        """Return what `Parser.parse` gives for the whole reply.

        Events that stop before their last one are `truncated`, unless `require_end` is false.
        """
        value: T = self._reading.value(self._reader, require_end)
        return value
