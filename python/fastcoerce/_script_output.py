"""A script's output as fields that later steps can route on."""

from __future__ import annotations

import codecs
import itertools
import json
import logging
import re
from collections.abc import Iterator
from typing import Any

from fastcoerce._core import DEFAULT_MAX_JSON_SIZE, try_parse_json

_LOGGER = logging.getLogger("fastcoerce")

# ECMA-48: a control string up to its terminator, a control sequence, or a plain escape sequence.
_TERMINAL_ESCAPE = re.compile(r"\x1b(?:[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])")
# A string that is never closed ends with its line.
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?')
# Without a mark, NULs are separators, as from `find -print0`. UTF-32 LE's mark starts with UTF-16's.
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_JSON_BEFORE_A_VALUE = re.compile(r'[}\]]\s*,$|^"(?:[^"\\]|\\.)*"\s*:$')
_UNDECODED = re.compile("[\udc80-\udcff]")


def merge_script_output(
    stdout: str | bytes,
    stderr: str | bytes = "",
    exit_code: int = 0,
    *,
    last_line: bool = False,
    shadow: bool = True,
    max_size: float = DEFAULT_MAX_JSON_SIZE,
) -> dict[str, Any]:
    """Return `stdout`, `stderr` and `exit_code`, with stdout's fields on top if it is a JSON object.

    With `last_line`, an object that starts a line and ends the output is taken when the whole is not
    JSON. It may be indented over several lines, and coloured. A field named like one of the three wins, or
    with `shadow=False` loses, but never replaces an exit code other than 0, or a stderr that is not empty.
    Bytes are read as UTF-8, or as a byte order mark says, and stay bytes if that fails.
    """
    result = {"stdout": _decoded("stdout", stdout), "stderr": _decoded("stderr", stderr)}
    fields = _fields(result["stdout"], last_line, max_size)
    standard = {**result, "exit_code": exit_code}
    # The real stdout is the object itself, so only these two can say something that would be lost.
    complaints = {name: standard[name] for name in ("stderr", "exit_code") if standard[name]}
    kept = complaints if shadow else standard
    for name in standard:
        if name in fields:
            outcome = "is dropped in favour of" if name in kept else "replaces"
            _LOGGER.debug("The field %r that the script printed %s its real %s", name, outcome, name)
    return standard | fields | kept


def _decoded(name: str, output: object) -> str | bytes:
    if isinstance(output, str):
        return output
    if not isinstance(output, bytes | bytearray):
        raise TypeError(f"{name} must be str or bytes, not {type(output).__name__}")
    data = bytes(output)
    try:
        return data.decode(json.detect_encoding(data) if data.startswith(_MARKS) else "utf-8")
    except UnicodeDecodeError:
        return data


def _fields(stdout: str | bytes, last_line: bool, max_size: float) -> dict[str, Any]:
    if isinstance(stdout, bytes):
        # Stray bytes in a log line need not hide a clean object after it.
        tail = _last_value(stdout.decode("utf-8", "surrogateescape")) if last_line else ""
        if tail and not _UNDECODED.search(tail):
            return _fields(tail, False, max_size)
        if stdout.lstrip().startswith(b"{") or tail.startswith("{"):
            _LOGGER.warning("A script's stdout was not parsed as JSON: it is neither UTF-8 nor UTF-16")
        return {}
    parsed, value = try_parse_json(stdout.removeprefix("\ufeff"), max_size=max_size)
    if not parsed and last_line:
        parsed, value = try_parse_json(_last_value(stdout), max_size=max_size)
    return value if isinstance(value, dict) else {}


def _last_value(text: str) -> str:
    """The last line, and the lines before it back to the bracket that it closes."""
    lines, taken, depth = _lines_from_the_end(text), [], 0
    for line in lines:
        taken.append(line)
        syntax = _STRING.sub("", line)
        depth += syntax.count("}") - syntax.count("{")
        if depth <= 0 or not taken[0].endswith("}"):
            break
    return "" if _leads_into_a_value(lines) else "\n".join(reversed(taken))


def _leads_into_a_value(earlier: Iterator[str]) -> bool:
    """Whether what follows these lines, given last first, is a piece of a value that was cut off."""
    last = next(earlier, "")
    if not last.endswith(("[", ",", ":")):
        return False
    if _JSON_BEFORE_A_VALUE.search(last):
        return True
    # A log line may end in a comma or a colon too, but leaves no bracket open.
    syntax = (_STRING.sub("", line) for line in itertools.chain([last], earlier))
    opened = (sum(map(line.count, "[{")) - sum(map(line.count, "]}")) for line in syntax)
    return any(depth > 0 for depth in itertools.accumulate(opened))


def _lines_from_the_end(text: str) -> Iterator[str]:
    """Each line that is not blank, without terminal escapes."""
    end = len(text)
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if line := _TERMINAL_ESCAPE.sub("", text[start:end]).strip().removeprefix("\ufeff"):
            yield line
        end = start - 1
