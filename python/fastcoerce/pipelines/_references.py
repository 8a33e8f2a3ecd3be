"""A name and the way into its value, such as `plan.urls[0]`: its type, and at run time its value."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from fastcoerce._core import extract_variables, is_simple_template, parse_json_or_original
from fastcoerce._wording import excerpt, unknown
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._conditions import member
from fastcoerce.pipelines._type_syntax import JSON, OBJECT, STRING, Array, Named, Object, Type, Union
from fastcoerce.pipelines._values import MISSING, field_of

Path = tuple[str | int, ...]

_STEP = r"\.([^.\[\]]+)|\[(-?[0-9]{1,18})\]"
_PATH = re.compile(rf"([^.\[\]]+)((?:{_STEP})*)")
_RECORDS = (Named("Entity"), Named("Chunk"))
# What is inside these shows only at run time.
_OPEN = (OBJECT, JSON, Named("GeoPoint"), Named("Vector"), *_RECORDS)


class Typed(NamedTuple):
    value: Any
    type: Type | None
    """None if nothing declares it."""


def parse_path(text: str, names: Container[str]) -> Path:
    """A name that has a dot in it wins over a path."""
    found = None if text in names else _PATH.fullmatch(text)
    return (
        (found[1], *(name or int(index) for name, index in re.findall(_STEP, found[2]))) if found else (text,)
    )


def lone_path(template: str) -> Path | None:
    """The path of a template that is nothing else, and whose indexes are written out."""
    body = template[2:-1]
    is_path = is_simple_template(template) and extract_variables(template) == {body} and _PATH.fullmatch(body)
    return parse_path(body, ()) if is_path else None


def template_names(value: Any, *, extended: bool = False) -> set[str]:
    """The names that the paths start from, in the templates anywhere inside a value."""
    if isinstance(value, str):
        return {re.split(r"[.\[]", path)[0] for path in extract_variables(value, extended=extended)}
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return {name for child in children for name in template_names(child, extended=extended)}


def type_at(catalogue: Catalogue, type: Type | None, steps: Path) -> Type | None:
    """The type of a part of a value. Raises `ValueError` if the type has no such part."""
    for step in steps:
        shape = type and catalogue.underlying(type)
        if isinstance(shape, Object) and isinstance(step, str):
            if step not in (fields := shape.by_name()):
                raise ValueError(unknown("field", step, fields))
            type = fields[step].type
        elif isinstance(shape, Array) and isinstance(step, int):
            type = shape.item
        elif shape is None or shape in _OPEN or isinstance(shape, Union):
            type = STRING if shape in _RECORDS and step == "text" else None
        else:
            part = "field" if isinstance(step, str) else "element"
            raise ValueError(f"a value of type {type} has no {part} {excerpt(step)}")
    return type


def opened(catalogue: Catalogue, typed: Typed) -> Any:
    """A value whose parts are wanted. `Json` declares that its text has some."""
    is_json = typed.type is not None and catalogue.underlying(typed.type) == JSON
    return parse_json_or_original(typed.value) if is_json else typed.value


def value_at(catalogue: Catalogue, values: Mapping[str, Typed], path: Path) -> Typed | None:
    """None if it was skipped or left out. Raises `ValueError` if it is missing otherwise."""
    typed = values.get(str(path[0]))
    for step in path[1:]:
        if typed is None or typed.value is None:
            return None
        shape = typed.type and catalogue.underlying(typed.type)
        is_listed = isinstance(shape, Object) and step in shape.by_name()
        if is_listed and field_of(typed.value, str(step)) is MISSING:
            return None
        # A record may have more fields than its type lists.
        type = (
            None if isinstance(shape, Object) and not is_listed else type_at(catalogue, typed.type, (step,))
        )
        typed = Typed(member(opened(catalogue, typed), step), type)
    # That is an input whose default is null.
    return (
        None
        if typed and typed.value is None and typed.type and catalogue.mismatch(None, typed.type)
        else typed
    )
