"""`fastcoerce parse`."""

from __future__ import annotations

from argparse import Namespace

from fastcoerce._core import parse_text, run_coerce
from fastcoerce._errors import Error
from fastcoerce.cli._console import CommandError, show
from fastcoerce.cli._files import label, read_json
from fastcoerce.cli._lines import run_job


def run(options: Namespace) -> int:
    if options.lines:
        return run_job(
            options,
            lambda text: run_coerce(text, None, [options.path] if options.path else [], [], False, False),
        )
    text, path = read_json(options.file, options.max_size), options.path or ""
    try:
        show(parse_text(text, path, options.max_size))
    except Error as error:
        raise CommandError(f"{label(options.file)}: nothing at {path}: {error}") from None
    return 0
