"""Results to stdout, messages to stderr, and exit statuses."""

from __future__ import annotations

import sys
import time

from fastcoerce._core import json_text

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


def emit(value: object) -> None:
    """Prints a value as one line of JSON."""
    try:
        print(json_text(value))
    except ValueError as error:
        raise CommandError(f"cannot print the result: {error}") from None


def say(message: str) -> None:
    print(f"fastcoerce: {message}", file=sys.stderr)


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
