"""Counts the replies that each library reads right, refuses, and reads wrong."""

import collections
import json
import random

import fast_json_repair
import json_repair
import repairjson

import fastcoerce
from support import spellings
from support.corpora import DATA
from support.helpers import flatten
from tables import table

REFUSED = object()


def ours(text):
    found, value = fastcoerce.extract_json(text, repair=True)
    return value if found else REFUSED


READERS = {
    "fastcoerce": ours,
    "json_repair": json_repair.loads,
    "fast-json-repair": fast_json_repair.loads,
    "repairjson": repairjson.loads,
}


def verdict(read, text, expected):
    """An error, or a result that is no object or array, counts as a refusal."""
    try:
        value = read(text)
    except Exception:
        value = REFUSED
    if not isinstance(value, dict | list):
        return "refused"
    return "right" if expected is not REFUSED and flatten(value) == flatten(expected) else "wrong"


def generated(write):
    for rng in map(random.Random, range(1000)):
        value = spellings.answer(rng)
        yield write(rng, value)


def cut_off(rng, value):
    text = json.dumps(value)
    return text[: rng.randrange(1, len(text))], REFUSED


def corpora():
    found = {
        "Valid JSON in prose": generated(
            lambda rng, it: (f"{spellings.prose(rng)} {json.dumps(it)} {spellings.prose(rng)}", it)
        ),
        "Python literals": generated(lambda rng, it: (repr(it), it)),
        "Any mix of repairable spellings": generated(lambda rng, it: (spellings.spell(rng, it), it)),
        "Cut off": generated(cut_off),
    }
    for path in sorted((DATA / "replies").glob("*.jsonl")):
        cases = map(json.loads, path.read_text("utf-8").splitlines())
        found[f"{path.stem}'s tests"] = [
            (it["text"], it["expected"]) for it in cases if isinstance(it.get("expected"), dict | list)
        ]
    return {name: list(cases) for name, cases in found.items()}


def print_table():
    def cell(read, cases):
        counts = collections.Counter(verdict(read, *case) for case in cases)
        return " / ".join(str(counts[it]) for it in ("right", "refused", "wrong"))

    table(
        ["Right / refused / wrong", *READERS],
        [[name, *(cell(read, cases) for read in READERS.values())] for name, cases in corpora().items()],
    )


if __name__ == "__main__":
    print_table()
