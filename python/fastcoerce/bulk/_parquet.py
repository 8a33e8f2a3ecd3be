"""Writes rows as Parquet, through pyarrow."""

from __future__ import annotations

import contextlib
import importlib
import io
from collections.abc import Callable, Iterator
from typing import Any

from fastcoerce._errors import Error
from fastcoerce.bulk._outputs import Destination

# A row group has at most about this many bytes of rows, and this many cells: a null takes room too.
_GROUP_BYTES, _GROUP_CELLS = 8 << 20, 2 << 20


@contextlib.contextmanager
def as_parquet(file: Destination, table_of: Callable[[bytes, int], Any]) -> Iterator[Destination]:
    """Takes rows as cells. After an exception the file gets no footer, so no part passes for the whole."""
    try:
        pyarrow, parquet = map(importlib.import_module, ("pyarrow", "pyarrow.parquet"))
    except ImportError:
        raise Error("writing Parquet needs pyarrow: pip install 'fastcoerce[parquet]'") from None

    def take_table(most_rows: int) -> Any:
        columns, used = table_of(bytes(waiting), most_rows)
        del waiting[:used]
        # `pyarrow.table` would import pandas, which takes 60 MB.
        return pyarrow.RecordBatchReader.from_stream(columns).read_all()

    def write_groups(least_bytes: int) -> None:
        while len(waiting) >= least_bytes:
            writer.write_table(take_table(most_rows))
            encoded.move_to(file)

    def take(rows: bytes) -> None:
        waiting.extend(rows)
        write_groups(_GROUP_BYTES)

    waiting, encoded = bytearray(), _Collected()
    schema = take_table(0).schema
    most_rows = max(1, _GROUP_CELLS // sum(_cells(field.type) for field in schema))
    with parquet.ParquetWriter(encoded, schema, memory_pool=pyarrow.system_memory_pool()) as writer:
        yield Destination(take, is_pipe=False)
        write_groups(1)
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
