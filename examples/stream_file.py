"""Show a file while a model is still writing the tool call that holds it."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator

from fastcoerce import JsonStream


def deltas() -> Iterator[str]:
    """Stands in for the argument deltas that a model's API streams."""
    text = json.dumps({"path": "hello.py", "content": 'print("Hello,")\nprint("world")\n'})
    for start in range(0, len(text), 3):
        time.sleep(0.02)
        yield text[start : start + 3]


def main() -> None:
    stream, shown = JsonStream(), 0
    for delta in deltas():
        stream.feed(delta)
        call = stream.snapshot() or {}
        if content := call.get("content"):
            if not shown:
                print("Writing", call.get("path", "a file"))
            print(content[shown:], end="", flush=True)
            shown = len(content)
    # Only `finish` says that the call is whole, so only its result is acted on.
    print(f"Done: {len(stream.finish()['content'])} characters")


if __name__ == "__main__":
    main()
