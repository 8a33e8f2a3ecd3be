"""The built-in types, and what each asks of a value."""

from __future__ import annotations

import datetime
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any

from fastcoerce._core import diagnose_json
from fastcoerce._fields import MISSING, field_of
from fastcoerce._hosts import host_of

# Returns None for a valid value, and otherwise a reason, which is empty if the type says it all.
Check = Callable[[Any], str | None]

_BYTES = (bytes, bytearray)
# PNG, JPEG, GIF, TIFF and ICO.
_IMAGE_STARTS = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"II*\0", b"MM\0*", b"\0\0\1\0")
_IMAGE_BRANDS = (b"ftypavif", b"ftypavis", b"ftypheic", b"ftypheix", b"ftypmif1")


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _require(test: Callable[[Any], object], reason: str = "") -> Check:
    return lambda value: None if test(value) else reason


def _instance_of(*classes: type) -> Check:
    return _require(lambda value: isinstance(value, classes))


def _json(value: object) -> str | None:
    problem = diagnose_json(value, max_size=math.inf)
    return None if problem is None else problem.message


def _is_vector(value: Any) -> bool:
    items = value.tolist() if hasattr(value, "tolist") else value
    return isinstance(items, list | tuple) and all(
        is_number(item) and -math.inf < item < math.inf for item in items
    )


def _geo_point(value: object) -> str | None:
    def first(*names: str) -> Any:
        return next((found for name in names if (found := field_of(value, name)) is not MISSING), None)

    latitude, longitude = first("lat", "latitude"), first("lon", "lng", "longitude")
    if latitude is None and isinstance(value, list | tuple) and len(value) == 2:
        latitude, longitude = value
    if not (is_number(latitude) and is_number(longitude)):
        return "it needs the numbers lat and lon"
    if not -90 <= latitude <= 90:
        return "the latitude must be from -90 to 90"
    return None if -180 <= longitude <= 180 else "the longitude must be from -180 to 180"


def _is_image(value: object) -> bool:
    return isinstance(value, _BYTES) and (
        value.startswith(_IMAGE_STARTS)
        or value[4:12] in _IMAGE_BRANDS
        or (value[:4] == b"RIFF" and value[8:12] == b"WEBP")
        or (value[:2] == b"BM" and value[6:10] == bytes(4))
    )


_has_text = _require(
    lambda value: isinstance(field_of(value, "text"), str), "it needs a field 'text' that is a str"
)

BUILT_IN: dict[str, Check] = {
    "void": _require(lambda value: value is None),
    "bool": _instance_of(bool),
    "int": _require(lambda value: is_number(value) and isinstance(value, numbers.Integral)),
    "float": _require(is_number),
    "string": _instance_of(str),
    "bytes": _instance_of(*_BYTES),
    "datetime": _instance_of(datetime.datetime),
    "object": _instance_of(Mapping),
    "Url": _require(host_of, "it must be HTTP or HTTPS, with a host and no white space"),
    **dict.fromkeys(["Html", "Markdown", "Text", "Query"], _instance_of(str)),
    "Json": _json,
    "Entity": _has_text,
    "Chunk": _has_text,
    "Vector": _require(_is_vector, "it must be a list of finite numbers"),
    "GeoPoint": _geo_point,
    "Image": _require(_is_image, "it must be bytes that start with an image format's signature"),
    "Pdf": _require(
        lambda value: isinstance(value, _BYTES) and value.startswith(b"%PDF-"),
        "it must be bytes that start with %PDF-",
    ),
}
