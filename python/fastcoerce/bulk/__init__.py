"""Millions of rows at once: files of JSON Lines, and Arrow columns. The work runs in Rust, on every core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fastcoerce import _core
from fastcoerce._core import (
    DEFAULT_MAX_JSON_SIZE,
    CoercedColumn,
    Coercer,
    Condition,
    Params,
    run_coerce,
    run_column,
    run_render,
)
from fastcoerce._parser import Parser
from fastcoerce.bulk._files import File
from fastcoerce.bulk._lines import Summary, job_count, run_lines
from fastcoerce.bulk._results import ResultsReport, coerce_results

__all__ = [
    "CoercedColumn",
    "ResultsReport",
    "Summary",
    "coerce_column",
    "coerce_lines",
    "coerce_results",
    "render_lines",
]


def coerce_lines(
    source: File,
    destination: File,
    coercer: Coercer | Parser[Any] | type,
    *,
    paths: Iterable[str] = (),
    extract: bool = False,
    keep: Mapping[str, str] | None = None,
    rejects: File | None = None,
    compact: bool = False,
    jobs: int | None = None,
    progress: Callable[[Summary], object] | None = None,
    max_size: float = DEFAULT_MAX_JSON_SIZE,
) -> Summary:
    """Make each line of `source` fit the schema, and write it as a line of `destination`.

    The value is the line, or what is at the first of `paths` that is neither null nor blank. With `extract`,
    and always for a `Parser` or a class, text is read as a model's reply. `keep` maps names to
    paths, whose values go before the row's own fields. A line that fails goes to `rejects`; without that, it
    raises `CoercionError`.
    """
    judge = _judge(coercer)
    parser = judge._core if isinstance(judge, Parser) else _core.Parser(judge)
    is_reply = extract or isinstance(judge, Parser)
    chosen, kept = [paths] if isinstance(paths, str) else list(paths), list(dict(keep or {}).items())
    return run_lines(
        lambda files: run_coerce(files, parser, chosen, kept, is_reply, False),
        source,
        destination,
        rejects,
        compact=compact,
        jobs=jobs,
        progress=progress,
        max_size=max_size,
    )


def render_lines(
    source: File,
    destination: File,
    params: Params | Mapping[str, Any],
    *,
    context: Mapping[str, Any] | None = None,
    alias: str = "item",
    where: Condition | str | None = None,
    rejects: File | None = None,
    compact: bool = False,
    jobs: int | None = None,
    progress: Callable[[Summary], object] | None = None,
    max_size: float = DEFAULT_MAX_JSON_SIZE,
) -> Summary:
    """Resolve `params` with each line of `source` as the item, and write them as a line of `destination`.

    What the templates read of `context` must be JSON. A line that does not meet `where` is left out. One that
    fails goes to `rejects`; without that, it raises `TemplateError`.
    """
    compiled, names = (
        params if isinstance(params, Params) else Params(params),
        {} if context is None else context,
    )
    _require(names, Mapping, "context")
    return run_lines(
        lambda files: run_render(files, compiled, names, alias, where),
        source,
        destination,
        rejects,
        compact=compact,
        jobs=jobs,
        progress=progress,
        max_size=max_size,
    )


def coerce_column(
    column: object, coercer: Coercer | Parser[Any] | type, *, extract: bool = False, jobs: int | None = None
) -> CoercedColumn:
    """Make each string of a column fit the schema, or with `extract` read it as a model's reply.

    A `Parser` or a class always reads replies.
    `column` is from pyarrow, Polars, pandas or any library with the Arrow PyCapsule interface, or is a list.
    The result has the columns `value`, typed by the schema; `error` and its `kind`; and `extra`, for the
    keys that the schema does not name.
    """
    judge = _judge(coercer)
    if isinstance(judge, Parser):
        return run_column(column, judge._core, judge._shape, True, job_count(jobs))
    return run_column(column, _core.Parser(judge), judge, extract, job_count(jobs))


def _judge(given: object) -> Coercer | Parser[Any]:
    # Only one of those says which conversions a bare schema is to allow.
    if isinstance(given, Mapping | bool | None):
        raise TypeError(f"coercer must be a Coercer, a Parser or a class, not {type(given).__name__}")
    return given if isinstance(given, Coercer | Parser) else Parser(given)


def _require(value: object, kind: type, name: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
