"""Small input takes little memory, and too little memory is a `MemoryError`."""

import sys

import pytest

from support.helpers import run_script

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PREAMBLE = """
    import json, pathlib, resource, fastcoerce as fc

    def megabytes(field):
        return int(pathlib.Path("/proc/self/statm").read_text().split()[field]) * resource.getpagesize() >> 20

    def allow(more):
        resource.setrlimit(resource.RLIMIT_AS, (megabytes(0) + more << 20, resource.getrlimit(resource.RLIMIT_AS)[1]))
"""


def run(source):
    return run_script(PREAMBLE + source).split()


def test_many_faults_and_changes_under_a_long_key():
    assert (
        run("""
    coercer, key = fc.Coercer({"additionalProperties": {"items": {"type": "integer"}}}), "k" * 100_000
    allow(300)
    for found in coercer.explain({key: [None] * 20_000}).errors, coercer.explain({key: ["1"] * 20_000}).changes:
        print(len(found), found[0].pointer == f"/{key}/0", found[-1].pointer == f"...{'k' * 194}/19999")
    """)
        == ["20000", "True", "True"] * 2
    )


def test_many_faults_at_the_bottom_of_a_deep_union():
    assert run("""
    coercer = fc.Coercer({"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]})
    text = "[" * 1000 + "null," * 20_000 + "1" + "]" * 1000
    allow(400)
    print(len(coercer.explain(fc.parse_json_or_original(text)).errors))
    """) == ["20000"]


def test_the_search_for_faults_stops_and_says_so():
    assert run("""
    try:
        fc.coerce_args([None] * 300_000, {"items": {"type": "integer"}})
    except fc.CoercionError as error:
        print(len(error.errors), error.message.endswith("and 99980 more at least"))
    """) == ["100000", "True"]


def test_running_out_of_memory_in_the_coercer_gives_it_all_back():
    assert (
        run("""
    coercer, text = fc.Coercer({"type": "array", "items": {"type": "integer"}}), "[" + '"1",' * 5_000_000 + "1]"
    before = megabytes(1)
    for more in (20, 150, 450):
        allow(more)
        try:
            coercer.explain(text)
        except MemoryError:
            print(megabytes(1) - before < 100, coercer.coerce('["1"]'))
    """)
        == ["True", "[1]"] * 3
    )


def test_patterns_count_against_the_schema_cache():
    assert run(r"""
    for n in range(60):
        fc.coerce_args(1, {"title": f"tool{n}", "pattern": r"\p{L}[\p{L}\p{N} _-]{0,99}"})
    print(megabytes(1) < 150)
    """) == ["True"]


def test_a_schema_with_a_thousand_patterns():
    assert run(r"""
    allow(1000)
    coercer = fc.Coercer({"properties": {f"p{n}": {"pattern": r"^[\p{L} _-]{0,99}%d$" % n} for n in range(1000)}})
    print(coercer.explain({"p7": "Ann7"}).ok, coercer.explain({"p7": "Ann8"}).ok)
    """) == ["True", "False"]


def test_rejects_and_failing_items_do_not_each_hold_the_context():
    assert run("""
    import io
    from fastcoerce.bulk import render_lines
    context = {"wide": {f"k{n}": n for n in range(20_000)}, "text": json.dumps([{"id": n} for n in range(100_000)])}
    allow(200)
    print(render_lines(io.BytesIO(b"1\\n" * 600), io.BytesIO(), {"p": "${wide.kk}"}, context=context, rejects=io.BytesIO(), jobs=1).rejected)
    results, errors = fc.Params({"p": "${text[${item}].id}"}).iter_batch([10**6] * 2000, context), []
    for _ in range(2000):
        try:
            next(results)
        except fc.TemplateError as error:
            errors.append(error)
    print(len(errors))
    """) == ["600", "2000"]


def test_a_batch_whose_every_item_fails_reads_its_context_once():
    """Read again for each item, this is 200 GB of text, which no test outlasts."""
    assert run("""
    import contextlib, io, fastcoerce.bulk
    context, failures = {"out": json.dumps([{"id": n} for n in range(300_000)])[:-9]}, []
    params = fc.Params({"id": "${out[0].id ?? 0}"})
    results = params.iter_batch(range(50_000), context)
    for _ in range(50_000):
        try:
            next(results)
        except fc.TemplateError as error:
            failures.append(error.problem.kind)
    summary = fc.bulk.render_lines(io.BytesIO(b"1\\n" * 50_000), io.BytesIO(), params, context=context, rejects=io.BytesIO())
    print(failures.count("truncated"), summary.rejected)
    """) == ["50000", "50000"]
