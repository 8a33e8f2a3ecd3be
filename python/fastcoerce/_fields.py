"""The fields of an object that is no mapping."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from fastcoerce._core import record_fields

MISSING: Any = object()


def field_of(value: object, name: str) -> Any:
    """A mapping's item or an object's public data attribute, or `MISSING`."""
    if isinstance(value, Mapping):
        return value[name] if name in value else MISSING  # noqa: SIM401 - `get` may be overridden to add keys.
    if name.startswith("_") or type(value).__module__ == "builtins":
        return MISSING
    attribute = getattr(value, name, MISSING)
    return MISSING if callable(attribute) else attribute


class Attributes(Mapping[str, Any]):
    """The public data attributes of an object, each read only when it is asked for."""

    def __init__(self, owner: object) -> None:
        self._owner = owner

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str) or (field := field_of(self._owner, name)) is MISSING:
            raise KeyError(name)
        return field

    def __iter__(self) -> Iterator[str]:
        return (name for name in dir(self._owner) if not name.startswith("_"))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def fields_of(subject: object) -> object:
    """A condition may test any object. Further down a path, only declared fields are read."""
    if type(subject).__module__ == "builtins":
        return subject
    declared = record_fields(subject)
    if declared is None:
        return Attributes(subject)
    return {name: getattr(subject, name) for name in declared if hasattr(subject, name)}
