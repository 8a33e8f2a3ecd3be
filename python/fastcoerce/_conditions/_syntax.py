"""Parses a condition with Python's own parser, although its names are those of templates."""

from __future__ import annotations

import ast
import contextlib
import itertools
import re

MAX_LENGTH = 4000
MAX_NESTING = 32

_LINE_BREAKS = {"\r": r"\r", "\n": r"\n"}
_TOKEN = re.compile(
    r"""(?P<string>[A-Za-z]{0,2}(?:"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))"""
    r"|(?P<number>\.?[0-9](?:[eE][-+]|[\w.])*)"
    r"|(?P<field>\.\s*[^\W\d][\w-]*)"
    r"|(?P<word>(?:and|or|not|in|True|False|None)\b(?!-[^\W\d]))"
    r"|(?P<name>[^\W\d][\w-]*)"
    r"|(?P<blank>\#[^\r\n]*|[\r\n]|(?<=\[)\$\{|\}(?=\]))"
    r"|(?P<foreign>[^\x00-\x7f])",
    re.DOTALL,
)


def parse(expression: str) -> ast.expr:
    """The tree of `expression`. Raises `ValueError`."""
    if len(expression) > MAX_LENGTH:
        raise ValueError(f"it is longer than {MAX_LENGTH} characters")
    expression = expression.strip()
    masked = _TOKEN.sub(_mask, expression)
    # Python's parser recurses, so depth is refused before it sees the text.
    if max(itertools.accumulate((c in "([{") - (c in ")]}") for c in masked), default=0) > MAX_NESTING:
        raise ValueError(f"it is nested deeper than {MAX_NESTING} levels")
    indent = len(masked) - len(masked.lstrip())
    try:
        tree = ast.parse(masked[indent:], mode="eval").body
        for node in ast.walk(tree):
            if isinstance(node, ast.expr):
                _unmask(node, expression[indent:])
    except SyntaxError as error:
        column = indent + error.offset if error.offset else len(expression)
        raise ValueError(f"syntax error at column {column}: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise ValueError(f"it is nested deeper than {MAX_NESTING} levels") from None
    return tree


def _mask(token: re.Match[str]) -> str:
    """ASCII of the same length, which Python reads as the same kind of thing. `fetch-issues` is one name."""
    text = token[0]
    match token.lastgroup:
        case "string":
            return f"'{'x' * (len(text) - 2)}'"
        case "field":
            name = text[1:].lstrip()
            return ".".ljust(len(text) - len(name)) + "x" * len(name)
        case "name":
            return "x" * len(text)
        case "blank":
            return " " * len(text)
        case "foreign":
            return "?"
    return text


def _unmask(node: ast.expr, expression: str) -> None:
    end = node.end_col_offset or 0
    match node:
        case ast.Name():
            node.id = expression[node.col_offset : end]
        case ast.Attribute():
            node.attr = expression[end - len(node.attr) : end]
        case ast.Constant(str()):
            tokens = _TOKEN.finditer(expression, node.col_offset, end)
            node.value = "".join(_string(token[0], token.start()) for token in tokens if token["string"])


def _string(literal: str, column: int) -> str:
    """What a literal spells. A line break inside it is one, whatever its quotes."""
    value = None
    if literal.lstrip("uU")[0] in "'\"":
        literal = re.sub(
            r"\\.|[\r\n]", lambda found: _LINE_BREAKS.get(found[0], found[0]), literal, flags=re.DOTALL
        )
    with contextlib.suppress(ValueError):
        value = ast.literal_eval(literal)
    if not isinstance(value, str):
        raise ValueError(f"unsupported syntax at column {column + 1}: a string takes no prefix but r")
    return value
