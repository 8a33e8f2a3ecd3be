"""Reads files as people save them, whatever the locale."""

from __future__ import annotations

import contextlib
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from fastcoerce._core import diagnose_json
from fastcoerce.bulk._files import decoder_for
from fastcoerce.cli._console import BAD_USAGE, CommandError

_CHUNK = 64 * 1024
# The limit on size applies after stripping, so some white space beyond it is let through.
_SLACK = 64 * 1024
# Bytes that are no part of the encoding become lone surrogates, which no valid file holds.
_UNDECODED = re.compile("[\ud800-\udfff]")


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


def checked_json(text: str, max_size: int, prefix: str = "") -> str:
    if problem := diagnose_json(text, max_size=max_size):
        raise CommandError(f"{prefix}not JSON: {problem}")
    return text


def _check(text: str, max_size: int) -> None:
    if len(text) > max_size + _SLACK or len(text.strip()) > max_size:
        raise CommandError(
            f"too large: over the size limit of {max_size} characters, which --max-size raises"
        )
    if not text.isascii() and (stray := _UNDECODED.search(text)):
        line, column = (
            text.count("\n", 0, stray.start()) + 1,
            stray.start() - text.rfind("\n", 0, stray.start()),
        )
        place = f"line {line}, column {column}"
        raise CommandError(f"the encoding is not UTF-8 or UTF-16 (at {place}); save the file as UTF-8")


def _chunks(name: str) -> Iterator[str]:
    """The text as it arrives, with every kind of line end as a newline."""
    try:
        with opened(name) as raw:
            is_packed = hasattr(raw, "peek") and raw.peek(2).startswith(b"\x1f\x8b")
            file = gzip.GzipFile(fileobj=raw) if is_packed else raw
            head = file.read(4)
            lines = io.IncrementalNewlineDecoder(decoder_for(head), translate=True)
            yield lines.decode(head)
            while data := file.read1(_CHUNK):
                yield lines.decode(data)
            yield lines.decode(b"", final=True)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise CommandError(f"{label(name)}: the gzip data is cut off or damaged ({error})") from None
    except OSError as error:
        raise CommandError(f"cannot read {label(name)}: {error.strerror}", BAD_USAGE) from None


def opened(name: str) -> contextlib.AbstractContextManager[Any]:
    if name == "-" and sys.stdin is None:
        raise CommandError("cannot read <stdin>: it is closed", BAD_USAGE)
    try:
        return contextlib.nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb")
    except OSError as error:
        raise CommandError(f"cannot read {label(name)}: {error.strerror}", BAD_USAGE) from None
