"""A name and the way into its value, such as `plan.urls[0]`: its type, and at run time its value."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from fastcoerce._core import follow, split_path
from fastcoerce._fields import MISSING, field_of
from fastcoerce._wording import excerpt, unknown
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._type_syntax import JSON, OBJECT, STRING, TEXT, Array, Named, Object, Type, Union

# Keys and indexes. One that another path gives is that path, and one that is not known is `None`.
Path = tuple[Any, ...]

_SUBJECT_NAMES = ("output", "value")
_STEP = r"\.([^.\[\]]+)|\[(-?[0-9]{1,18})\]"
_TYPED_PATH = re.compile(rf"([^.\[\]]+)((?:{_STEP})*)")
_RECORDS = (Named("Entity"), Named("Chunk"))
# What is inside these shows only at run time.
_OPEN = (OBJECT, JSON, STRING, TEXT, Named("GeoPoint"), Named("Vector"), *_RECORDS)


class Typed(NamedTuple):
    value: Any
    type: Type | None
    """None if nothing declares it."""


def parse_path(text: str, names: Container[str]) -> Path:
    """A step's `input`. A name that has a dot in it wins over a path, and a key needs no quotes."""
    if text in names:
        return (text,)
    if path := split_path(text):
        return path
    found = _TYPED_PATH.fullmatch(text)
    return (
        (found[1], *(key or int(index) for key, index in re.findall(_STEP, found[2]))) if found else (text,)
    )


def lone_path(written: object) -> Path | None:
    """The path of a template that is nothing else."""
    text = written.removesuffix("\n") if isinstance(written, str) else ""
    body = text[2:-1].strip() if text.startswith("${") and text.endswith("}") else ""
    return None if body in ("true", "false", "null") else split_path(body)


def under(path: Path, names: Container[str]) -> Path:
    """A condition's path, for a subject that has these names. `output` and `value` may be the subject."""
    return path[1:] if path[0] in _SUBJECT_NAMES and path[0] not in names else path


def type_at(catalogue: Catalogue, type: Type | None, steps: Path) -> Type | None:
    """The type of a part of a value. Raises `ValueError` if the type has no such part."""
    for step in steps:
        shape = type and catalogue.underlying(type)
        if isinstance(shape, Object) and not isinstance(step, str | int):
            type = None
        elif isinstance(shape, Object) and isinstance(step, str):
            if step not in (fields := shape.by_name()):
                raise ValueError(unknown("field", step, fields))
            type = fields[step].type
        elif isinstance(shape, Array) and not isinstance(step, str):
            type = shape.item
        elif shape is None or shape in _OPEN or isinstance(shape, Union):
            type = STRING if shape in _RECORDS and step == "text" else None
        else:
            part = "field" if isinstance(step, str) else "element"
            raise ValueError(f"a value of type {type} has no {part} {excerpt(step)}")
    return type


def value_at(catalogue: Catalogue, values: Mapping[str, Typed], path: Path) -> Typed | None:
    """None if it was skipped or left out. Raises `ValueError` if it is missing otherwise."""
    typed = values.get(path[0])
    for at, step in enumerate(path[1:], 1):
        if step is None:
            break
        if isinstance(step, tuple):
            if (index := value_at(catalogue, values, step)) is None:
                return None
            if type(step := index.value) is not int or step < 0:
                raise ValueError("an index must be an integer that is not negative")
        if typed is None or typed.value is None:
            return None
        shape = typed.type and catalogue.underlying(typed.type)
        is_listed = isinstance(shape, Object) and step in shape.by_name()
        if is_listed and field_of(typed.value, step) is MISSING:
            return None
        # A record may have more fields than its type lists.
        is_unlisted = isinstance(shape, Object) and not is_listed
        holder = (
            typed.value if isinstance(shape, Object | Array) else catalogue.for_conditions(typed.value, shape)
        )
        name = ".".join(map(str, path[:at]))
        typed = Typed(
            follow(name, holder, step),
            None if is_unlisted else type_at(catalogue, typed.type, (step,)),
        )
    # That is an input whose default is null.
    return (
        None
        if typed and typed.value is None and typed.type and catalogue.mismatch(None, typed.type)
        else typed
    )
