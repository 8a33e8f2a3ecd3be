"""Reads a condition's paths from the value that it is given."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from fastcoerce._core import follow, opens_container, record_fields
from fastcoerce._errors import Error
from fastcoerce._wording import unknown

# Keys and indexes. An index that another path gives is that path.
Path = tuple[Any, ...]

MISSING: Any = object()
SUBJECT_NAMES = ("output", "value")
_STATUS_FIELDS = ("exit_code", "stderr")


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


def read(subject: object, path: Path) -> Any:
    """The value at `path`, which starts at a field of `subject` or at a name for the subject itself."""
    name, fields = path[0], _fields_of(subject)
    if name in fields:
        if name == "output" and len(path) > 1 and path[1] in fields and not _has(fields[name], path[1]):
            # `output.route` is `route`, unless a field that is really called `output` has it.
            return read(subject, path[1:])
        if name == "output" and len(path) > 1 and path[1] in _STATUS_FIELDS and path[1] in fields:
            # A script can print a field called `output`, and must not thereby hide that it failed.
            raise ValueError(
                f"{path[1]} is a field, and is also in the field 'output': write {path[1]} alone"
            )
        return follow(fields, path)
    own_names = [*SUBJECT_NAMES, *(["text", "url"] if isinstance(subject, str) else [])]
    if name in own_names:
        return follow(
            {name: fields if fields and len(path) > 1 and isinstance(path[1], str) else subject}, path
        )
    if isinstance(subject, str) and opens_container(subject):
        return follow(subject, path)
    raise ValueError(unknown("name", name, fields or own_names))


def _fields_of(subject: object) -> Mapping[Any, Any]:
    """Only the subject may be any object. Further down a path, only declared fields are read."""
    if isinstance(subject, Mapping):
        return subject
    if isinstance(subject, str) or type(subject).__module__ == "builtins":
        return {}
    declared = record_fields(subject)
    if declared is None:
        return Attributes(subject)
    return {name: getattr(subject, name) for name in declared if hasattr(subject, name)}


def _has(holder: object, key: str | int) -> bool:
    try:
        follow(holder, (key,))
    except Error:
        return False
    return True
