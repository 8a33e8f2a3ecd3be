"""Writes each fuzz target's first inputs to `fuzz/corpus`, from the tests' own cases."""

import json
import random
from pathlib import Path

from cases.json_edges import EDGES
from support.batches import SHAPES, as_lines, request
from support.helpers import ROOT
from support.plain_classes import record, spelled
from support.providers import Said

LINES = [
    line
    for path in (ROOT / "tests" / "cases").glob("*.jsonl")
    for line in path.read_text("utf-8").splitlines()
]
CASES = list(map(json.loads, LINES))
DOCUMENTS = [text for _, text in EDGES if len(text) < 500]
COMPOUND = {
    "$defs": {"n": {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#/$defs/n"}}]}},
    "properties": {"a": {"$ref": "#/$defs/n"}, "e": {"enum": ["x", 1]}},
    "patternProperties": {"^b": {"type": "boolean", "nullable": True}},
    "if": {"required": ["a"]},
    "then": {"allOf": [{"additionalProperties": {"not": {"const": 0}}}]},
    "else": {"prefixItems": [{"type": "number"}], "unevaluatedItems": False},
}

SEEDS = {
    "json": DOCUMENTS,
    "objects": DOCUMENTS,
    "extract": [case["text"] for case in CASES if "text" in case]
    + ["a [1, x]\n\nB\n```json\n[{}]\n```\n~~~ </thinking>"],
    "schemas": [
        f"{json.dumps(case['schema'])}\n{json.dumps(case['input'])}"
        for case in CASES
        if {"schema", "input"} <= set(case)
    ]
    + [json.dumps(COMPOUND) + "\n" + json.dumps({"a": "['1', (2.0,), None]", "b": "Yes", "e": "X"})],
    "response": [
        "\n".join(map(json.dumps, case["input"] if case["kind"].endswith("stream") else [case["input"]]))
        for case in CASES
        if "provider" in case
    ]
    + ['<thi\nnk>{}</think> [1] ```json {"score\n": "1"} ```'],
    "calls": ["\4" + case["text"] for case in CASES if "format" in case],
    "templates": [
        "${a.b[1].c}\n",
        'x $${a{}} ${a.a.b[${i}] ?? "\\u00e9?" ?? -1.5} ${ }',
        "${b[1] ?? null ?? [] ?? {}}",
    ],
    "params": [
        f"{name}\n{template}\n{item}"
        for name in ("str", "int", "bool", "dict", "list[float | None]", "shell")
        for template, item in [
            ("${item.a ?? b[-1]}", '{"a": "[1.50]"}'),
            ('{"k": "${item | json | shell}"}', '"5"'),
        ]
    ],
    "conditions": [
        "a.b[0] == '1' and not (i > 2 or 'x' in b)",
        "len(a.a.b) >= number('2')",
        "lower(b[0]) != null",
        "${a.b[*] | len} > 1e0 and ${b[i][-1] ?? 0} in [2.5]",
    ],
    "lines": [f"{json.dumps(case['input'])}\r\n\n" * 2 for case in CASES if case.get("kind") == "batch"],
    "paths": ["a.b[1].c", "a.a.b[1][0]", "b[\u0661][0]\n", "\xe9.[x.y]"],
    "types": ["Url[]", "(Text | html)[][]", "{a: int, b?: {c: Chunk[] | void}}"],
}

SEEDS["schemas"] += [random.Random(seed).randbytes(300).decode("latin-1") for seed in range(200)]
# A later line is read by the layout of the first. The requests come after a blank line.
SEEDS["lines"] += [
    (as_lines([shape(id, said) for id in "ab"]) + b"\n" + as_lines(map(request, "abc"))).decode()
    for shape in SHAPES.values()
    for said in (Said('{"label": "pos", "score": 7}'), Said(calls=[("t", '{"label": "neg", "score": "1"}')]))
]
SEEDS["results"] = SEEDS["lines"]
SEEDS["plain"] = [
    chr(seed) + spelled(value) for seed in range(128) for value in record(random.Random(seed)).usual[:2]
]
SEEDS["stream"] = [f"3{seed}" for seed in SEEDS["json"] if isinstance(seed, str)]
for target, seeds in SEEDS.items():
    folder = Path(__file__).parent / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed.encode("utf-8", "surrogatepass"))
