"""Writes rows as Parquet, through pyarrow."""

from __future__ import annotations

import contextlib
import importlib
import io
from collections.abc import Callable, Iterator
from typing import Any

from fastcoerce._errors import Error
from fastcoerce.bulk._outputs import Destination

# A row group has at most about this many bytes of rows as JSON, and this many cells: a null takes room too.
_GROUP_BYTES, _GROUP_CELLS = 8 << 20, 2 << 20


@contextlib.contextmanager
def as_parquet(file: Destination, table_of: Callable[[bytes], object]) -> Iterator[Destination]:
    """Takes JSON Lines. After an exception the file gets no footer, so a part never passes for the whole."""
    try:
        pyarrow, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.parquet"))
    except ImportError:
        raise Error("writing Parquet needs pyarrow: pip install 'fastcoerce[parquet]'") from None

    def table(rows: bytes) -> Any:
        # `pyarrow.table` would import pandas, which takes 60 MB.
        return pyarrow.RecordBatchReader.from_stream(table_of(rows)).read_all()

    waiting, encoded, schema = bytearray(), _Collected(), table(b"").schema
    writer = parquet.ParquetWriter(encoded, schema, memory_pool=pyarrow.system_memory_pool())
    room = most_rows = max(1, _GROUP_CELLS // sum(_cells(field.type) for field in schema))

    def write_group() -> None:
        nonlocal room
        writer.write_table(table(bytes(waiting)))
        waiting.clear()
        encoded.move_to(file)
        room = most_rows

    def take(rows: bytes) -> None:
        nonlocal room
        while (count := rows.count(b"\n")) >= room:
            rest = rows.split(b"\n", room)[-1]
            waiting.extend(rows[: len(rows) - len(rest)])
            write_group()
            rows = rest
        waiting.extend(rows)
        room -= count
        if len(waiting) >= _GROUP_BYTES:
            write_group()

    with writer:
        yield Destination(take, is_pipe=False)
        if waiting:
            write_group()
    encoded.move_to(file)


def _cells(column: Any) -> int:
    return sum(_cells(column.field(at).type) for at in range(column.num_fields)) or 1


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
