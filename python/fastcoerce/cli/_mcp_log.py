"""The proxy's log. A client need not read stderr, and neither the proxy nor the server may stall for that."""

from __future__ import annotations

import contextlib
import math
import os
import queue
import stat
import threading

from fastcoerce._core import clip

# Half of the smallest pipe, so that the server has room for its own messages.
_ROOM_IN_A_PIPE = 2048
_LONGEST_LINE = 300
_REMEMBERED_LINES = 10_000


class Log:
    """Says each thing once, on a thread of its own."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._room: float = 0
        with contextlib.suppress(OSError):
            self._room = math.inf if os.isatty(2) or stat.S_ISREG(os.fstat(2).st_mode) else _ROOM_IN_A_PIPE
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def say(self, message: str) -> None:
        message = clip(message, _LONGEST_LINE)
        if message in self._said or self._room <= 0 or len(self._said) >= _REMEMBERED_LINES:
            return
        self._said.add(message)
        line = f"fastcoerce: {message}\n".encode(errors="backslashreplace")
        self._room -= len(line)
        self._lines.put(
            line if self._room > 0 else b"fastcoerce: no more is logged, unless stderr is a file\n"
        )

    def close(self, seconds: float) -> None:
        self._lines.put(b"")
        self._writer.join(seconds)

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            while line := self._lines.get():
                os.write(2, line)
