"""A script's output as fields that later steps can route on."""

from __future__ import annotations

import logging
import re
from typing import Any

from fastcoerce._core import try_parse_json
from fastcoerce._encoding import detect_encoding

_LOGGER = logging.getLogger("fastcoerce")

# ECMA-48: a control string up to its terminator, a control sequence, or a plain escape sequence.
_TERMINAL_ESCAPE = re.compile(r"\x1b(?:[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|\[[0-?]*[ -/]*[@-~]|[ -/]*[0-~])")
_UNDECODED = re.compile("[\udc80-\udcff]")


def merge_script_output(
    stdout: str | bytes,
    stderr: str | bytes = "",
    exit_code: int = 0,
    *,
    last_line: bool = False,
    shadow: bool = True,
) -> dict[str, Any]:
    """Return `stdout`, `stderr` and `exit_code`, with stdout's fields on top if it is a JSON object.

    With `last_line`, the last line that is not blank is tried when the whole is not JSON. A field
    named like one of the three wins, or with `shadow=False` loses. Bytes are decoded as UTF-8 or
    UTF-16, and stay bytes if they are neither.
    """
    result = {"stdout": _decoded("stdout", stdout), "stderr": _decoded("stderr", stderr)}
    fields = _fields(result["stdout"], last_line)
    standard = {**result, "exit_code": exit_code}
    for name in standard:
        if name in fields:
            outcome = "replaces" if shadow else "is dropped in favour of"
            _LOGGER.debug("The field %r that the script printed %s its real %s", name, outcome, name)
    return standard | fields if shadow else standard | fields | standard


def _decoded(name: str, output: object) -> str | bytes:
    if isinstance(output, str):
        return output
    if not isinstance(output, bytes | bytearray):
        raise TypeError(f"{name} must be str or bytes, not {type(output).__name__}")
    data = bytes(output)
    try:
        return data.decode(detect_encoding(data))
    except UnicodeDecodeError:
        return data


def _fields(stdout: str | bytes, last_line: bool) -> dict[str, Any]:
    if isinstance(stdout, bytes):
        # Stray bytes in a log line need not hide a clean last line.
        line = _last_line(stdout.decode("utf-8", "surrogateescape")) if last_line else ""
        if line and not _UNDECODED.search(line):
            return _fields(line, last_line=False)
        if stdout.lstrip().startswith(b"{") or line.startswith("{"):
            _LOGGER.warning("A script's stdout was not parsed as JSON: it is neither UTF-8 nor UTF-16")
        return {}
    parsed, value = try_parse_json(stdout.removeprefix("\ufeff"))
    if not parsed and last_line:
        parsed, value = try_parse_json(_last_line(stdout))
    return value if isinstance(value, dict) else {}


def _last_line(text: str) -> str:
    end = len(text)
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if line := _TERMINAL_ESCAPE.sub("", text[start:end]).strip().removeprefix("\ufeff"):
            return line
        end = start - 1
    return ""
