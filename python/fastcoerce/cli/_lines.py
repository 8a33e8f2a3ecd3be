"""The `--lines` form of a command."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable

from fastcoerce._errors import Error
from fastcoerce.bulk._files import refuse_overwriting
from fastcoerce.bulk._lines import how_far, run_lines
from fastcoerce.cli._console import BAD_DATA, BAD_USAGE, CLOSED_PIPE, INTERRUPTED, CommandError, say
from fastcoerce.cli._files import label, opened


def run_job(
    options: Namespace, job: Callable[[object], tuple[int, int, int, int, BaseException | None]]
) -> int:
    if options.output is None and sys.stdout is None:
        raise CommandError("cannot write the result: stdout is closed", BAD_USAGE)
    name, output = label(options.file), options.output or sys.stdout.buffer
    with opened(options.file) as source:
        others = [vars(options).get(it) for it in ("schema", "params", "context")]
        try:
            refuse_overwriting([source, *filter(None, others)], filter(None, [output, options.rejects]))
        except Error as error:
            raise CommandError(error.message, BAD_USAGE) from None
        bar = None
        if sys.stderr.isatty():
            from fastcoerce.cli._progress import ProgressBar

            bar = ProgressBar(source)

        def report(line: int, message: str) -> None:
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
                options.rejects,
                compact=options.compact,
                jobs=options.jobs,
                progress=progress,
                max_size=options.max_size,
                report=report,
            )
        except (Error, OSError, KeyboardInterrupt) as stop:
            raise _explained(stop, name) from None
        finally:
            if bar:
                bar.clear()
    if bar:
        say(bar.describe(summary))
    elif summary.rejected:
        say(f"{summary.rejected} of {summary.rows} lines left out")
    return BAD_DATA if summary.rejected else 0


def _explained(stop: BaseException, name: str) -> CommandError:
    facts = vars(stop)
    progress = f"; {how_far(facts['summary'], facts['line'])}" if "summary" in facts else ""
    if isinstance(stop, BrokenPipeError):
        return CommandError(f"the output was closed{progress}", CLOSED_PIPE)
    if isinstance(stop, OSError):
        place = f"cannot write {stop.filename}: " if stop.filename else ""
        return CommandError(f"{place}{stop.strerror or stop}{progress}", BAD_DATA if progress else BAD_USAGE)
    if isinstance(stop, Error):
        return CommandError(f"{name}: {stop.message}")
    return CommandError(f"interrupted{progress}", INTERRUPTED)
