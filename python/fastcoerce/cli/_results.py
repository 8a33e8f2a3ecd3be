"""`fastcoerce results`."""

from __future__ import annotations

import os
import stat
import sys
from argparse import Namespace
from typing import Any

from fastcoerce._core import clip, describe_pointer
from fastcoerce._errors import Error, SchemaError
from fastcoerce.bulk._files import Source, refuse_overwriting, status_of
from fastcoerce.bulk._lines import Summary, how_far
from fastcoerce.bulk._results import ResultsReport, Watcher, coerce_results
from fastcoerce.cli._console import BAD_DATA, BAD_USAGE, CommandError, say
from fastcoerce.cli._files import label, opened
from fastcoerce.cli._lines import ending_cleanly, explained
from fastcoerce.cli._schema import lenient_names, load_schema_or_class, module_files

_SHOWN_REJECTS = 20
_SHOWN_COUNTS = 5


def run(options: Namespace) -> int:
    # The allocator that pyarrow prefers holds on to 100 MB more for a wide table.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # pyarrow imports numpy, whose threads would spin on every core for nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    schema, files = load_schema_or_class(options), [_input(name) for name in options.files]
    names = {name: vars(options)[name] for name in ("rejects", "retry", "report", "status")}
    rows, outputs = (
        _output(options.output or "-"),
        {key: _output(name) for key, name in names.items() if name},
    )
    # Rows on the same terminal would tear the bar.
    terminal = _Terminal(
        files, has_bar=sys.stderr.isatty() and bool(options.output or not sys.stdout.isatty())
    )
    try:
        with ending_cleanly():
            refuse_overwriting([options.schema, *module_files(schema)], [rows, *outputs.values()])
            report = coerce_results(
                files,
                rows,
                schema,
                requests=[_input(name) for name in options.requests],
                retry_kinds=options.retry_kinds,
                retry_set=dict(options.retry_set),
                max_attempts=options.max_attempts,
                max_failed=options.max_failed,
                id=options.id,
                prefix=options.prefix,
                keep=dict(options.keep),
                lenient=lenient_names(options.lenient or ["recommended"]),
                compact=options.compact,
                jobs=options.jobs,
                progress=terminal,
                max_size=options.max_size,
                **outputs,
            )
    except SchemaError as error:
        raise CommandError(f"{label(options.schema)}: {error}", BAD_USAGE) from None
    except (Error, OSError, MemoryError, KeyboardInterrupt) as stop:
        raise explained(stop) from None
    except Exception as error:
        # Once the job has started, it is the class's own code that has failed.
        what = f"{type(error).__name__}: {clip(str(error))}; {how_far(error)}" if how_far(error) else error
        raise CommandError(f"{label(options.schema)}: {what}", BAD_USAGE) from None
    finally:
        terminal.clear()
    left_out = report["lines"] - report["written"]
    if sys.stderr.isatty():
        print(_table(report, has_requests=bool(options.requests)), file=sys.stderr)
    elif left_out or report["missing"]:
        missing = f"; ids without a line: {report['missing']}" if report["missing"] else ""
        say(f"{left_out} of {report['lines']} lines left out{missing}")
    return BAD_DATA if (left_out or report["missing"]) and options.max_failed is None else 0


def _input(name: str) -> Any:
    """A file that cannot be read shows now, but is not kept open: there may be thousands."""
    status = status_of(name)
    if name != "-" and status and stat.S_ISFIFO(status.st_mode):
        return name
    with opened(name) as file:
        return file if name == "-" else name


def _output(name: str) -> Any:
    if name == "-" and sys.stdout is None:
        raise CommandError("cannot write the result: stdout is closed", BAD_USAGE)
    return sys.stdout.buffer if name == "-" else name


class _Terminal(Watcher):
    """Shows the progress, and the first rejects that have no file to go to."""

    def __init__(self, files: list[Any], has_bar: bool) -> None:
        self._name, self._rejects, self._sizes = (
            "",
            0,
            (getattr(status_of(file), "st_size", 0) for file in files),
        )
        self._source: Source | None = None
        self._before, self.bar = 0, None
        if has_bar:
            from fastcoerce.cli._progress import ProgressBar

            self.bar = ProgressBar(
                files, lambda: self._before + (self._source.position if self._source else 0)
            )

    def __call__(self, summary: Summary) -> None:
        if self.bar:
            self.bar.update(summary)

    def start(self, name: str, source: Source) -> None:
        self._before += next(self._sizes) if self._source else 0
        self._name, self._source = name, source

    def reject(self, line: int, message: str, is_reject: bool) -> None:
        self._rejects += 1
        if self._rejects <= _SHOWN_REJECTS:
            last = "; more are only counted, but --rejects FILE would keep them" * (
                self._rejects == _SHOWN_REJECTS
            )
            self.clear()
            say(f"{self._name}: line {line}: {message}{last}")

    def clear(self) -> None:
        if self.bar:
            self.bar.clear()


def _table(report: ResultsReport, has_requests: bool) -> str:
    def first(title: str, counts: dict[str, int], most: int = _SHOWN_COUNTS) -> list[tuple[int, str]]:
        return [(count, f"{title} {clip(name, 60)}") for name, count in list(counts.items())[:most]]

    rows = [
        (report["lines"], "lines"),
        (report["written"], "written"),
        *first("rejected:", report["rejected"], 99),
    ]
    failed = {status: count for status, count in report["ids"].items() if status not in ("ok", "missing")}
    rows += first("ids without a row:", failed, 99)
    rows += [(report["missing"], "missing"), (report["retry"], "to retry")] if has_requests else []
    rows += [(report["unexpected"], "in no request")] if report["unexpected"] else []
    rows += first(
        "wrong at", {describe_pointer(pointer): count for pointer, count in report["faults"].items()}
    )
    rows += first("mended by", report["changes"]) + first("tokens of", report["tokens"])
    width = max(len(f"{count:,}") for count, _ in rows)
    return "\n".join(f"{count:{width},}  {what}" for count, what in rows)
