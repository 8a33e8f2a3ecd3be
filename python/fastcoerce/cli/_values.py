"""A run's values as JSON, without their private parts, and without losing one for the sake of another."""

from __future__ import annotations

import base64
import datetime
import enum
import json
import math
from collections.abc import Mapping, Sequence, Set
from typing import Any

from fastcoerce._core import record_fields

_DEEPEST = 200


def as_json(values: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """Plain data, and a message for each part that JSON cannot express as it is."""
    problems: list[str] = []
    return {name: _plain(value, name, (), problems) for name, value in values.items()}, problems[:20]


def _plain(value: Any, place: str, outer: tuple[int, ...], problems: list[str]) -> Any:
    try:
        if id(value) in outer or len(outer) > _DEEPEST:
            raise ValueError("holds itself, or is nested too deep")
        simple = _simplified(value)
    except ValueError as error:
        problems.append(f"{place} {error}, so it is written as null")
        return None
    inner = (*outer, id(value))
    if isinstance(simple, dict):
        pairs = [
            [_key(key), _plain(child, f"{place}.{key}", inner, problems)] for key, child in simple.items()
        ]
        if len(members := dict(pairs)) == len(pairs):
            return members
        problems.append(
            f"{place} has two keys that are the same in JSON, so it is written as a list of pairs"
        )
        return pairs
    if isinstance(simple, list):
        return [_plain(child, f"{place}[{index}]", inner, problems) for index, child in enumerate(simple)]
    return simple


def _key(key: object) -> str:
    return key if isinstance(key, str) else json.dumps(key) if isinstance(key, int | None) else str(key)


def _simplified(value: Any) -> Any:
    """A scalar of JSON's, or a dict or list of anything."""
    if isinstance(value, enum.Enum):
        return _simplified(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"is {value}, which JSON cannot express")
    if isinstance(value, int):
        # It raises for more digits than Python will print.
        str(value)
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence | Set):
        return list(value)
    if hasattr(value, "tolist"):
        return _simplified(value.tolist())
    declared = record_fields(value)
    names = declared or list(getattr(value, "__dict__", {}))
    fields = {name: getattr(value, name) for name in names if not name.startswith("_")}
    # A secret, a path or a decimal says by its text what may be shown of it.
    has_text = any("__str__" in vars(base) for base in type(value).__mro__[:-1])
    if has_text and declared is None and "text" not in fields:
        return str(value)
    if not fields:
        raise ValueError(f"is of type {type(value).__name__}, which JSON cannot express")
    return fields
