"""What a condition's operators and functions do. A comparison is a signal to convert text."""

from __future__ import annotations

import ast
import contextlib
import fnmatch
import numbers
import operator
from collections.abc import Callable, Mapping
from typing import Any

from fastcoerce._core import Params, record_fields, try_parse_json
from fastcoerce._errors import TemplateError
from fastcoerce._hosts import host_of, normalised

_AS_NUMBER = Params({"read": "${text}"}, {"read": "number"})
_AS_BOOLEAN = Params({"read": "${text}"}, {"read": "bool"})


def is_true(value: object) -> bool:
    """The text of `false`, `0` or `null` is as false as they are."""
    if not isinstance(value, str):
        return bool(value)
    word = value.strip()
    if word[:1] in ("-", "0"):
        return bool(try_parse_json(word)[1] != 0)
    return bool(_without_line_break(value)) and word != "null" and word.lower() != "false"


def _without_line_break(text: str) -> str:
    return text[:-2] if text.endswith("\r\n") else text.removesuffix("\n")


def _read(text: str, reading: Params) -> Any:
    with contextlib.suppress(TemplateError):
        return reading.resolve({"text": text})["read"]
    return text


def _like(value: object, other: object) -> Any:
    """`value`, read as a boolean or a number if it is text that spells one and `other` is one."""
    if isinstance(value, str) and isinstance(other, numbers.Number):
        return _read(value, _AS_BOOLEAN if isinstance(other, bool) else _AS_NUMBER)
    return value


def _equal(left: object, right: object) -> bool:
    if isinstance(left, str) and isinstance(right, str):
        return _without_line_break(left) == _without_line_break(right)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return left is right or (len(left) == len(right) and all(map(_equal, left, right)))
    return bool(_like(left, right) == _like(right, left))


def _ordering(compare: Callable[[Any, Any], object]) -> Callable[[object, object], object]:
    def ordered(left: object, right: object) -> object:
        if not (isinstance(left, str) and isinstance(right, str)):
            return compare(_like(left, right), _like(right, left))
        if not isinstance(_read(left, _AS_NUMBER), str) and not isinstance(_read(right, _AS_NUMBER), str):
            raise ValueError(
                "both sides are text that reads as a number, and 1.10 may come before 1.9 or after it: "
                "write number(a) < number(b) to order them as numbers"
            )
        return compare(_without_line_break(left), _without_line_break(right))

    return ordered


def _contains(container: Any, item: object) -> bool:
    if isinstance(container, list | tuple):
        return any(_equal(item, element) for element in container)
    if isinstance(container, Mapping) and isinstance(item, str):
        return item in container or _without_line_break(item) in container
    return item in (
        container if isinstance(container, str | Mapping) else record_fields(container) or container
    )


def _number(value: object) -> object:
    number = _read(value, _AS_NUMBER) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, numbers.Number):
        raise ValueError(
            f"number() needs a number or the text of one, and got another {type(value).__name__}"
        )
    return number


def _domain_matches(url: object, pattern: str) -> bool:
    host = host_of(url)
    return host is not None and fnmatch.fnmatchcase(host, normalised(pattern))


COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], object]] = {
    ast.Eq: _equal,
    ast.NotEq: lambda left, right: not _equal(left, right),
    ast.Lt: _ordering(operator.lt),
    ast.LtE: _ordering(operator.le),
    ast.Gt: _ordering(operator.gt),
    ast.GtE: _ordering(operator.ge),
    ast.In: lambda item, container: _contains(container, item),
    ast.NotIn: lambda item, container: not _contains(container, item),
}

# Each function, with how many arguments it takes.
FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "len": (len, 1),
    "number": (_number, 1),
    "lower": (str.lower, 1),
    "upper": (str.upper, 1),
    "strip": (str.strip, 1),
    "word_count": (lambda text: len(str.split(text)), 1),
    "contains": (_contains, 2),
    "startswith": (str.startswith, 2),
    "endswith": (str.endswith, 2),
    "domain_matches": (_domain_matches, 2),
}
