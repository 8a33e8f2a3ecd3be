"""Results to stdout, messages to stderr, and exit statuses."""

from __future__ import annotations

import contextlib
import sys

from fastcoerce._core import clip
from fastcoerce._terminal import for_terminal

BAD_DATA = 1
BAD_USAGE = UNFINISHED = 2
# As a shell reports SIGINT and SIGPIPE.
INTERRUPTED = 130
CLOSED_PIPE = 141


class CommandError(Exception):
    """Ends the command with a message."""

    def __init__(self, message: str, status: int = BAD_DATA) -> None:
        super().__init__(message)
        self.status = status


def show(json_text: str, end: str = "\n") -> None:
    print(for_terminal(json_text) if sys.stdout and sys.stdout.isatty() else json_text, end=end)


def say(message: str) -> None:
    # A message that cannot be written is no reason to stop the work.
    with contextlib.suppress(OSError):
        print(f"fastcoerce: {clip(message, 3900)}", file=sys.stderr)
