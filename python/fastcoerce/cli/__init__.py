"""The `fastcoerce` command."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from fastcoerce.cli._console import BAD_DATA, CLOSED_PIPE, INTERRUPTED, UNFINISHED, CommandError, say

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if sys.stderr is None:
        # It is closed. `print` and argparse would send their messages to stdout instead.
        sys.stderr = io.StringIO()
    try:
        if arguments[:1] == ["pflow"]:
            from fastcoerce.cli._pflow import run

            # Everything after the name is pflow's, `--help` and `--version` too.
            return run(arguments[1:])
        return _run(arguments)
    except CommandError as error:
        say(str(error))
        return error.status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_stdout()
        return CLOSED_PIPE
    except MemoryError:
        say("out of memory")
        return BAD_DATA


def _run(arguments: list[str]) -> int:
    from fastcoerce.cli._arguments import parse_arguments

    # JSON is UTF-8 whatever the locale. A lone surrogate comes out as its JSON escape.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            options = parse_arguments(arguments)
            return _run_command(options)
        finally:
            if sys.stdout is not None:
                sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        _discard_stdout()
        raise CommandError(f"cannot write the result: {error.strerror}", UNFINISHED) from None


def _run_command(options: Namespace) -> int:
    try:
        status: int = importlib.import_module(f"{__name__}._{options.command}").run(options)
    except CommandError as error:
        # For a bulk command, 1 says that it finished.
        if error.status == BAD_DATA and (getattr(options, "lines", False) or options.command == "results"):
            error.status = UNFINISHED
        raise
    return status


def _discard_stdout() -> None:
    """Keeps the interpreter from failing on the same write again as it exits."""
    with contextlib.suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
