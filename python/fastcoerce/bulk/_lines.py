"""What every job over JSON Lines shares: its files, its progress, and saying how far it got."""

from __future__ import annotations

import contextlib
import operator
import os
import sys
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

from fastcoerce._errors import Error
from fastcoerce.bulk._files import File, Source, reading, refuse_overwriting
from fastcoerce.bulk._outputs import Destination, Output, is_replaced, writing

_PROGRESS_INTERVAL = 0.1


class Summary(NamedTuple):
    """Counts of lines. `rows` is `written` plus `rejected`; `changed` rows took a repair or a conversion."""

    rows: int
    written: int
    rejected: int
    changed: int


def job_count(jobs: int | None) -> int:
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if operator.index(jobs) < 1:
        raise ValueError(f"jobs must be 1 or more, not {jobs}")
    return min(jobs, sys.maxsize)


def how_far(stop: BaseException) -> str:
    """What a job had done when `stop` ended it, if it had started."""
    facts = vars(stop)
    if "summary" not in facts:
        return ""
    if facts["is_discarded"]:
        return f"stopped after line {facts['line']:,}, and left the output as it was"
    line, summary = facts["line"], facts["summary"]
    return f"stopped after line {line:,}, with {summary.written:,} written and {summary.rejected:,} rejected"


Job = Callable[[object], tuple[int, int, int, int, BaseException | None]]


class Runner:
    """Runs jobs whose rows go to `destination`. Its summary adds up all that it has run."""

    def __init__(
        self,
        destination: File,
        *,
        compact: bool,
        jobs: int | None,
        max_size: float,
        progress: Callable[[Summary], object] | None = None,
        report: Callable[[int, str, bool], object] | None = None,
    ) -> None:
        self.summary, self._progress, self._due = Summary(0, 0, 0, 0), progress, 0.0
        self._line, self._is_discarded = 0, is_replaced(destination)
        self._settings = {
            "compact": bool(compact),
            "jobs": job_count(jobs),
            "max_size": int(max(0, min(max_size, sys.maxsize))),
            "report": report,
            "progress": self._tell if progress else None,
        }

    def run(self, job: Job, source: Source, rows: Destination, rejects: Destination | None) -> None:
        """Whatever stops the job is raised with `summary` and `line`, the last one that was dealt with."""
        files = SimpleNamespace(
            read=source.read, transcode=source.transcode, rows=rows, rejects=rejects, **self._settings
        )
        written, rejected, changed, self._line, stop = job(files)
        self.summary = self._plus(written, rejected, changed)
        if stop is not None:
            raise self._with_progress(stop)

    @contextlib.contextmanager
    def writing(self, *outputs: Output) -> Iterator[list[Destination]]:
        """Opens the outputs. What goes wrong as they are finished says how far the jobs got, too."""
        try:
            with writing(outputs) as opened:
                yield opened
        except (OSError, MemoryError, KeyboardInterrupt) as stop:
            if self.summary.rows and "summary" not in vars(stop):
                self._with_progress(stop)
            raise

    def has_rows_out(self) -> bool:
        """Whether rows have gone out for good, so that their rejects must be kept."""
        return not self._is_discarded and self.summary.written > 0

    def _with_progress(self, stop: BaseException) -> BaseException:
        vars(stop).update(summary=self.summary, line=self._line, is_discarded=self._is_discarded)
        if self._line and type(stop) is Error:
            stop.message = f"{stop.message}; {how_far(stop)}"
            stop.args = (stop.message,)
        elif self._line:
            vars(stop).setdefault("__notes__", []).append(f"fastcoerce {how_far(stop)}")
        return stop

    def _plus(self, written: int, rejected: int, changed: int) -> Summary:
        return Summary(*map(operator.add, self.summary, (written + rejected, written, rejected, changed)))

    def _tell(self, written: int, rejected: int, changed: int) -> None:
        if self._progress and time.monotonic() >= self._due:
            self._progress(self._plus(written, rejected, changed))
            self._due = time.monotonic() + _PROGRESS_INTERVAL


def run_lines(
    job: Job,
    source: File,
    destination: File,
    rejects: File | None,
    *,
    progress: Callable[[Summary], object] | None,
    **settings: Any,
) -> Summary:
    runner = Runner(destination, progress=progress, **settings)
    with reading(source) as reader:
        refuse_overwriting([source], [destination, rejects])
        with runner.writing(Output(destination), Output(rejects, is_kept=runner.has_rows_out)) as (rows, bad):
            runner.run(job, reader, rows, None if rejects is None else bad)
    if progress:
        progress(runner.summary)
    return runner.summary
