"""What every job over JSON Lines shares: its files, its progress, and saying how far it got."""

from __future__ import annotations

import contextlib
import operator
import os
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

from fastcoerce._errors import Error
from fastcoerce.bulk._files import File, reading, refuse_overwriting
from fastcoerce.bulk._outputs import is_replaced, writing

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


def run_lines(
    job: Callable[[object], tuple[int, int, int, int, BaseException | None]],
    source: File,
    destination: File,
    rejects: File | None,
    *,
    compact: bool,
    jobs: int | None,
    progress: Callable[[Summary], object] | None,
    max_size: float,
    report: Callable[[int, str, bool], object] | None = None,
) -> Summary:
    """Whatever stops the job is raised with `summary` and `line`, the last one that was dealt with."""
    due, settings = (
        0.0,
        {
            "compact": bool(compact),
            "jobs": job_count(jobs),
            "max_size": int(max(0, min(max_size, sys.maxsize))),
        },
    )

    def tell(written: int, rejected: int, changed: int) -> None:
        nonlocal due
        if progress and time.monotonic() >= due:
            progress(Summary(written + rejected, written, rejected, changed))
            due = time.monotonic() + _PROGRESS_INTERVAL

    files = [destination] if rejects is None else [destination, rejects]
    with reading(source) as reader, contextlib.ExitStack() as outputs:
        refuse_overwriting([source], files)
        rows, *others = outputs.enter_context(writing(files))
        plumbing = SimpleNamespace(
            read=reader.read,
            transcode=reader.transcode,
            rows=rows,
            rejects=others[0] if others else None,
            report=report,
            progress=tell if progress else None,
            **settings,
        )
        written, rejected, changed, line, stop = job(plumbing)
        summary = Summary(written + rejected, written, rejected, changed)
        if stop is not None:
            vars(stop).update(summary=summary, line=line, is_discarded=is_replaced(destination))
            raise _with_progress(stop)
    if progress:
        progress(summary)
    return summary


def _with_progress(stop: BaseException) -> BaseException:
    if vars(stop)["line"]:
        progress = how_far(stop)
        if type(stop) is Error:
            stop.message = f"{stop.message}; {progress}"
            stop.args = (stop.message,)
        else:
            vars(stop).setdefault("__notes__", []).append(f"fastcoerce {progress}")
    return stop
