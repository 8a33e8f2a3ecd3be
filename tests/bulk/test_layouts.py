"""A line that is laid out like an earlier one gives just what it would give as the first of a file."""

import io
import json
import os
import random

import pytest

from fastcoerce import Coercer
from fastcoerce.bulk import coerce_lines, coerce_results
from support.batches import SHAPES, as_lines, openai, read_lines
from support.providers import Said
from support.responses import LABEL

COUNT = int(os.environ.get("FASTCOERCE_EXAMPLES", 100))
GOOD = '{"label": "pos", "score": 7}'
REPLIES = [
    Said(GOOD),
    Said(calls=[("t", GOOD)]),
    Said(GOOD, reasoning="Hm."),
]
TEXTS = [
    *("", " ", "é\n😀", "\ud800", "x", "user", "tool", "length", "max_tokens", "SAFETY", "incomplete", "errored"),
    *("refusal", "thinking", GOOD, GOOD[:-1], '{"label": "NEG", "score": "1"}', f"<think>{GOOD}", "null"),
]  # fmt: skip
OTHERS = [0, 1, 500, -1, 2.5, 2**70, True, False, None, [], {}, {"label": "neg", "score": 2}, {"a": [{}]}]


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


def variants(line, id_key, rng):
    """The line with another id, and up to two other values; now and then with a character missing."""
    for number in range(COUNT):
        other = json.loads(json.dumps(line)) | {id_key: f"id-{number}"}
        own = [(holder, key) for holder, key in places(other) if (holder, key) != (other, id_key)]
        for holder, key in rng.sample(own, rng.randrange(3)):
            holder[key] = rng.choice(TEXTS if isinstance(holder[key], str) and rng.random() < 0.9 else OTHERS)
        text = json.dumps(other)
        at = rng.randrange(len(text) // 2, len(text) - 1)
        yield (text[:at] + text[at + 1 :] if rng.random() < 0.1 else text).encode() + b"\n"


def results_of(lines, **options):
    files = {name: io.BytesIO() for name in ("destination", "rejects", "status")}
    coerce_results(io.BytesIO(b"".join(lines)), schema=LABEL, jobs=1, **files, **options)
    rows, rejects, statuses = (read_lines(file.getvalue()) for file in files.values())
    return rows, [reject | {"line": 0} for reject in rejects], statuses


@pytest.mark.parametrize("said", REPLIES, ids=["text", "call", "reasoning"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("has_paths", [False, True])
def test_results(shape, said, has_paths):
    first, last = SHAPES[shape]("first", said), as_lines([{"custom_id": "last", "error": {"code": "x"}}])
    id_key = next(key for key in first if first[key] == "first")
    kept = {
        "model": "response.body.model",
        "usage": "response.body.usage",
        "version": "response.modelVersion",
    }
    options = {"id": id_key, "keep": kept} if has_paths else {}
    for line in variants(first, id_key, random.Random(shape)):
        alone, after = (
            results_of([*before, line, last], **options) for before in ([last], [last, as_lines([first])])
        )
        assert [[one for one in own if one["custom_id"] != "first"] for own in after] == list(alone), line


def test_lines():
    def rows_of(lines):
        rows, rejects = io.BytesIO(), io.BytesIO()
        options = {
            "paths": paths,
            "keep": {"id": "custom_id"},
            "extract": True,
            "rejects": rejects,
            "jobs": 1,
        }
        coerce_lines(io.BytesIO(b"".join(lines)), rows, Coercer(LABEL), **options)
        return read_lines(rows.getvalue()), [reject["error"] for reject in read_lines(rejects.getvalue())]

    message = "response.body.choices[0].message"
    paths = [f"{message}.content", f"{message}.tool_calls[0].function.arguments"]
    for first in (openai("first", said) for said in REPLIES):
        for line in variants(first, "custom_id", random.Random(1)):
            rows, rejects = rows_of([as_lines([first]), line])
            assert (rows[1:], rejects) == rows_of([line]), line
