"""Callers' code that raises, calls back in or changes things mid-call; small stacks, forks and signals."""

import collections.abc
import gc
import json
import logging
import os
import sys
import sysconfig
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastcoerce as fc
from support.helpers import run_script

DOCUMENT = json.dumps({"items": [{"id": n} for n in range(100)]})

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals or resource limits")


class PlannedError(Exception):
    pass


def fail():
    raise PlannedError


def call_back_in():
    fc.cache_clear()
    assert fc.Params({"id": "${s.items[99].id}"}).resolve({"s": DOCUMENT}) == {"id": 99}
    assert fc.coerce_args(DOCUMENT, {"type": "object"}) == fc.parse_json_or_original(DOCUMENT)
    gc.collect()


def hooked(action):
    """A mapping, and a value, that run `action` whenever they are looked at."""

    class Store(collections.abc.Mapping):
        def __getitem__(self, key):
            action()
            return 1

        def __iter__(self):
            return iter("k")

        def __len__(self):
            return 1

    class Value:
        def __eq__(self, other):
            action()
            return False

        def __str__(self):
            action()
            return "1"

    return Store(), Value()


CALLS = {
    "mapping": lambda store, value, outer: fc.resolve(outer, {"a": store, "s": DOCUMENT}).value,
    "params": lambda store, value, outer: fc.Params({"p": outer}).resolve({"a": store, "s": DOCUMENT})["p"],
    "batch": lambda store, value, outer: fc.Params({"p": outer}).resolve_batch(
        [store], {"s": DOCUMENT}, alias="a"
    )[0]["p"],
    "text": lambda store, value, outer: fc.resolve(outer, {"a": {"k": value}, "s": '{"items": []}'}).value,
}


def templates():
    return [{"x": "<${a.k}>", "y": "${s.items[${a.k}].id ?? 1}", "z": "${s.items[1].id ?? 1}"}, "<${a.k}>"]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_callers_exception_comes_through(call):
    with pytest.raises(PlannedError):
        call(*hooked(fail), templates())


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_caller_may_call_back_in(call):
    assert call(*hooked(call_back_in), templates()) == [{"x": "<1>", "y": 1, "z": 1}, "<1>"]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_caller_may_change_the_container_that_is_being_resolved(call):
    outer = templates()
    inner = outer[0]

    def vandalise():
        inner.clear()
        inner.update(dict.fromkeys(range(100)))
        outer.clear()

    assert call(*hooked(vandalise), outer) == [{"x": "<1>", "y": 1, "z": 1}, "<1>"]


@pytest.mark.parametrize("change", [list.clear, lambda items: items.extend(items)], ids=["shrinks", "grows"])
def test_arguments_that_change_while_they_are_read(change):
    class Meddler(dict):
        def items(self):
            change(arguments)
            call_back_in()
            return [("n", "1" * 3)]

    schema = {"items": {"type": ["object", "integer"], "properties": {"n": {"type": "integer"}}}}
    arguments = [str(10**6), Meddler(), "2"]
    assert fc.coerce_args(arguments, schema)[:2] == [10**6, {"n": 111}]
    arguments = [str(10**6), Meddler(k=1), "2"]
    assert fc.coerce_declared(arguments, "str").startswith('["1000000", {"n": "111"}')


def test_a_key_whose_hash_keeps_changing_does_not_make_a_walk_endless():
    class Restless:
        calls = 0

        def __hash__(self):
            Restless.calls += 1
            return Restless.calls

    assert "${a}" in fc.resolve({Restless(): "${b}"}, {"b": "${a}", "a": 1}).value.values()


def test_a_mapping_that_resolves_itself_without_end():
    output = run_script("""
        import collections, fastcoerce
        class Endless(collections.UserDict):
            def __contains__(self, key):
                return fastcoerce.resolve({"k": ["<${a}>"]}, self)
        try:
            fastcoerce.resolve("${a}", Endless())
        except RecursionError:
            print("refused")
    """)
    assert output == "refused\n"


@pytest.mark.parametrize("action", [fail, call_back_in])
def test_a_log_handler_that_raises_or_calls_back_in(action):
    class Handler(logging.Handler):
        def emit(self, record):
            action()

    logger, handler = logging.getLogger("fastcoerce"), Handler()
    logger.addHandler(handler)
    try:
        for call, expected in [
            (lambda: fc.try_parse_json("[" * 2000 + "]")[0], False),
            (lambda: fc.resolve("${s.items[${s}] ?? s.items[5].id}", {"s": DOCUMENT}).value, 5),
        ]:
            if action is fail:
                with pytest.raises(PlannedError):
                    call()
            else:
                assert call() == expected
    finally:
        logger.removeHandler(handler)


@pytest.mark.parametrize("hold", [lambda it: fc.Params({"a": [it], "b": it}), lambda it: fc.resolve(it, {})])
def test_cycles_through_our_objects_are_collected(hold):
    class Owner:
        pass

    owner = Owner()
    owner.ours = hold(owner)
    witness = weakref.ref(owner)
    del owner
    gc.collect()
    assert witness() is None


def test_threads_share_compiled_objects_while_their_inputs_change():
    params = fc.Params({"id": "${s.items[${i}].id}", "all": "<${shared}>"})
    coercer = fc.Coercer(
        {"additionalProperties": {"anyOf": [{"type": "integer"}, {"items": {"type": "integer"}}]}}
    )
    shared = {}

    def work(thread):
        for step in range(2000):
            shared[f"k{step % 50}"] = [str(step)]
            shared.pop(f"k{(step + thread) % 50}", None)
            assert params.resolve({"s": DOCUMENT, "i": step % 100, "shared": shared})["id"] == step % 100
            assert all(type(item) is int for [item] in coercer.coerce(dict(shared)).values())
            assert coercer.explain(shared).ok

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this build has a GIL")
@pytest.mark.skipif(sys.platform == "win32", reason="PyO3 does not link what it takes")
def test_threads_need_not_count_references_to_functions_and_classes():
    def counts():
        return sys.getrefcount(fc.resolve), sys.getrefcount(fc.Resolution)

    before, held = counts(), [fc.resolve, fc.Resolution] * 3
    assert counts() == before, held


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this build has a GIL")
def test_importing_leaves_the_gil_off():
    assert (
        run_script("import sys, fastcoerce; fastcoerce.cache_info(); print(sys._is_gil_enabled())")
        == "False\n"
    )


def test_every_depth_limit_on_a_small_stack():
    output = run_script("""
        import logging, threading, fastcoerce as fc
        logging.disable()
        fc.cache_info(), fc.Coercer({"type": "null"}).explain(1), fc.TemplateError

        def nest(depth, value, key=None):
            for _ in range(depth):
                value = {key: value} if key else [value]
            return value

        def work():
            for depth in (1024, 1025, 100_000):
                text, fits = "[" * depth + '"1"' + "]" * depth, depth == 1024
                for _ in range(5):
                    assert fc.try_parse_json(text)[0] == fits == fc.lookup("s[0][0]", {"s": text})[0]
                assert fc.extract_json(text)[0] == fits == (fc.diagnose_json(text) is None)
                tree = {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#"}}]}
                assert fc.Coercer(tree).explain(text).ok == fits
                assert not fc.Coercer(tree).explain(text.replace("1", "x")).ok
                if depth > 1025:
                    continue
                for call in [
                    lambda: fc.resolve(nest(depth, "${a}"), {"a": 1}),
                    lambda: fc.resolve("<${a}>", {"a": nest(depth, 1)}),
                    lambda: fc.Params(nest(depth, "${a}", "k"), {"k": "str"}).resolve({"a": 1}),
                    lambda: fc.for_display(nest(depth, 1)),
                    lambda: fc.has_templates(nest(depth, 1)),
                    lambda: fc.Coercer(tree).coerce(nest(depth, "1")),
                    lambda: fc.Coercer({"type": "string"}, lenient=["stringify"]).coerce(nest(depth, 1)),
                    lambda: fc.Coercer(nest(depth - 1, {"type": "integer"}, "items")).coerce(nest(depth - 1, "1")),
                ]:
                    try:
                        call()
                        assert fits
                    except ValueError as error:
                        assert not fits and "too deep" in str(error), error
            chain = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}, {"type": "null"}]} for n in range(126)}
            chain["126"] = {"type": ["array", "integer"], "items": {"$ref": "#"}}
            coercer = fc.Coercer({"$ref": "#/$defs/0", "$defs": chain})
            assert coercer.explain(nest(20, "1")).ok and not coercer.explain(nest(20, "x")).ok
            assert coercer.explain(nest(1024, 1)).ok
            links = {str(n): {"items": {"$ref": f"#/$defs/{n + 1}"}} for n in range(5000)} | {"5000": {}}
            assert fc.Coercer({"$ref": "#/$defs/0", "$defs": links}).coerce([[1]]) == [[1]]
            fc.cache_clear()
            print("done")

        threading.stack_size(128 * 1024)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    """)
    assert output == "done\n"


@posix_only
def test_fork_while_other_threads_parse():
    output = run_script("""
        import json, os, signal, threading, warnings, fastcoerce as fc
        warnings.simplefilter("ignore", DeprecationWarning)
        texts = [json.dumps([{"n": n}] * 500) for n in range(20)]
        schema = {"type": "array", "items": {"anyOf": [{"type": "object"}, {"type": "null"}]}}

        def use(n):
            assert fc.parse_json_or_original(texts[n])[-1] == fc.resolve("${s[499]}", {"s": texts[n]}).value == {"n": n}
            assert len(fc.coerce_args(texts[n], schema)) == 500
            if n == 0:
                fc.cache_clear()

        def churn():
            while not stop.is_set():
                for n in range(20):
                    use(n)

        stop = threading.Event()
        threads = [threading.Thread(target=churn) for _ in range(3)]
        for thread in threads:
            thread.start()
        statuses = set()
        for n in range(60):
            if not (child := os.fork()):
                signal.alarm(60)
                use(n % 20)
                os._exit(7)
            statuses.add(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        stop.set()
        print(statuses)
    """)
    assert output == "{7}\n"


@posix_only
def test_fork_while_a_job_compiles_the_rules_that_it_needs():
    output = run_script("""
        import json, os, signal, threading, time, warnings, fastcoerce as fc
        from fastcoerce.bulk import coerce_column
        warnings.simplefilter("ignore", DeprecationWarning)
        names = [f"field_{n}" for n in range(200)]
        row = json.dumps({name.upper(): "WORD" for name in names})
        statuses = set()
        for n in range(12):
            fields = {name: {"oneOf": [{"enum": ["word"], "pattern": f"w|{n}"}, {"type": "null"}]} for name in names}
            coercer = fc.Coercer({"type": "object", "properties": fields}, lenient=fc.RECOMMENDED)
            job = threading.Thread(target=coerce_column, args=([row] * 20, coercer))
            job.start(), time.sleep(n / 2000)
            if not (child := os.fork()):
                signal.alarm(30)
                os._exit(7 if coercer.coerce(row) == dict.fromkeys(names, "word") else 1)
            statuses.add(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            job.join()
        print(statuses)
    """)
    assert output == "{7}\n"


@posix_only
@pytest.mark.parametrize(
    "work",
    [
        "fc.Params({'n': '${gone ?? ' + 'gone ?? ' * 10**4 + 'item}'}).resolve_batch('${rows}', {'rows': [0] * 10**7})",
        "fc.has_templates(doubling)",
    ],
    ids=["batch", "walk"],
)
def test_ctrl_c_from_another_thread_stops_work_that_would_take_minutes(work):
    output = run_script(
        f"""
        import os, signal, threading, fastcoerce as fc
        signal.signal(signal.SIGINT, signal.default_int_handler)
        doubling = []
        for _ in range(60):
            doubling = [doubling, doubling]
        try:
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            {work}
        except KeyboardInterrupt:
            print("stopped")
    """,
        timeout=60,
    )
    assert output == "stopped\n"


def test_exit_with_a_full_cache_a_busy_daemon_and_a_late_finalizer():
    output = run_script("""
        import json, threading, fastcoerce as fc
        fc.cache_configure(max_bytes=2_000_000)
        texts = [json.dumps([{"n": n}] * 500) for n in range(300)]
        for text in texts:
            for _ in range(4):
                fc.parse_json_or_original(text)

        def churn(params=fc.Params({"n": "${s[0].n}"}), context={"s": texts[0]}):
            while True:
                params.resolve_batch([0] * 500_000, context)

        class Late:
            def __del__(self, lookup=fc.lookup, text=texts[5]):
                assert lookup("s[0].n", {"s": text}) == (True, 5)

        late = Late()
        threading.Thread(target=churn, daemon=True).start()
        print(fc.cache_info().bytes > 1_500_000)
    """)
    assert output == "True\n"


def test_a_failed_python_allocation_is_a_memory_error():
    pytest.importorskip("_testcapi")
    output = run_script("""
        import _testcapi, json, sys, fastcoerce as fc
        value = {"rows": [{"id": 10**6 + n, "name": f"n{n}\\n", "tags": [1.5, "\\u4e2d", 10**30]} for n in range(6)]}
        text = json.dumps(value)
        spaced = text[:-1] + " " * 40_000 + "}"
        params = fc.Params({"a": ["${s.rows}", "<${s.rows[1]}>"], "b": "${s}"}, {"a": "str", "b": "dict"})
        coercer = fc.Coercer({"type": "object"})
        calls = [
            lambda: fc.try_parse_json(text),
            lambda: fc.try_parse_json('[{"a": [1.5, "text"]}, {"a": {"b": 1000}}]'),
            lambda: fc.try_parse_json(spaced),
            lambda: fc.lookup("s.rows[2].tags", {"s": text}),
            lambda: fc.resolve({"a": ["${s}", "<${s.rows[1]}> ${gone}"]}, {"s": text}, auto_parse=True).value,
            lambda: params.resolve_batch([1, 2], {"s": text}),
            lambda: fc.for_display([text]),
            lambda: fc.extract_json("Here: " + text),
            lambda: coercer.explain(text),
            # CPython 3.12.1 and 3.13.0 crash by themselves in the plain Python that words a refusal.
            lambda: coercer.explain(text if (3, 12) <= sys.version_info < (3, 14) else text[:-1]),
            lambda: fc.diagnose_json(text[:-1]),
            lambda: fc.scan("a ${b} ${"),
        ]
        for call in calls:
            expected, failures = call(), 0
            for warmth in range(4):
                for nth in range(250):
                    fc.cache_clear()
                    for _ in range(warmth):
                        call()
                    result = expected
                    try:
                        _testcapi.set_nomemory(nth, nth + 1)
                        result = call()
                    except MemoryError:
                        failures += 1
                    finally:
                        _testcapi.remove_mem_hooks()
                    assert result == expected == call()
            print(failures > 0)
    """)
    assert output.split() == ["True"] * 12


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_running_out_of_address_space_while_parsing():
    output = run_script("""
        import pathlib, resource, fastcoerce as fc
        texts = ["[" + part * 3_000_000 + "0]" for part in ("[],", "1,")]
        used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 10_000_000, resource.getrlimit(resource.RLIMIT_AS)[1]))
        for text in texts:
            for call in (fc.try_parse_json, lambda text: fc.lookup("s[0]", {"s": text})):
                try:
                    print(call(text)[0])
                except MemoryError:
                    print("MemoryError")
        print(fc.parse_json_or_original("[1]"))
    """)
    # A free-threaded build reserves its heap ahead, so there a call may yet succeed.
    assert {"MemoryError", "[1]"} <= set(output.split()) <= {"MemoryError", "True", "[1]"}


def test_deep_constants_and_their_errors_on_a_small_stack():
    output = run_script("""
        import threading, fastcoerce as fc
        fc.Coercer({"type": "null"}).explain(1), fc.CoercionError

        def nest(depth, value):
            for _ in range(depth):
                value = [value]
            return value

        def work():
            deep, other = nest(1000, 1), nest(1000, 2)
            for schema in [{"enum": [deep, 2]}, {"const": deep}, {"not": {"not": {"const": deep}}}, {"pattern": "a", "const": deep},
                           {"anyOf": [{"const": deep}, {"const": [deep]}]}, {"unevaluatedItems": {"const": deep[0]}, "type": "array"}]:
                coercer = fc.Coercer(schema)
                print(coercer.explain(deep).ok, coercer.explain(other).ok or coercer.explain("x").ok)
            print(fc.Coercer({"uniqueItems": True}).explain([deep, other]).ok, fc.Coercer({"type": "array"}).explain("[" * 1000 + "1e400" + "]" * 1000).ok)
            fc.cache_clear()

        threading.stack_size(128 * 1024)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    """)
    assert output == "True False\n" * 7


@pytest.mark.parametrize(
    "call",
    [
        "fc.lookup('k', Slow())",
        "fc.resolve('<${a}>', {'a': Slow()})",
        "fc.resolve('${a}', {'a': 1}, escape=wait)",
        "fc.coerce_args(Slow(), {})",
        "fc.Params({'p': '${a.b}'}).resolve({'a': Slow()})",
        "fc.Params({'p': '<${a}>'}).resolve({'a': Shown()})",
        "fc.try_parse_json('[' * 2000)",
        "fc.Params(keyed)",
        "fc.Coercer({}, lenient=iter(wait, None))",
    ],
)
def test_exit_while_a_daemon_thread_is_in_a_call_back_to_python(call):
    source = f"""
        import collections.abc, logging, threading, time, fastcoerce as fc
        inside, is_armed = threading.Event(), False

        def wait(*_):
            while is_armed:
                inside.set()
                time.sleep(0.001)
            return 0

        class Slow(collections.abc.Mapping):
            __getitem__ = __iter__ = __len__ = __eq__ = __str__ = wait

        class Shown:
            __str__ = wait

        class Key:
            __hash__ = __eq__ = wait

        class Late:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        logging.getLogger("fastcoerce").addFilter(wait)
        late, keyed = Late(), {{Key(): "${{a}}", Key(): 1}}
        is_armed = True
        threading.Thread(target=lambda: {call}, daemon=True).start()
        print(inside.wait(30))
    """
    assert run_script(source) == "True\n"


def test_a_subinterpreter_gets_an_import_error():
    pytest.importorskip("_testcapi")
    inner = "try: import fastcoerce\nexcept ImportError as error: print('subinterpreter' in str(error), flush=True)"
    script = f"import _testcapi; _testcapi.run_in_subinterp({inner!r}); import fastcoerce; print(fastcoerce.try_parse_json('1'))"
    assert run_script(script, timeout=60) == "True\n(True, 1)\n"
