"""The oldest version of each framework that its adapter works with."""

from __future__ import annotations

import contextlib
import importlib.metadata
import re
from collections.abc import Iterator

# By the name of the extra: the distribution, and its version.
OLDEST = {
    "fastmcp": ("fastmcp", "4.0"),
    "langchain": ("langchain", "1.3"),
    "mcp": ("mcp", "2.0"),
    "openai-agents": ("openai-agents", "0.24"),
    "pydantic-ai": ("pydantic-ai-slim", "2.0"),
}


@contextlib.contextmanager
def importing(extra: str) -> Iterator[None]:
    """Says what to install, if the framework that is imported inside it is too old or absent."""
    name, oldest = OLDEST[extra]
    needs = f"this adapter needs {name} {oldest} or later"
    advice = f"pip install --upgrade 'fastcoerce[{extra}]'"
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        if _numbers(installed := importlib.metadata.version(name)) < _numbers(oldest):
            raise ImportError(f"{needs}, not {installed}: {advice}")
    try:
        yield
    except ImportError as error:
        raise type(error)(f"{needs} ({error}): {advice}", name=error.name) from error


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
