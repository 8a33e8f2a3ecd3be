"""Millions of rows at once: files of JSON Lines, and Arrow columns. The work runs in Rust, on every core."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fastcoerce._core import (
    DEFAULT_MAX_JSON_SIZE,
    CoercedColumn,
    Coercer,
    Params,
    run_coerce,
    run_column,
    run_render,
)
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
    coercer: Coercer,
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
    text is read as a model's reply. `keep` maps names to paths, whose values go before the row's own
    fields. A line that fails goes to `rejects`; without that, it raises `CoercionError`.
    """
    _require(coercer, Coercer, "coercer")
    chosen, kept = [paths] if isinstance(paths, str) else list(paths), list(dict(keep or {}).items())
    return run_lines(
        lambda plumbing: run_coerce(plumbing, coercer, chosen, kept, extract, False),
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
    rejects: File | None = None,
    compact: bool = False,
    jobs: int | None = None,
    progress: Callable[[Summary], object] | None = None,
    max_size: float = DEFAULT_MAX_JSON_SIZE,
) -> Summary:
    """Resolve `params` with each line of `source` as the item, and write them as a line of `destination`.

    What the templates read of `context` must be JSON. A line that fails goes to `rejects`; without that, it
    raises `TemplateError`.
    """
    compiled, names = (
        params if isinstance(params, Params) else Params(params),
        {} if context is None else context,
    )
    _require(names, Mapping, "context")
    return run_lines(
        lambda plumbing: run_render(plumbing, compiled, names, alias),
        source,
        destination,
        rejects,
        compact=compact,
        jobs=jobs,
        progress=progress,
        max_size=max_size,
    )


def coerce_column(
    column: object, coercer: Coercer, *, extract: bool = False, jobs: int | None = None
) -> CoercedColumn:
    """Make each string of a column fit the schema, or with `extract` read it as a model's reply.

    `column` is from pyarrow, Polars, pandas or any library with the Arrow PyCapsule interface, or is a list.
    The result has the columns `value`, typed by the schema; `error` and its `kind`; and `extra`, for the
    keys that the schema does not name.
    """
    return run_column(column, coercer, extract, job_count(jobs))


def _require(value: object, kind: type, name: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")
