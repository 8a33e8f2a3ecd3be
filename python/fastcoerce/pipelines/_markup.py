"""Plain text from HTML and Markdown."""

from __future__ import annotations

import collections
import functools
import re

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

from fastcoerce.pipelines._diagnostics import UnconvertibleError

MAX_DEPTH = 4096

_TAG_START = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9-]*)")
# These need no end tag, so many in a row do not nest.
_FLAT = frozenset(
    """a area base br col dd dt embed hr img input li link meta option p param path source td th tr track
    wbr""".split()  # noqa: SIM905
)
_UNSEEN = frozenset(["head", "script", "style", "template", "iframe", "noembed", "noframes"])
_CELLS = frozenset(["td", "th"])
_BLOCKS = frozenset(
    """address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p section summary
    table tr ul""".split()  # noqa: SIM905
)


def html_to_text(html: str) -> str:
    """What a reader sees, a line for each block."""
    _refuse_deep_nesting(html)
    lines: list[str] = []
    pieces: list[str] = []

    def end_line() -> None:
        lines.append(" ".join("".join(pieces).split()))
        pieces.clear()

    # `None` marks the end of a block.
    pending: list[LexborNode | None] = [LexborHTMLParser(html).root]
    while pending:
        node = pending.pop()
        if node is None:
            end_line()
        elif node.is_text_node:
            pieces.append(node.text_content or "")
        elif node.tag == "pre":
            end_line()
            lines.append(node.text().strip("\n"))
        elif node.tag == "img":
            pieces.append(node.attributes.get("alt") or "")
        elif node.tag not in _UNSEEN:
            if node.tag in _BLOCKS:
                end_line()
                pending.append(None)
            elif node.tag in _CELLS:
                pieces.append(" ")
            pending += reversed(list(node.iter(include_text=True)))
    end_line()
    return "\n".join(filter(None, lines))


def _refuse_deep_nesting(html: str) -> None:
    """Estimates the depth, since HTML's parsing rules take quadratic time in it."""
    if html.count("<") <= MAX_DEPTH:
        return
    unclosed = collections.Counter[str]()
    depth = 0
    for tag in _TAG_START.finditer(html):
        name, step = tag[2].lower(), -1 if tag[1] else 1
        if name not in _FLAT and unclosed[name] + step >= 0:
            unclosed[name] += step
            depth += step
            if depth > MAX_DEPTH:
                raise UnconvertibleError(f"more than {MAX_DEPTH} of its elements are open at once")


def markdown_to_text(markdown: str) -> str:
    """The text of the page that CommonMark, with tables and strike-through, gives."""
    return html_to_text(_markdown().render(markdown))


@functools.cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("js-default", {"html": True, "breaks": True})
