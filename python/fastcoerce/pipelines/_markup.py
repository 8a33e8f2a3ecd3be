"""Plain text from Markdown."""

from __future__ import annotations

import functools

from markdown_it import MarkdownIt

from fastcoerce._core import html_to_text


def markdown_to_text(markdown: str) -> str:
    """The text of the page that CommonMark, with tables and strike-through, gives."""
    return html_to_text(_markdown().render(markdown))


@functools.cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("js-default", {"html": True, "breaks": True})
