"""From a provider's batch results to rows, rejects, the requests to send again, and a report."""

from __future__ import annotations

import contextlib
import functools
import json
import operator
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, TypedDict, get_args

from fastcoerce._core import DEFAULT_MAX_JSON_SIZE, RECOMMENDED, Ledger, ResultRows
from fastcoerce._errors import Error
from fastcoerce._options import MAX_SIZE
from fastcoerce._parser import Parser
from fastcoerce._records import FailureKind, LenientOption
from fastcoerce._wording import unknown
from fastcoerce.bulk._files import File, Source, is_path, reading, refuse_overwriting
from fastcoerce.bulk._lines import Runner, Summary
from fastcoerce.bulk._outputs import Output
from fastcoerce.bulk._parquet import as_parquet

_MOST_ATTEMPTS = 2**32 - 1


class ResultsReport(TypedDict):
    """What became of a batch. Each mapping of counts has the largest first."""

    lines: int
    """The lines that are not blank: `written`, plus all that are `rejected`."""
    written: int
    rejected: dict[str, int]
    """By kind of failure."""
    missing: int
    """The ids that are among the requests, and on no line of the results."""
    retry: int
    """The requests that are worth sending again."""
    ids: dict[str, int]
    """The ids by their status: `ok`, `missing` or a kind of failure."""
    unexpected: int
    """The ids that are in no request, if there are requests."""
    faults: dict[str, int]
    """How many rejected values were wrong at each JSON Pointer."""
    changes: dict[str, int]
    """The repairs and conversions in the rows, by rule."""
    tokens: dict[str, int]
    """`input` and `output`, over all the lines."""


def coerce_results(
    sources: File | Iterable[File],
    destination: File,
    schema: object,
    *,
    rejects: File | None = None,
    requests: File | Iterable[File] = (),
    retry: File | None = None,
    retry_kinds: Collection[FailureKind] | None = None,
    retry_set: Mapping[str, object] | None = None,
    max_attempts: int | None = None,
    max_failed: float | None = None,
    status: File | None = None,
    report: File | None = None,
    id: str | None = None,
    prefix: str = "",
    keep: Mapping[str, str] | None = None,
    lenient: Collection[LenientOption] = RECOMMENDED,
    formats: bool = True,
    compact: bool = False,
    jobs: int | None = None,
    progress: Callable[[Summary], object] | None = None,
    max_size: float = DEFAULT_MAX_JSON_SIZE,
) -> ResultsReport:
    """Read each line of a batch's results as `Parser.parse` would, and write one row for each id.

    `schema` is a JSON Schema, a class or a `Parser`. `destination` and `status`, with a row for each id,
    are JSON Lines, or Parquet if the name ends in `.parquet`. A line that gives no row goes to `rejects`.
    `id` is the path to a line's id, and `keep` maps names to paths whose values are added to its row.
    `prefix` is what the prompt had already written of each reply.

    With the batch's `requests`, those that are worth sending again go to `retry`. `retry_kinds` says which
    failures are, `retry_set` maps paths to new values for them, and `max_attempts` gives an id up.
    If more ids than `max_failed`, a count or a fraction, have no row, it raises `Error` and replaces no file.
    """
    results, requests = _listed(sources), _listed(requests)
    watcher = progress if isinstance(progress, Watcher) else Watcher()
    if retry is not None and not requests:
        raise ValueError("a file of requests to retry is made from the batch's own: give them as `requests`")
    _check_max_failed(max_failed)
    table, status_table = (
        Output(file, is_path(file) and _name(file).lower().endswith(".parquet"))
        for file in (destination, status)
    )
    parser = _parser(schema, lenient, formats, prefix, max_size)
    layout = ResultRows(parser._shape, list(dict(keep or {}).items()), id, table.is_table)
    ledger = _ledger(status is not None, retry_kinds, max_attempts, retry_set or {})
    settings: dict[str, Any] = {"compact": compact, "jobs": jobs}
    runner = Runner(destination, max_size=max_size, progress=progress, report=watcher.reject, **settings)
    # A request may hold an image or a document, and one that is too large stops the job.
    copier = Runner(destination, max_size=max(max_size, MAX_SIZE), **settings)
    # A misspelt name shows before any work is done.
    for path in filter(is_path, results + requests):
        os.stat(path)
    refuse_overwriting(results + requests, [destination, rejects, retry, report, status])
    outputs = table, Output(rejects, is_kept=runner.has_rows_out), Output(retry), Output(report), status_table
    with contextlib.ExitStack() as stack:
        rows, bad, again, counts, statuses = stack.enter_context(runner.writing(*outputs))
        rows = stack.enter_context(as_parquet(rows, layout.table)) if table.is_table else rows
        if status_table.is_table:
            statuses = stack.enter_context(as_parquet(statuses, ledger.table))
        for file in results:
            with _opened(file) as source:
                watcher.start(name := _name(file), source)
                job = functools.partial(
                    ledger.read_results,
                    parser=parser._core,
                    rows=layout,
                    name=name or None,
                    has_requests=bool(requests),
                    has_retry=retry is not None,
                )
                runner.run(job, source, rows, None if rejects is None else bad)
        for file in requests:
            with _opened(file) as source:
                copier.run(functools.partial(ledger.read_requests, rows=layout), source, again, None)
        summary, nameless_rejects = _report(ledger, bool(requests))
        _enforce(max_failed, summary, None if requests else nameless_rejects)
        while status is not None and (lines := ledger.statuses(bool(compact), status_table.is_table)):
            statuses.write_all(lines)
        counts.write_all(json.dumps(summary, indent=2).encode() + b"\n")
    if progress:
        progress(runner.summary)
    return summary


class Watcher:
    """A `progress` that also hears which file is being read, and of each reject that has no file to go to."""

    def __call__(self, summary: Summary) -> None:
        pass

    def start(self, name: str, source: Source) -> None:
        pass

    def reject(self, line: int, message: str, is_reject: bool) -> None:
        pass


def _listed(files: Any) -> list[Any]:
    return [files] if is_path(files) or hasattr(files, "read") else list(files)


def _name(file: Any) -> str:
    name: Any = file if is_path(file) else getattr(file, "name", "")
    return os.fsdecode(name) if is_path(name) else ""


@contextlib.contextmanager
def _opened(file: File) -> Iterator[Source]:
    """An error in the file names it."""
    try:
        with reading(file) as source:
            yield source
    except Error as error:
        if name := _name(file):
            error.message = f"{name}: {error.message}"
            error.args = (error.message,)
        raise


def _parser(
    schema: object, lenient: Collection[LenientOption], formats: bool, prefix: str, max_size: float
) -> Parser[Any]:
    if not isinstance(schema, Parser):
        return Parser(schema, lenient=lenient, formats=formats, prefix=prefix, max_size=max_size)
    if lenient is not RECOMMENDED or not formats or prefix:
        raise TypeError("a Parser has its own `lenient`, `formats` and `prefix`, so give them to it")
    return schema


def _ledger(
    has_statuses: bool,
    kinds: Collection[FailureKind] | None,
    max_attempts: int | None,
    settings: Mapping[str, object],
) -> Ledger:
    names: list[str] | None = None if kinds is None else [kinds] if isinstance(kinds, str) else list(kinds)
    for name in set(names or ()).difference(get_args(FailureKind)):
        raise ValueError(unknown("kind of failure", name, get_args(FailureKind)))
    if max_attempts is not None and operator.index(max_attempts) < 1:
        raise ValueError(f"max_attempts must be 1 or more, not {max_attempts}")
    as_json = [(path, json.dumps(value, allow_nan=False)) for path, value in settings.items()]
    return Ledger(has_statuses, names, min(max_attempts or _MOST_ATTEMPTS, _MOST_ATTEMPTS), as_json)


def _check_max_failed(most: float | None) -> None:
    if most is not None and not (0 <= most <= 1 if isinstance(most, float) else operator.index(most) >= 0):
        raise ValueError(f"max_failed must be a count, or a float from 0 to 1, not {most}")


def _report(ledger: Ledger, has_requests: bool) -> tuple[ResultsReport, int]:
    """And the number of rejects without an id."""
    (written, nameless_rejects, retry, unrequested), named, tokens = ledger.counts()
    ids, rejected, faults, changes = (
        dict(sorted(counts, key=lambda count: (-count[1], count[0]))) for counts in named
    )
    report: ResultsReport = {
        "lines": written + sum(rejected.values()),
        "written": written,
        "rejected": rejected,
        "missing": ids.get("missing", 0),
        "retry": retry,
        "ids": ids,
        "unexpected": unrequested if has_requests else 0,
        "faults": faults,
        "changes": changes,
        "tokens": {"input": tokens[0], "output": tokens[1]},
    }
    return report, nameless_rejects


def _enforce(max_failed: float | None, report: ResultsReport, nameless_rejects: int | None) -> None:
    """With requests, a reject without an id is not counted, since its id is missing."""
    failed = {status: count for status, count in report["ids"].items() if status != "ok"}
    failed |= {"without an id": nameless_rejects} if nameless_rejects else {}
    count = sum(failed.values())
    total = count + (report["ids"].get("ok", 0) if nameless_rejects is None else report["written"])
    if (
        count
        and max_failed is not None
        and count / (total if isinstance(max_failed, float) else 1) > max_failed
    ):
        causes = ", ".join(f"{count:,} {status}" for status, count in failed.items())
        error = Error(
            f"{count:,} of {total:,} ids have no row ({causes}), more than max_failed (--max-failed) allows"
        )
        vars(error)["report"] = report
        raise error
