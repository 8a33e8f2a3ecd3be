"""Paths and file objects, as the core reads them."""

from __future__ import annotations

import codecs
import contextlib
import io
import json
import os
import select
import stat
from collections.abc import Iterable, Iterator
from typing import IO, Any

from fastcoerce._errors import Error

File = str | os.PathLike[str] | IO[bytes]

# How long a pipe may be silent before the rows so far are written out.
_PATIENCE = 0.005

codecs.register_error("fastcoerce-mark", lambda error: ("\udcff", getattr(error, "end", 0)))


def decoder_for(head: bytes) -> codecs.IncrementalDecoder:
    """For a file with these first four bytes. What its encoding does not allow becomes a lone surrogate."""
    return codecs.getincrementaldecoder(json.detect_encoding(head))("fastcoerce-mark")


def is_path(file: object) -> bool:
    return isinstance(file, str | bytes | os.PathLike)


def status_of(file: Any) -> os.stat_result | None:
    try:
        return os.stat(file) if is_path(file) else os.fstat(file.fileno())
    except (OSError, ValueError, AttributeError):
        return None


def refuse_overwriting(inputs: Iterable[Any], outputs: Iterable[Any]) -> None:
    """Raises if an output is one of the inputs, or another of the outputs, by any name."""

    def identity(file: Any) -> object:
        status = status_of(file)
        if status is None:
            return os.path.realpath(file) if is_path(file) else id(file)
        # A terminal, a pipe or /dev/null can be used twice.
        return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else object()

    taken = dict.fromkeys(map(identity, inputs), "an input")
    for file in (file for file in outputs if file is not None):
        if role := taken.get(identity(file)):
            name = os.fsdecode(file) if is_path(file) else getattr(file, "name", "file")
            raise Error(f"the output {name!r} is also {role}, which writing to it would destroy")
        taken[identity(file)] = "the other output"


class Source:
    """A binary file that says when reading on would wait."""

    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
            raise TypeError(f"the source must be a path or a binary file, not {type(file).__name__}")
        status = status_of(file)
        self._file, self._read = file, getattr(file, "read1", file.read)
        self._may_wait = not (stat.S_ISREG(status.st_mode) if status else isinstance(file, io.BytesIO))
        self._has_paused = False
        self._decoder: codecs.IncrementalDecoder | None = None
        self.position = 0
        """How many bytes have been read. Unlike `tell`, it still answers once the file is closed."""

    def transcode(self, data: bytes, is_last: bool) -> bytes | None:
        """The next piece as UTF-8, or `None` for the first four bytes of a file that is UTF-8 already."""
        if self._decoder is None and json.detect_encoding(data).startswith("utf-8"):
            return None
        self._decoder = self._decoder or decoder_for(data)
        return self._decoder.decode(data, is_last).encode(errors="surrogateescape")

    def read(self, size: int) -> bytes | None:
        if self._may_wait and not self._has_paused and not self._is_ready():
            self._has_paused = True
            return None
        self._has_paused = False
        try:
            data = self._read(size)
        except io.UnsupportedOperation:
            # A subclass of `BufferedIOBase` need not have `read1`.
            data = self._file.read(size)
        if data is None:
            select.select([self._file], [], [])
            return None
        self.position += len(data)
        return bytes(data)

    def _is_ready(self) -> bool:
        try:
            return bool(select.select([self._file], [], [], _PATIENCE)[0])
        except (OSError, ValueError, TypeError):
            return False


@contextlib.contextmanager
def reading(file: Any) -> Iterator[Source]:
    with open(file, "rb", buffering=0) if is_path(file) else contextlib.nullcontext(file) as opened:
        yield Source(opened)
