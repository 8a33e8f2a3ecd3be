"""`fastcoerce extract`."""

from __future__ import annotations

from argparse import Namespace

from fastcoerce._core import extract_text
from fastcoerce._errors import Error
from fastcoerce.cli._console import CommandError, show
from fastcoerce.cli._files import label, read_text
from fastcoerce.cli._schema import load_coercer


def run(options: Namespace) -> int:
    coercer = None if options.schema is None else load_coercer(options)
    try:
        show(extract_text(coercer, read_text(options.file, options.max_size), options.all), end="")
    except Error as error:
        raise CommandError(f"{label(options.file)}: {error}") from None
    return 0
