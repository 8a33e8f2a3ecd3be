"""A progress bar for a terminal."""

from __future__ import annotations

import shutil
import stat
import sys
import time
from collections.abc import Callable, Iterable

from fastcoerce.bulk import Summary
from fastcoerce.bulk._files import status_of

_DELAY = 0.5
_BAR = 20


class ProgressBar:
    """It shows once a run has taken long enough to want one. Time left needs a file whose size is known."""

    def __init__(self, files: Iterable[object], position: Callable[[], int]) -> None:
        """`position` says how many bytes have been read of the files."""
        statuses = [status_of(file) for file in files]
        sizes = [status.st_size for status in statuses if status and stat.S_ISREG(status.st_mode)]
        self._position, self._size = position, sum(sizes) if len(sizes) == len(statuses) else 0
        self._start, self._shown = time.monotonic(), 0

    def update(self, summary: Summary) -> None:
        seconds = time.monotonic() - self._start
        if seconds < _DELAY:
            return
        line = f"{summary.rows:,} lines, {summary.rejected:,} bad, {summary.rows / seconds:,.0f} lines/s"
        if self._size and (done := min(1.0, self._position() / self._size)):
            minutes, left = divmod(round(seconds / done - seconds), 60)
            line = f"[{'#' * int(done * _BAR):{_BAR}}] {done:4.0%} {minutes}:{left:02} left, {line}"
        line = line[: max(shutil.get_terminal_size().columns - 1, 40)]
        print(f"\r{line:{self._shown}}", end="", file=sys.stderr, flush=True)
        self._shown = len(line)

    def clear(self) -> None:
        """Makes way for other output."""
        if self._shown:
            print(f"\r{' ' * self._shown}\r", end="", file=sys.stderr, flush=True)
            self._shown = 0

    def describe(self, summary: Summary) -> str:
        counts = f"{summary.written:,} written ({summary.changed:,} changed), {summary.rejected:,} rejected"
        return f"{summary.rows:,} lines in {time.monotonic() - self._start:.1f} s: {counts}"
