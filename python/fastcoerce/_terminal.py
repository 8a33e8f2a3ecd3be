"""JSON text that a terminal only shows."""

from __future__ import annotations

import re

# JSON escapes the control characters below 0x20, but a terminal also obeys these.
_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def for_terminal(json_text: str) -> str:
    """The same value, with an escape for each character that would control a terminal or reorder its text."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", json_text)
