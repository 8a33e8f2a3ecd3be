"""`fastcoerce coerce`."""

from __future__ import annotations

import sys
from argparse import Namespace

from fastcoerce._core import Coercer
from fastcoerce._errors import CoercionError, SchemaError
from fastcoerce.cli._console import BAD_DATA, CommandError, Progress, emit, say
from fastcoerce.cli._files import label, parse_json, parse_line, read_json, read_lines, read_text


def run(options: Namespace) -> int:
    try:
        coercer = Coercer(read_json(options.schema, options.max_size), lenient=options.lenient)
    except SchemaError as error:
        raise CommandError(f"{label(options.schema)}: {error}") from None
    if options.lines:
        return _run_lines(coercer, options)
    place, text = label(options.file), read_text(options.file, options.max_size)
    # Blank text is a call without arguments, as it is for `Coercer`.
    arguments = parse_json(text, options.max_size, f"{place}: ") if text.strip() else text
    ok, value, messages = _coerce(coercer, arguments, options.explain)
    for message in messages:
        say(f"{place}: {message}")
    if ok:
        emit(value)
    return 0 if ok else BAD_DATA


def _run_lines(coercer: Coercer, options: Namespace) -> int:
    progress, shares_terminal = Progress(), sys.stdout.isatty()
    total = bad = 0
    try:
        for number, line in enumerate(read_lines(options.file, options.max_size, sys.stdout.flush), 1):
            if not line.removeprefix("\ufeff").strip():
                continue
            try:
                ok, value, messages = _coerce(coercer, parse_line(line, options.max_size), options.explain)
            except CommandError as error:
                ok, value, messages = False, None, [str(error).replace("at line 1, column", "at column")]
            if messages or shares_terminal:
                progress.clear()
            for message in messages:
                say(f"{label(options.file)}: line {number}: {message}")
            if ok:
                emit(value)
            total, bad = total + 1, bad + (not ok)
            progress.update(total, bad)
    finally:
        progress.clear()
    if bad:
        raise CommandError(f"{bad} of {total} lines left out")
    return 0


def _coerce(coercer: Coercer, arguments: object, explain: bool) -> tuple[bool, object, list[str]]:
    """Whether it worked, the value, and what to say."""
    if explain:
        report = coercer.explain(arguments)
        return report.ok, report.value, [*map(str, report.changes), *map(str, report.errors)]
    try:
        return True, coercer.coerce(arguments), []
    except CoercionError as error:
        return False, None, list(map(str, error.errors))
