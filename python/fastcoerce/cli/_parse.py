"""`fastcoerce parse`."""

from __future__ import annotations

from argparse import Namespace

from fastcoerce._core import lookup, why_missing
from fastcoerce.cli._console import CommandError, emit
from fastcoerce.cli._files import label, read_json


def run(options: Namespace) -> int:
    value = read_json(options.file, options.max_size)
    if options.path:
        # A root of its own lets a path start with an index.
        path, context = f"${'' if options.path.startswith('[') else '.'}{options.path}", {"$": value}
        found, value = lookup(path, context)
        if not found:
            raise CommandError(
                f"{label(options.file)}: nothing at {options.path}: {why_missing(path, context)}"
            )
    emit(value)
    return 0
