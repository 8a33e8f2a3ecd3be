"""`fastcoerce coerce`."""

from __future__ import annotations

import sys
from argparse import Namespace

from fastcoerce._core import Coercer, coerce_text
from fastcoerce._errors import CoercionError
from fastcoerce.cli._console import BAD_DATA, CommandError, Progress, say
from fastcoerce.cli._files import checked_json, checked_line, label, read_lines, read_text
from fastcoerce.cli._schema import load_coercer


def run(options: Namespace) -> int:
    coercer = load_coercer(options)
    if options.lines:
        return _run_lines(coercer, options)
    place, text = label(options.file), read_text(options.file, options.max_size)
    # Blank text is a call without arguments, as it is for `Coercer`.
    arguments = checked_json(text, options.max_size, f"{place}: ") if text.strip() else '""'
    ok, value, messages = _coerce(coercer, arguments, options.explain)
    for message in messages:
        say(f"{place}: {message}")
    if ok:
        print(value)
    return 0 if ok else BAD_DATA


def _run_lines(coercer: Coercer, options: Namespace) -> int:
    progress, shares_terminal = Progress(), sys.stdout.isatty()
    total = bad = 0
    try:
        for number, line in enumerate(read_lines(options.file, options.max_size, sys.stdout.flush), 1):
            if not line.removeprefix("\ufeff").strip():
                continue
            try:
                ok, value, messages = _coerce(coercer, checked_line(line, options.max_size), options.explain)
            except CommandError as error:
                ok, value, messages = False, None, [str(error).replace("at line 1, column", "at column")]
            if messages or shares_terminal:
                progress.clear()
            for message in messages:
                say(f"{label(options.file)}: line {number}: {message}")
            if ok:
                print(value)
            total, bad = total + 1, bad + (not ok)
            progress.update(total, bad)
    finally:
        progress.clear()
    if bad:
        raise CommandError(f"{bad} of {total} lines left out")
    return 0


def _coerce(coercer: Coercer, arguments: str, explain: bool) -> tuple[bool, str | None, list[str]]:
    """Whether it worked, the value, and what to say."""
    try:
        value, changes = coerce_text(coercer, arguments, explain)
    except CoercionError as error:
        return False, None, [line.removeprefix("- ") for line in error.message.splitlines()[1:]]
    return True, value, list(map(str, changes))
