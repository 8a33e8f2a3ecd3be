"""Writes rows as Parquet, through pyarrow."""

from __future__ import annotations

import contextlib
import importlib
import io
from collections.abc import Iterator
from typing import Any

from fastcoerce._core import ResultRows
from fastcoerce._errors import Error
from fastcoerce.bulk._outputs import Destination

# How many bytes of rows, as JSON, make one row group.
_GROUP = 8 << 20


@contextlib.contextmanager
def as_parquet(file: Destination, layout: ResultRows) -> Iterator[Destination]:
    """Takes JSON Lines. After an exception the file gets no footer, so a part never passes for the whole."""
    try:
        pyarrow, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.parquet"))
    except ImportError:
        raise Error("writing Parquet needs pyarrow: pip install 'fastcoerce[parquet]'") from None
    waiting, encoded = bytearray(), _Collected()
    writer = parquet.ParquetWriter(encoded, pyarrow.table(layout.table(b"")).schema)

    def write_group() -> None:
        writer.write_table(pyarrow.table(layout.table(bytes(waiting))))
        waiting.clear()
        encoded.move_to(file)

    def take(rows: bytes) -> None:
        waiting.extend(rows)
        if len(waiting) >= _GROUP:
            write_group()

    with writer:
        yield Destination(take, is_pipe=False)
        if waiting:
            write_group()
    encoded.move_to(file)


class _Collected(io.RawIOBase):
    """Holds what pyarrow writes, so that a full disk or Ctrl-C is raised in our own code."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def move_to(self, file: Destination) -> None:
        file.write_all(b"".join(self._pieces))
        self._pieces.clear()
