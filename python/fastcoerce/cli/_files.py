"""Reads files as people save them, whatever the locale."""

from __future__ import annotations

import codecs
import contextlib
import io
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

from fastcoerce._core import diagnose_json
from fastcoerce._encoding import detect_encoding
from fastcoerce.cli._console import BAD_USAGE, CommandError

_CHUNK = 64 * 1024
# The limit on size applies after stripping, so some white space beyond it is let through.
_SLACK = 64 * 1024
# Bytes that are no part of the encoding become lone surrogates, which no valid file holds.
_UNDECODED = re.compile("[\ud800-\udfff]")
codecs.register_error("fastcoerce-mark", lambda error: ("\udcff", getattr(error, "end", 0)))


def label(name: str) -> str:
    return "<stdin>" if name == "-" else name


def read_text(name: str, max_size: int) -> str:
    chunks, size = [], 0
    for chunk in _chunks(name):
        chunks.append(chunk)
        size += len(chunk)
        if size > max_size + _SLACK:
            break
    text = "".join(chunks)
    try:
        _check(text, max_size)
    except CommandError as error:
        raise CommandError(f"{label(name)}: {error}") from None
    return text


def read_json(name: str, max_size: int) -> str:
    """The text of a file that holds one JSON value."""
    return checked_json(read_text(name, max_size), max_size, f"{label(name)}: ")


def read_lines(name: str, max_size: int, before_waiting: Callable[[], object]) -> Iterator[str]:
    """Each line without its end. One that is far too long is cut short, for `checked_line` to refuse."""
    pending: list[str] = []
    size = 0
    for chunk in _chunks(name):
        *ended, rest = chunk.split("\n")
        for line in ended:
            yield "".join([*pending, line]) if pending else line
            pending, size = [], 0
        if size <= max_size + _SLACK:
            pending.append(rest)
            size += len(rest)
        before_waiting()
    if size:
        yield "".join(pending)


def checked_line(line: str, max_size: int) -> str:
    # Files that were joined with `cat` each bring their own mark.
    line = line.removeprefix("\ufeff")
    _check(line, max_size, "")
    return checked_json(line, max_size)


def checked_json(text: str, max_size: int, prefix: str = "") -> str:
    if problem := diagnose_json(text, max_size=max_size):
        raise CommandError(f"{prefix}not JSON: {problem}")
    return text


def _check(text: str, max_size: int, line_format: str = "line {}, ") -> None:
    if len(text) > max_size + _SLACK or len(text.strip()) > max_size:
        raise CommandError(
            f"too large: over the size limit of {max_size} characters, which --max-size raises"
        )
    if not text.isascii() and (stray := _UNDECODED.search(text)):
        line, column = (
            text.count("\n", 0, stray.start()) + 1,
            stray.start() - text.rfind("\n", 0, stray.start()),
        )
        place = f"{line_format.format(line)}column {column}"
        raise CommandError(f"the encoding is not UTF-8 or UTF-16 (at {place}); save the file as UTF-8")


def _chunks(name: str) -> Iterator[str]:
    """The text as it arrives, with every kind of line end as a newline."""
    try:
        with contextlib.nullcontext(_stdin()) if name == "-" else open(name, "rb") as file:
            head = file.read(4)
            decoder = codecs.getincrementaldecoder(detect_encoding(head))("fastcoerce-mark")
            lines = io.IncrementalNewlineDecoder(decoder, translate=True)
            yield lines.decode(head)
            while data := file.read1(_CHUNK):
                yield lines.decode(data)
            yield lines.decode(b"", final=True)
    except OSError as error:
        raise CommandError(f"cannot read {label(name)}: {error.strerror}", BAD_USAGE) from None


def _stdin() -> Any:
    if sys.stdin is None:
        raise CommandError("cannot read <stdin>: it is closed", BAD_USAGE)
    return sys.stdin.buffer
