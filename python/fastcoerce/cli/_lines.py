"""The `--lines` form of a command."""

from __future__ import annotations

import contextlib
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator

from fastcoerce._errors import Error
from fastcoerce.bulk._files import refuse_overwriting
from fastcoerce.bulk._lines import Job, how_far, run_lines
from fastcoerce.cli._console import BAD_DATA, BAD_USAGE, CLOSED_PIPE, INTERRUPTED, CommandError, say
from fastcoerce.cli._files import label, opened

# So that a file of another kind does not flood the terminal.
_LONGEST_STREAK = 20


def run_job(options: Namespace, job: Job) -> int:
    if options.rejects == "-" and options.output is None:
        raise CommandError(
            "the rows go to stdout, so the rejects cannot: name a file for one of them", BAD_USAGE
        )
    if (options.output is None or options.rejects == "-") and sys.stdout is None:
        raise CommandError("cannot write the result: stdout is closed", BAD_USAGE)
    name, output = label(options.file), options.output or sys.stdout.buffer
    rejects = sys.stdout.buffer if options.rejects == "-" else options.rejects
    with opened(options.file) as source, ending_cleanly():
        others = [vars(options).get(name) for name in ("schema", "params", "context")]
        try:
            refuse_overwriting([source, *filter(None, others)], filter(None, [output, rejects]))
        except Error as error:
            raise CommandError(error.message, BAD_USAGE) from None
        bar = None
        if sys.stderr.isatty():
            from fastcoerce.cli._progress import ProgressBar

            bar = ProgressBar([source], source.tell)

        # The last line that was rejected, and how many in a row have been.
        last, streak = 0, 0

        def report(line: int, message: str, is_reject: bool) -> None:
            nonlocal last, streak
            if is_reject:
                last, streak = line, streak + 1 if line == last + 1 else 1
                if streak > _LONGEST_STREAK:
                    return
                if streak == _LONGEST_STREAK:
                    message += "; more in a row are only counted, but --rejects FILE would keep them"
            if bar:
                bar.clear()
            say(f"{name}: line {line}: {message}")

        # Rows on the same terminal would tear the bar.
        progress = bar.update if bar and (options.output or not sys.stdout.isatty()) else None
        try:
            summary = run_lines(
                job,
                source,
                output,
                rejects,
                compact=options.compact,
                jobs=options.jobs,
                progress=progress,
                max_size=options.max_size,
                report=report,
            )
        except (Error, OSError, MemoryError, KeyboardInterrupt) as stop:
            raise explained(stop, name) from None
        finally:
            if bar:
                bar.clear()
    if bar:
        say(bar.describe(summary))
    elif summary.rejected:
        say(f"{summary.rejected} of {summary.rows} lines left out")
    return BAD_DATA if summary.rejected else 0


@contextlib.contextmanager
def ending_cleanly() -> Iterator[None]:
    """Makes SIGTERM and SIGHUP exceptions, so that a job which is killed removes its unfinished files."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    with contextlib.ExitStack() as restore:
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            # As under nohup.
            if signal.getsignal(number) != signal.SIG_IGN:
                restore.callback(
                    signal.signal, number, signal.signal(number, lambda number, _: sys.exit(128 + number))
                )
        yield


def explained(stop: BaseException, name: str = "") -> CommandError:
    progress = f"; {how_far(stop)}" if how_far(stop) else ""
    if isinstance(stop, BrokenPipeError):
        return CommandError(f"the output was closed{progress}", CLOSED_PIPE)
    if isinstance(stop, OSError):
        place = f"cannot write {stop.filename}: " if stop.filename else ""
        return CommandError(f"{place}{stop.strerror or stop}{progress}")
    if isinstance(stop, Error):
        return CommandError(f"{name}: {stop.message}" if name and "summary" in vars(stop) else stop.message)
    if isinstance(stop, MemoryError):
        return CommandError(f"out of memory{progress}")
    return CommandError(f"interrupted{progress}", INTERRUPTED)
