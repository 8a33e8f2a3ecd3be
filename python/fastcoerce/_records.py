"""The plain records that the core's functions return."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from fastcoerce._core import cache_figures

ProblemKind = Literal[
    "not_text",
    "blank",
    "too_large",
    "too_deep",
    "byte_order_mark",
    "truncated",
    "extra_data",
    "integer_too_long",
    "syntax",
]
SegmentKind = Literal["text", "expression", "issue"]


class JsonProblem(NamedTuple):
    """Why a value did not parse. `line` and `column` count from 1 in the unstripped text."""

    kind: ProblemKind
    message: str
    line: int | None
    column: int | None

    def __str__(self) -> str:
        return self.message


class CacheInfo(NamedTuple):
    """The state of the cache of parsed strings."""

    hits: int
    misses: int
    entries: int
    bytes: int
    max_bytes: int


class Segment(NamedTuple):
    """A stretch of a template.

    `text` is plain text without its escapes, an expression without its `${` and `}`, or an issue as
    it was written. `span` is its start and end in the template, delimiters included.
    """

    kind: SegmentKind
    text: str
    span: tuple[int, int]


def cache_info() -> CacheInfo:
    """Return the cache's hits, misses, entries, size and budget."""
    return CacheInfo(*cache_figures())


def segments_from(fields: Iterable[tuple[SegmentKind, str, tuple[int, int]]]) -> tuple[Segment, ...]:
    return tuple(map(Segment._make, fields))
