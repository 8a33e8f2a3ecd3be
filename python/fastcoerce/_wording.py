"""Pieces that error messages share."""

from __future__ import annotations

import difflib
import reprlib
from collections.abc import Iterable

_LONGEST_NAME = 200
_LISTED_NAMES = 8
_COMPARED_NAMES = 100

_EXCERPTS = reprlib.Repr()
_EXCERPTS.maxlevel = 2
_EXCERPTS.maxstring = _EXCERPTS.maxother = 60


def excerpt(value: object) -> str:
    """A short `repr`."""
    try:
        return _EXCERPTS.repr(value)
    except ValueError:  # An integer with more digits than Python will print.
        return f"<{type(value).__name__}>"


def clip(text: str) -> str:
    """`text`, without its middle if it is too long for a message."""
    return text if len(text) <= _LONGEST_NAME else f"{text[:120]}...{text[-60:]}"


def nearest(name: str, known: Iterable[object]) -> str | None:
    """The known name that `name` is most likely a slip for."""
    folded = {key.casefold(): key for key in known if isinstance(key, str) and len(key) <= _LONGEST_NAME}
    matches = difflib.get_close_matches(name[:_LONGEST_NAME].casefold(), folded, n=1, cutoff=0.6)
    return folded[matches[0]] if matches else None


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
