"""Offline stand-ins for the operations of `triage.yaml`.

fastcoerce run examples/triage.yaml --functions examples/pipeline_functions.py question="Why tides?"
"""

from __future__ import annotations

import json
from typing import Any

from fastcoerce import merge_script_output

PAGES = {
    "https://example.gov/moon": "<p>The moon pulls the sea.</p>",
    "https://example.gov/sun": "<p>The sun <b>helps</b>.</p>",
    "https://example.com/shop": "<p>Buy a boat!</p>",
}


def classify(question: str) -> dict[str, Any]:
    # As a script would print it.
    return merge_script_output(json.dumps({"route": "research" if question.endswith("?") else "chat"}))


def search(query: str) -> list[str]:
    return list(PAGES)


def fetch(url: str) -> str:
    return PAGES[url]


def to_text(html: str) -> str:
    return "".join(part.rpartition(">")[2] for part in html.split("<"))


def chunk(text: str) -> list[dict[str, str]]:
    return [{"text": text}]


def integrate(chunks: list[dict[str, str]], query: str) -> str:
    return " ".join([query, *(chunk["text"] for chunk in chunks)])


def greet(question: str) -> str:
    return "Hello! Ask me a question."
