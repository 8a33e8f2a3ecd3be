"""Plain text from Markdown."""

from __future__ import annotations

import functools
import html
import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from fastcoerce._core import html_to_text
from fastcoerce.pipelines._diagnostics import UnconvertibleError

# The parser fills in the missing cells of short rows, so a small table can stand for millions of tokens.
_TOKENS_ALLOWED = 50_000
_TOKENS_FOR_A_CHARACTER = 4
# Past this many open blocks, the parser leaves out the rest of the document without a word.
_DEEPEST = 100

# What would hide the rest of a page from its reader, or show its markup, if it were left open.
_SWALLOWING = re.compile(
    r"<!--|<(/?)(title|style|script|textarea|template|xmp|iframe|noembed|noframes|plaintext)\b|-->",
    re.IGNORECASE,
)


def markdown_to_text(markdown: str) -> str:
    """The text of the page that CommonMark, with tables and strike-through, gives."""
    return html_to_text(_markdown().render(markdown))


@functools.cache
def _markdown() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True, "breaks": True, "maxNesting": _DEEPEST})
    parser.core.ruler.before("block", "bound_tokens", _bound_tokens)
    parser.core.ruler.push("show_open_tags", _show_open_tags)
    parser.core.ruler.push("drop_addresses", _drop_addresses)
    return parser


class _BoundedTokens(list[Token]):
    limit = 0

    def append(self, token: Token) -> None:
        if len(self) >= self.limit:
            raise UnconvertibleError(f"its tables have too many empty cells: the limit is {self.limit} parts")
        if token.level >= _DEEPEST - 1:
            raise UnconvertibleError(
                f"its lists and quotes are nested deeper than {_DEEPEST // 2 - 1} levels"
            )
        super().append(token)


def _bound_tokens(state: StateCore) -> None:
    state.tokens = tokens = _BoundedTokens()
    tokens.limit = _TOKENS_ALLOWED + _TOKENS_FOR_A_CHARACTER * len(state.src)


def _drop_addresses(state: StateCore) -> None:
    """They are no part of the text, and a long one that is defined once may be used very often."""
    for block in state.tokens:
        for part in block.children or ():
            part.attrs.clear()


def _show_open_tags(state: StateCore) -> None:
    """A tag such as `<title>` that its own block does not close is only mentioned, and is text."""
    for block in state.tokens:
        parts = [part for part in block.children or [block] if part.type in ("html_block", "html_inline")]
        closed: set[str] = set()
        for part in reversed(parts):
            pieces, end = [], len(part.content)
            for tag in reversed(list(_SWALLOWING.finditer(part.content))):
                name = (tag[2] or "comment").lower()
                if tag[1] or tag[0] == "-->":
                    closed.add(name)
                elif name not in closed:
                    pieces += [part.content[tag.end() : end], html.escape(tag[0])]
                    end = tag.start()
            part.content = part.content[:end] + "".join(reversed(pieces))
