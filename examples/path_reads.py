"""Resolve a batch's parameters against a step's JSON stdout, beside `json.loads` per reference.

Usage: python examples/path_reads.py [FILE.json]
"""

from __future__ import annotations

import itertools
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastcoerce
from fastcoerce._core import IS_OPTIMISED

ITEMS = 2000
SLOW_ITEMS = 20
Steps = tuple[str | int, ...]


def sample_stdout() -> str:
    issues = [
        {"id": 7000 + n, "title": f"Issue {n}", "author": {"login": f"user{n % 40}"}, "body": "text " * 84}
        for n in range(ITEMS)
    ]
    return json.dumps({"issues": issues, "meta": {"region": "eu-west-1"}}) + "\n"


def read(name: str) -> str:
    try:
        data = Path(name).read_bytes()
        text = data.decode(json.detect_encoding(data))
    except (OSError, UnicodeError) as error:
        sys.exit(f"{name}: {error}")
    if problem := fastcoerce.diagnose_json(text):
        sys.exit(f"{name} is not JSON: {problem}")
    return text


def template(steps: Steps) -> str:
    return "${fetch.stdout" + "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps) + "}"


def leaf_paths(value: Any) -> Iterator[Steps]:
    """The paths that a template can spell, each to the deepest value that it can name."""
    pending: list[tuple[Steps, Any]] = [((), value)]
    while pending:
        steps, value = pending.pop()
        children = (
            value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        )
        reachable = [
            ((*steps, key), child)
            for key, child in itertools.islice(children, ITEMS)
            if fastcoerce.is_simple_template(template((*steps, key))) and not set(str(key)) & set(".[?")
        ]
        pending += reversed(reachable)
        if steps and not reachable:
            yield steps


def by_json_loads(stdout: str, steps: Steps) -> Any:
    value = json.loads(stdout)
    for step in steps:
        value = value[step]
    return value


def main(file: str | None = None) -> None:
    stdout = sample_stdout() if file is None else read(file)
    paths = list(itertools.islice(leaf_paths(fastcoerce.parse_json_or_original(stdout)), ITEMS))
    if not paths:
        sys.exit("The JSON has no field or element that a template can name.")
    batch = [{"value": template(steps)} for steps in paths]
    context = {"fetch": {"stdout": stdout}}

    fastcoerce.cache_clear()
    start = time.perf_counter()
    results = [fastcoerce.resolve(params, context).value["value"] for params in batch]
    fast = (time.perf_counter() - start) / len(batch)

    start = time.perf_counter()
    expected = [by_json_loads(stdout, steps) for steps in paths[:SLOW_ITEMS]]
    slow = (time.perf_counter() - start) / len(expected)
    if repr(results[:SLOW_ITEMS]) != repr(expected):
        sys.exit("The two ways disagree.")

    print(f"{len(batch):,} items against {len(stdout):,} characters of stdout\n")
    for params, result in zip(batch[:3], results, strict=False):
        print(f"  {params['value']} -> {result!a:.60}")
    print(f"\n{fastcoerce.cache_info()}\n")
    print(f"fastcoerce  {fast * 1e6:10,.1f} us per reference, first parse included")
    print(f"json.loads  {slow * 1e6:10,.1f} us per reference, over the first {len(expected)}")
    print(f"            {slow / fast:10,.1f} times as long")
    if not IS_OPTIMISED:
        print("\nThis is the quick build. `make demo PROFILE=release` shows the full speed.")


if __name__ == "__main__":
    main(*sys.argv[1:2])
