"""Pieces that error messages share."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Sequence

from fastcoerce._core import clip, nearest

__all__ = ["LONGEST_LINE", "clip", "described", "excerpt", "lines_within_limit", "listed", "unknown"]

_LONGEST_MESSAGE = 3900
LONGEST_LINE = 2000
_LISTED_NAMES = 8
_COMPARED_NAMES = 100

_EXCERPTS = reprlib.Repr()
_EXCERPTS.maxlevel = 2
_EXCERPTS.maxstring = _EXCERPTS.maxother = 60


def excerpt(value: object) -> str:
    """A short `repr`."""
    try:
        return clip(_EXCERPTS.repr(value))
    except ValueError:  # An integer with more digits than Python will print.
        return f"<{type(value).__name__}>"


def described(value: object) -> str:
    """What kind of value it is. The value itself may be a secret."""
    if isinstance(value, list | tuple):
        return f"a list of length {len(value)}"
    return "None" if value is None else f"a value of type {clip(type(value).__name__)}"


def lines_within_limit(problems: Sequence[object]) -> str:
    """A line for each of the first problems, and how many are left out."""
    lines: list[str] = []
    room = _LONGEST_MESSAGE
    for problem in problems:
        line = clip(str(problem), LONGEST_LINE)
        room -= len(line) + 1
        if room < 0 and lines:
            return "\n".join([*lines, f"and {len(problems) - len(lines)} more"])
        lines.append(line)
    return "\n".join(lines)


def listed(names: Iterable[object]) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - _LISTED_NAMES} more" if len(names) > _LISTED_NAMES else ""
    return ", ".join(map(excerpt, names[:_LISTED_NAMES])) + more


def unknown(what: str, name: object, known: Iterable[object]) -> str:
    """Says that `name` is no known `what`, and what may have been meant."""
    known = list(known)
    # A file may have very many unknown names, so each is compared with a bounded number.
    suggestion = nearest(str(name), known[:_COMPARED_NAMES] + known[-_COMPARED_NAMES:])
    advice = f"did you mean {suggestion!r}?" if suggestion else f"known: {listed(known) or 'none'}"
    return f"unknown {what} {excerpt(name)} ({advice})"
