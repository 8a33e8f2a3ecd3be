"""Plain text from HTML and Markdown."""

from __future__ import annotations

import functools

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

_UNSEEN = frozenset(["head", "script", "style", "template", "iframe", "noembed", "noframes"])
_CELLS = frozenset(["td", "th"])
_BLOCKS = frozenset(
    """address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p section summary
    table tr ul""".split()  # noqa: SIM905
)


def html_to_text(html: str) -> str:
    """What a reader sees, a line for each block."""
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


def markdown_to_text(markdown: str) -> str:
    """The text of the page that CommonMark, with tables and strike-through, gives."""
    return html_to_text(_markdown().render(markdown))


@functools.cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("js-default", {"html": True, "breaks": True})
