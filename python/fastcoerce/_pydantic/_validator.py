"""A type that pydantic validates, as the core asks it for the last word on a value."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from fastcoerce._core import clip, parse_json_or_original
from fastcoerce._errors import SchemaError
from fastcoerce._pydantic._schema import schema_of
from fastcoerce._wording import excerpt

_SEE_RAW_VALUES = ("function-before", "function-wrap", "function-plain")
_MOST_FAULTS = 1000
_MOST_PLACES = 64


class Validator:
    """The core reads `validate`, `faults` and `reads_raw_values`."""

    def __init__(self, wanted: Any) -> None:
        try:
            adapter = _adapter(wanted)
            self.validate = adapter.validator.validate_json
        except PydanticUserError as error:
            raise SchemaError(f"pydantic cannot validate {excerpt(wanted)}: {error.message}") from error
        self._source = wanted if hasattr(wanted, "model_json_schema") else adapter
        self.reads_raw_values = _reads_raw_values(adapter.core_schema)

    def schema(self) -> dict[str, Any]:
        """The schema to coerce by."""
        return schema_of(self._source)

    @staticmethod
    def faults(error: BaseException, text: str) -> list[tuple[str, str, str]] | None:
        """The pointer, keyword and message of each fault, or `None` if `error` is no verdict on the value."""
        if not isinstance(error, ValidationError):
            return None
        value, faults = parse_json_or_original(text, max_size=len(text)), error.errors(include_url=False)
        return [
            (_pointer(value, fault), fault["type"], clip(fault["msg"])) for fault in faults[:_MOST_FAULTS]
        ]


def own_schema(wanted: Any) -> dict[str, Any]:
    """The JSON Schema that pydantic itself writes."""
    return dict(getattr(wanted, "model_json_schema", _adapter(wanted).json_schema)())


def _adapter(wanted: Any) -> TypeAdapter[Any]:
    return wanted if isinstance(wanted, TypeAdapter) else TypeAdapter(wanted)


def _reads_raw_values(part: object) -> bool:
    if isinstance(part, dict):
        if part.get("type") in _SEE_RAW_VALUES or part.get("custom_init") is True:
            return True
        # With a `type`, it is a schema. Without one, its keys are the names of fields.
        is_schema = isinstance(part.get("type"), str)
        skipped = ("default", "metadata", "serialization") if is_schema else ()
        part = [value for key, value in part.items() if key not in skipped]
    return isinstance(part, list | tuple) and any(map(_reads_raw_values, part))


def _pointer(value: object, fault: ErrorDetails) -> str:
    """Pydantic's `loc` names a union's branches among the keys, so the value at fault tells them apart."""
    steps, absent = (
        (fault["loc"][:-1], fault["loc"][-1:]) if fault["type"] == "missing" else (fault["loc"], ())
    )
    places = list(itertools.islice(_places(value, steps), _MOST_PLACES))
    path = next((path for path, found in places if found == fault["input"]), places[0][0])
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in (*path, *absent))


def _places(value: Any, steps: Sequence[str | int]) -> Iterator[tuple[tuple[str | int, ...], object]]:
    """Where some of `steps` lead, in order. The way that takes each step as early as it can comes first."""
    for at, step in enumerate(steps):
        is_index = isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value)
        if is_index or (isinstance(value, dict) and step in value):
            yield from (((step, *path), found) for path, found in _places(value[step], steps[at + 1 :]))
    yield (), value
