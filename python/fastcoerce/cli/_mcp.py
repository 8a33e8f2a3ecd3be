"""`fastcoerce mcp`: runs a stdio server, and passes lines between it and the client."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import threading
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import IO

from fastcoerce.cli._mcp_log import Log
from fastcoerce.cli._mcp_server import pass_on, start, watched
from fastcoerce.cli._mcp_session import Session
from fastcoerce.cli._schema import lenient_names

_PASSED_ON = [
    getattr(signal, f"SIG{name}")
    for name in ("INT", "TERM", "HUP", "QUIT", "USR1", "USR2")
    if hasattr(signal, f"SIG{name}")
]
# How long output is waited for once the server has ended. A child of the server may keep the pipe open.
_LAST_WORDS = 0.5


class _Pump(threading.Thread):
    """Each direction has one, so that a large message in one never holds up the other."""

    def __init__(self, source: IO[bytes], destination: IO[bytes], edit: Callable[[bytes], bytes]) -> None:
        super().__init__(daemon=True)
        self._source, self._destination, self._edit = source, destination, edit
        self.waiting_since: float | None = None
        self.start()

    def run(self) -> None:
        # Closing both ends tells each side what it would have seen without the proxy.
        with contextlib.suppress(OSError), self._source, self._destination:
            while line := self._next_line():
                _send(self._destination, self._edit(line))

    def _next_line(self) -> bytes:
        self.waiting_since = time.monotonic()
        line = self._source.readline()
        self.waiting_since = None
        return line


def run(options: Namespace) -> int:
    lenient, log = lenient_names(options.lenient or ["recommended"]), Log()
    server = start(options.server[0], options.server[1:])
    assert server.stdin
    assert server.stdout
    session = Session(lenient, (lambda _: None) if options.quiet else log.say, partial(_send, server.stdin))
    if os.name == "posix":
        for number in _PASSED_ON:
            signal.signal(number, lambda number, _: pass_on(server, number))
    with watched(server):
        _Pump(_take_over(0, "rb"), server.stdin, session.from_client)
        output = _Pump(server.stdout, _take_over(1, "wb"), session.from_server)
        status, ended = _wait_for(server), time.monotonic()
    if os.name == "posix":
        for number in _PASSED_ON:
            signal.signal(number, signal.SIG_DFL)
    while (
        output.is_alive()
        and time.monotonic() - max(output.waiting_since or time.monotonic(), ended) < _LAST_WORDS
    ):
        output.join(0.05)
    log.close(_LAST_WORDS)
    if status < 0:
        with contextlib.suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    return status if status >= 0 else 128 - status


def _send(destination: IO[bytes], line: bytes) -> None:
    destination.write(line)
    destination.flush()


def _wait_for(server: subprocess.Popen[bytes]) -> int:
    """Wakes now and then: a signal that lands on another thread does not interrupt this one's wait."""
    waiter = threading.Thread(target=server.wait, daemon=True)
    waiter.start()
    while waiter.is_alive():
        waiter.join(0.25)
    return server.wait()


def _take_over(descriptor: int, mode: str) -> IO[bytes]:
    """The only handle on a standard stream, so that closing it is seen at the other end."""
    own = os.dup(descriptor)
    with open(os.devnull, mode) as null:
        os.dup2(null.fileno(), descriptor)
    return open(own, mode)
