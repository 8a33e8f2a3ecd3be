"""Tells UTF-8 from UTF-16 and UTF-32, as editors and shells save them."""

from __future__ import annotations

import codecs

# The UTF-32 marks come first: the little-endian one starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Without a mark: which of the first four bytes are zero when the text starts in ASCII.
_ZEROS = {
    (False, True, True, True): "utf-32-le",
    (True, True, True, False): "utf-32-be",
    (False, True, False, True): "utf-16-le",
    (False, True, False, False): "utf-16-le",
    (False, True): "utf-16-le",
    (True, False, True, False): "utf-16-be",
    (True, False, False, False): "utf-16-be",
    (True, False): "utf-16-be",
}


def detect_encoding(head: bytes) -> str:
    """The codec for text that starts with `head`. It removes a byte order mark."""
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return codec
    return _ZEROS.get(tuple(byte == 0 for byte in head[:4]), "utf-8-sig")
