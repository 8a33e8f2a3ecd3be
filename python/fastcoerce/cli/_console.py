"""Results to stdout, messages to stderr, and exit statuses."""

from __future__ import annotations

import contextlib
import sys
import time

from fastcoerce._core import clip

BAD_DATA = 1
BAD_USAGE = 2
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED = 130
CLOSED_PIPE = 141


class CommandError(Exception):
    """Ends the command with a message."""

    def __init__(self, message: str, status: int = BAD_DATA) -> None:
        super().__init__(message)
        self.status = status


def say(message: str) -> None:
    # A message that cannot be written is no reason to stop the work.
    with contextlib.suppress(OSError):
        print(f"fastcoerce: {clip(message, 3900)}", file=sys.stderr)


class Progress:
    """A count of lines on the terminal, once a run has taken long enough to want one."""

    _DELAY = 1.0
    _INTERVAL = 0.2

    def __init__(self) -> None:
        self._due = time.monotonic() + self._DELAY if sys.stderr.isatty() else None
        self._shown = 0

    def update(self, lines: int, bad: int) -> None:
        if self._due is not None and time.monotonic() >= self._due:
            self._due = time.monotonic() + self._INTERVAL
            status = f"{lines:,} lines, {bad:,} bad"
            self._shown = len(status)
            print(f"\r{status}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        """Makes way for other output."""
        if self._shown:
            print(f"\r{' ' * self._shown}\r", end="", file=sys.stderr, flush=True)
            self._shown = 0
