"""A type that pydantic validates, as the core asks it for its verdicts."""

from __future__ import annotations

import copy
import datetime
import functools
import inspect
import itertools
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic import PydanticUserError, RootModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, SchemaValidator

from fastcoerce._core import parse_json_or_original
from fastcoerce._errors import SchemaError
from fastcoerce._pydantic._elements import element_schema
from fastcoerce._pydantic._guide import Guide
from fastcoerce._pydantic._plain import is_same, plan_of
from fastcoerce._pydantic._schema import schema_of_rows
from fastcoerce._wording import excerpt

Path = tuple[str | int, ...]

_MOST_PLACES = 64
_ABSENT: Any = object()
_UNKNOWN: Any = object()
_SORTS: dict[str, Any] = {
    "integer": int,
    "float": float | complex,
    "decimal": Decimal,
    "temporal": datetime.date | datetime.time | datetime.timedelta,
    "other": object,
}


class Complaint(NamedTuple):
    path: Path
    keyword: str
    message: str
    is_as_written: bool
    """Whether it is about the value that stands there, and not one that a validator has made."""


class Validator:
    """The core calls `validate`, `complaints`, `find` and `dump`, where its `plan` does not do."""

    def __init__(self, wanted: Any) -> None:
        if inspect.isroutine(wanted) or isinstance(wanted, functools.partial):
            raise TypeError(f"expected a type, not a function: to check {excerpt(wanted)} would call it")
        try:
            self._wanted, self._adapter = (
                wanted,
                wanted if isinstance(wanted, TypeAdapter) else TypeAdapter(wanted),
            )
            self.validate = self._adapter.validator.validate_json
            self._guide = Guide(self._adapter.core_schema)
        except PydanticUserError as error:
            raise SchemaError(f"pydantic cannot validate {excerpt(wanted)}: {error.message}") from error
        self.dump = functools.partial(self._adapter.serializer.to_json, by_alias=True, warnings=False)
        self.guide, self.is_same = self._guide.schema, is_same
        self.plan = plan_of(self._adapter, self._adapter.core_schema, {})

    def of_elements(self, path: Sequence[str]) -> Validator | None:
        """One that judges an element of the list at `path`, if that can be judged by itself."""
        if (found := element_schema(self._adapter.core_schema, path)) is None:
            return None
        own = copy.copy(self)
        own.validate, own._guide = SchemaValidator(*found).validate_json, Guide(found[0], found[1])
        own.guide, own.plan = own._guide.schema, plan_of(self._adapter, *found)
        return own

    def list_in(self, instance: Any, path: Sequence[str]) -> list[Any]:
        """The elements that the list at `path` has become."""
        for step in path:
            parent = _without_root(instance)
            is_index = step.isdecimal() and isinstance(parent, list | tuple | deque)
            instance = self._child(parent, int(step) if is_index else step)
        leaf = _without_root(instance)
        return list(leaf) if isinstance(leaf, list | tuple | deque | set | frozenset) else []

    def own_schema(self) -> dict[str, Any]:
        """The JSON Schema that pydantic itself writes."""
        return dict(getattr(self._wanted, "model_json_schema", self._adapter.json_schema)())

    def row_schema(self) -> dict[str, Any]:
        """The JSON Schema of what `dump` writes."""
        return schema_of_rows(self._adapter)

    def complaints(self, error: BaseException, text: str) -> list[Complaint] | None:
        """Why `validate` has refused `text`, or `None` if `error` is no verdict."""
        if not isinstance(error, ValidationError):
            return None
        value = parse_json_or_original(text, max_size=len(text))
        return [self._complaint(value, fault) for fault in error.errors(include_url=False)]

    def find(self, instance: Any, path: Sequence[str | int]) -> tuple[str, str]:
        """What sort of thing the place at `path` has become, and the types on the way to it."""
        trail = []
        for at, step in enumerate(path, 1):
            trail.append(id(type(instance)))
            instance = self._child(_without_root(instance), step)
            if instance is _ABSENT or instance is _UNKNOWN:
                return "absent" if instance is _ABSENT and at == len(path) else "unknown", ""
        leaf = _without_root(instance)
        return next(name for name, kind in _SORTS.items() if isinstance(leaf, kind)), str(trail)

    def _child(self, parent: Any, step: str | int) -> Any:
        if isinstance(step, int):
            return (
                parent[step] if isinstance(parent, list | tuple | deque) and step < len(parent) else _UNKNOWN
            )
        if (fields := self._guide.fields.get(type(parent))) is not None:
            if step not in fields:
                return (getattr(parent, "__pydantic_extra__", None) or {}).get(step, _ABSENT)
            return getattr(parent, name, _UNKNOWN) if (name := fields[step]) else _UNKNOWN
        # A dict's keys may have been converted.
        if not isinstance(parent, Mapping) or not isinstance(next(iter(parent), ""), str):
            return _UNKNOWN
        return next((parent[key] for key in self._spellings(step) if key in parent), _ABSENT)

    def _spellings(self, step: Any) -> list[Any]:
        return [step, *sorted(self._guide.synonyms.get(step, ()))]

    def _complaint(self, value: object, fault: ErrorDetails) -> Complaint:
        """`loc` names a union's branches among the keys, so the value at fault tells them apart."""
        kind, steps, given = fault["type"], fault["loc"], fault["input"]
        steps, absent = (steps[:-1], steps[-1:]) if kind == "missing" else (steps, ())
        places = itertools.islice(self._places(value, steps), _MOST_PLACES)
        path = next((path for path, found in places if _is_same(found, given)), None)
        if kind == "union_tag_invalid" and path is not None and isinstance(given, dict):
            tags = str(fault.get("ctx", {}).get("discriminator")).split(" | ")
            path += tuple(key for key in given if repr(key) in tags)[:1]
        likeliest = next(self._places(value, steps))[0] if path is None else path
        return Complaint((*likeliest, *absent), kind, fault["msg"], path is not None)

    def _places(self, value: Any, steps: Sequence[str | int]) -> Iterator[tuple[Path, object]]:
        """Where some of `steps` lead, in order. The way that takes each step as early as it can is first."""
        key: Any
        for at, step in enumerate(steps if isinstance(value, list | dict) else ()):
            if isinstance(value, list):
                key = step if isinstance(step, int) and 0 <= step < len(value) else None
            else:
                key = (
                    step
                    if step in value
                    else next((key for key in self._spellings(step) if key in value), None)
                )
            if key is not None:
                yield from (
                    ((key, *path), found) for path, found in self._places(value[key], steps[at + 1 :])
                )
        yield (), value


def _without_root(instance: Any) -> Any:
    while isinstance(instance, RootModel):
        instance = instance.root
    return instance


def _is_same(written: object, given: object) -> bool:
    try:
        return type(written) is type(given) and written == given
    except Exception:  # A validator may have made anything, such as an array that has no truth value.
        return False
