"""From a provider's batch results to rows, rejects, the requests to send again, and a report."""

from __future__ import annotations

import contextlib
import functools
import json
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
from fastcoerce.bulk._outputs import is_replaced, writing
from fastcoerce.bulk._parquet import as_parquet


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
    report: File | None = None,
    keep: Mapping[str, str] | None = None,
    lenient: Collection[LenientOption] = RECOMMENDED,
    formats: bool = True,
    compact: bool = False,
    jobs: int | None = None,
    progress: Callable[[Summary], object] | None = None,
    max_size: float = DEFAULT_MAX_JSON_SIZE,
) -> ResultsReport:
    """Read each line of a batch's results as `Parser.parse` would, and write one row for each id.

    `schema` is a JSON Schema, a class or a `Parser`. `destination` is JSON Lines, or Parquet if
    its name ends in `.parquet`. A line that gives no row is counted, and goes to `rejects`. With
    the batch's `requests`, those that are worth sending again go to `retry`; `retry_kinds` says which kinds
    of failure are. `keep` maps names to paths into a line, whose values are added to its row.
    """
    results, requests = _listed(sources), _listed(requests)
    watcher = progress if isinstance(progress, Watcher) else Watcher()
    if retry is not None and not requests:
        raise ValueError("a file of requests to retry is made from the batch's own: give them as `requests`")
    is_parquet = is_path(destination) and _name(destination).lower().endswith(".parquet")
    parser = _parser(schema, lenient, formats, max_size)
    layout = ResultRows(parser._shape, list(dict(keep or {}).items()), is_parquet)
    ledger = Ledger(_checked(retry_kinds))
    runner = Runner(compact=compact, jobs=jobs, max_size=max_size, progress=progress, report=watcher.reject)
    # A request may hold an image or a document, and one that is too large stops the job.
    copier = Runner(compact=compact, jobs=jobs, max_size=max(max_size, MAX_SIZE))
    outputs, is_discarded = [destination, rejects, retry, report], is_replaced(destination)
    # A misspelt name shows before any work is done.
    for path in filter(is_path, results + requests):
        os.stat(path)
    refuse_overwriting(results + requests, [file for file in outputs if file is not None])
    with contextlib.ExitStack() as stack:
        rows, bad, again, counts = stack.enter_context(writing(outputs, first_is_parquet=is_parquet))
        rows = stack.enter_context(as_parquet(rows, layout)) if is_parquet else rows
        for file in results:
            with _opened(file) as source:
                watcher.start(name := _name(file), source)
                job = functools.partial(
                    ledger.read_results, parser=parser._core, rows=layout, name=name or None
                )
                runner.run(job, source, rows, None if rejects is None else bad, is_discarded)
        for file in requests:
            with _opened(file) as source:
                copier.run(ledger.read_requests, source, again, None, is_discarded)
        summary = _report(ledger)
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
    schema: object, lenient: Collection[LenientOption], formats: bool, max_size: float
) -> Parser[Any]:
    if not isinstance(schema, Parser):
        return Parser(schema, lenient=lenient, formats=formats, max_size=max_size)
    if lenient is not RECOMMENDED or not formats:
        raise TypeError("a Parser has its own `lenient` and `formats`, so give them to it")
    return schema


def _checked(kinds: Collection[FailureKind] | None) -> list[str] | None:
    names: list[str] | None = None if kinds is None else [kinds] if isinstance(kinds, str) else list(kinds)
    for name in set(names or ()).difference(get_args(FailureKind)):
        raise ValueError(unknown("kind of failure", name, get_args(FailureKind)))
    return names


def _report(ledger: Ledger) -> ResultsReport:
    (written, missing, retry), named, tokens = ledger.counts()
    rejected, faults, changes = (
        dict(sorted(counts, key=lambda count: (-count[1], count[0]))) for counts in named
    )
    return {
        "lines": written + sum(rejected.values()),
        "written": written,
        "rejected": rejected,
        "missing": missing,
        "retry": retry,
        "faults": faults,
        "changes": changes,
        "tokens": {"input": tokens[0], "output": tokens[1]},
    }
