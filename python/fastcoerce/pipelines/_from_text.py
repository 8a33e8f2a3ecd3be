"""Values that were given as text, read as the type that they are declared to have."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import Any

from fastcoerce._core import Coercer, opens_container
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._type_syntax import Array, Named, Object, Type, Union

_JSON_TYPES = {
    "void": "null",
    "bool": "boolean",
    "int": "integer",
    "float": "number",
    "Vector": "array",
    **dict.fromkeys(["object", "Entity", "Chunk"], "object"),
    "GeoPoint": ["object", "array"],
}


def from_text(catalogue: Catalogue, value: Any, type: Type) -> Any:
    """`value`, with text converted wherever it does not fit. It may still be invalid."""
    if catalogue.mismatch(value, type) is None:
        return value
    match catalogue.underlying(type):
        case Union(members):
            readings = (from_text(catalogue, value, member) for member in members)
            return next((reading for reading in readings if catalogue.mismatch(reading, type) is None), value)
        case Array(item):
            items = _as_json(value, "array")
            if isinstance(items, list | tuple):
                return [from_text(catalogue, element, item) for element in items]
            single = from_text(catalogue, value, item)
            # A list that failed to parse is not one item.
            return value if opens_container(single) or catalogue.mismatch(single, item) else [single]
        case Object() as shape:
            members, fields = _as_json(value, "object"), shape.by_name()
            if not isinstance(members, Mapping):
                return value
            return {
                key: from_text(catalogue, it, fields[key].type) if key in fields else it
                for key, it in members.items()
            }
        case Named("datetime"):
            return _as_datetime(value)
        case Named(name) if name in _JSON_TYPES:
            return _as_json(value, _JSON_TYPES[name])
    return value


def _as_json(value: object, json_type: object) -> Any:
    if not isinstance(value, str | float):
        return value
    # As an item, since the blank text of a whole argument list would be an empty object.
    return Coercer({"items": {"type": json_type}}).explain([value]).value[0]


def _as_datetime(value: object) -> object:
    # YAML reads a bare date as one.
    text = value.isoformat() if isinstance(value, datetime.date) else value
    try:
        return (
            datetime.datetime.fromisoformat(text.strip().replace("Z", "+00:00"))
            if isinstance(text, str)
            else value
        )
    except ValueError:
        return value
