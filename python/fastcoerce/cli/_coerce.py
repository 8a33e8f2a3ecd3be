"""`fastcoerce coerce`."""

from __future__ import annotations

from argparse import Namespace

from fastcoerce._core import Parser, coerce_text, run_coerce
from fastcoerce._errors import CoercionError
from fastcoerce.cli._console import BAD_DATA, say, show
from fastcoerce.cli._files import checked_json, label, read_text
from fastcoerce.cli._lines import run_job
from fastcoerce.cli._schema import load_coercer


def run(options: Namespace) -> int:
    coercer = load_coercer(options)
    if options.lines:
        return run_job(
            options,
            lambda text: run_coerce(
                text, Parser(coercer), options.paths, options.keep, options.extract, options.explain
            ),
        )
    place, text = label(options.file), read_text(options.file, options.max_size)
    # Blank text is a call without arguments, as it is for `Coercer`.
    arguments = checked_json(text, options.max_size, f"{place}: ") if text.strip() else '""'
    try:
        value, changes = coerce_text(coercer, arguments, options.explain)
    except CoercionError as error:
        for line in error.message.splitlines()[1:]:
            say(f"{place}: {line.removeprefix('- ')}")
        return BAD_DATA
    for change in changes:
        say(f"{place}: {change}")
    show(value)
    return 0
