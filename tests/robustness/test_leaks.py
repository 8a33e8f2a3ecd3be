"""Reference counts and memory stay flat over a million mixed calls."""

import sys

import pytest

from support.helpers import run_script


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_mixed_calls():
    output = run_script("""
        import gc, json, logging, pathlib, resource, sys, fastcoerce as fc
        logging.disable()
        fc.cache_configure(max_bytes=60_000)
        texts = [json.dumps({"n": n, "rows": [{"k": "v" * 40, "x": 1.5}] * 6, "in": json.dumps([0] * 99)}) for n in range(40)]
        leaf, broken, deep = object(), texts[0][:-2] + "}", "[" * 1025 + "]"
        template = {"a": ["${s.rows}", "<${s.in[3]} ${s.rows[0]}>", leaf], "b": "${leaf}", "c": "${gone ?? []}"}
        params = fc.Params(template, {"c": "list"})
        schema = {"type": "object", "properties": {"n": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}}
        coercer = fc.Coercer(schema)
        good, bad = {"n": "1", "kept": [broken]}, {"n": broken}

        def refused(call, *arguments):
            try:
                call(*arguments)
            except ValueError:
                return
            raise AssertionError

        def calls(rounds):
            for step in range(rounds):
                text = texts[step // 5 % 40]
                context = {"s": text, "leaf": leaf}
                for source in (text, broken, deep, "prose", f'{{"k{step}": {step}}}'):
                    fc.try_parse_json(source)
                    fc.lookup("s.in[0]", {"s": source})
                fc.resolve(template, context, auto_parse=True)
                fc.resolve(f"${{name{step % 500}}} ${{", context, escape=str.upper)
                params.resolve_batch([leaf], context)
                fc.for_display([text, leaf])
                fc.extract_json(text)
                fc.diagnose_json(broken)
                coercer.coerce(good)
                coercer.explain(text)
                refused(coercer.coerce, bad if step % 2 else [leaf])
                refused(fc.batch_items, "${s}", {"s": broken})

        def state():
            fc.cache_clear()
            gc.collect()
            watched = [*texts, leaf, broken, deep, template, template["a"], template["b"], good, good["kept"], bad]
            resident = int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
            return list(map(sys.getrefcount, watched)), sys.getallocatedblocks(), resident

        calls(5_000)
        before = state()
        calls(50_000)
        after = state()
        print(after[0] == before[0], after[1] - before[1], after[2] - before[2])
    """)
    same_counts, blocks, resident = output.split()
    assert same_counts == "True"
    # One leak in any of the twenty calls would be 50,000 blocks, and 800 kB or more.
    assert int(blocks) < 1000
    assert int(resident) < 700_000


def test_short_parses_alone_let_go_of_old_keys_and_shapes():
    """They skip PyO3's entry, where it would drop the references that it had put off."""
    output = run_script("""
        import sys, fastcoerce as fc

        def blocks_after(steps):
            for step in steps:
                record = f'{{"k{step}": 1, "\\u4e2d{step}": [1.5]}}'
                fc.try_parse_json(f"[{record}, {record}, {record}]")
                fc.parse_json_or_original(f"[{record}, 1.5, oops]")
            return sys.getallocatedblocks()

        before = blocks_after(range(20_000))
        print(blocks_after(range(20_000, 60_000)) - before)
    """)
    assert int(output) < 1000
