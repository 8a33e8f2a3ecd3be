"""Comparisons, cases and runners that several test files share."""

import contextlib
import json
import struct
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# Enough reads for a string to be met, admitted, given a blueprint and copied from it.
READS_UNTIL_WARM = 5


def flatten(value):
    """Every type, key and float bit of a value, in order. It does not recurse."""
    parts, pending = [], [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            parts.append((type(item), len(item)))
            pending.extend(part for pair in item.items() for part in pair)
        elif isinstance(item, list | tuple):
            parts.append((type(item), len(item)))
            pending.extend(item)
        elif isinstance(item, str):
            # A string that is stored too wide, or wrongly marked as ASCII, differs in this too.
            parts.append((type(item), item, item.isascii()))
        else:
            parts.append((type(item), struct.pack("d", item) if isinstance(item, float) else item))
    return parts


def assert_same(actual, expected):
    assert flatten(actual) == flatten(expected)


def nested(depth, leaf=None):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


def field_cases(kind, file="field.jsonl"):
    lines = (ROOT / "tests" / "cases" / file).read_text("utf-8").splitlines()
    return [pytest.param(case, id=case["id"]) for case in map(json.loads, lines) if case["kind"] == kind]


@contextlib.contextmanager
def digit_limit(digits):
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(digits)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(before)


def run_python(*arguments, **options):
    """The stdout of another interpreter, which must end well and say nothing on stderr."""
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 300} | options
    result = subprocess.run([sys.executable, *map(str, arguments)], **options)
    assert (result.returncode, result.stderr) == (0, ""), f"status {result.returncode}\n{result.stderr}"
    return result.stdout


def run_script(source, **options):
    """Runs code that could crash or hang in a process of its own."""
    return run_python("-c", textwrap.dedent(source), **options)
