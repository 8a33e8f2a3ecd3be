"""The cache shows in its figures and in speed, and nowhere else."""

import contextlib
import gc
import json
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from fastcoerce import (
    Params,
    TemplateError,
    cache_clear,
    cache_configure,
    cache_info,
    lookup,
    parse_json_or_original,
    resolve,
)
from support.helpers import READS_UNTIL_WARM


def value(tag, records=30):
    return {"tag": tag, "items": [{"id": n, "labels": ["a", f"n{n}"], "none": {}} for n in range(records)]}


def document(tag, records=30):
    return json.dumps(value(tag, records)) + "\n"


def read(path, text):
    found, result = lookup(f"s.{path}", {"s": text})
    assert found
    return result


def test_the_default_budget():
    assert cache_info() == (0, 0, 0, 0, 128 * 1024 * 1024)


def test_a_path_read_admits_at_first_sight():
    text = document(1)
    read("tag", text)
    read("items[3].id", text)
    assert cache_info()[:3] == (1, 1, 1)
    assert cache_info().bytes > len(text)


def test_a_whole_parse_admits_at_second_sight():
    text = document(1)
    figures = []
    for _ in range(3):
        parse_json_or_original(text)
        figures.append(cache_info()[:3])
    assert figures == [(0, 1, 0), (0, 2, 1), (1, 2, 1)]


def test_one_off_strings_are_not_admitted():
    for tag in range(1000, 2000):
        parse_json_or_original(document(tag))
    assert cache_info().entries == 0


def test_an_equal_string_is_another_entry():
    first, second = document(1), document(1)
    read("tag", first)
    read("tag", second)
    assert cache_info()[:3] == (0, 2, 2)


@pytest.mark.parametrize(
    "text",
    ['{"tag": 1}', type("Output", (str,), {})(document(1)), document(1)[:-9] + "}"],
    ids=["tiny", "subclass", "broken"],
)
def test_what_is_never_held(text):
    references = sys.getrefcount(text)
    for _ in range(READS_UNTIL_WARM):
        parse_json_or_original(text)
        lookup("s.tag", {"s": text})
    assert cache_info().entries == 0
    assert sys.getrefcount(text) == references


@pytest.mark.parametrize(
    "items_of",
    [
        lambda text: parse_json_or_original(text)["items"],
        lambda text: read("items", text),
        lambda text: resolve("${s}", {"s": text}, auto_parse=True).value["items"],
    ],
    ids=["whole", "path", "auto_parse"],
)
def test_a_caller_may_change_any_result(items_of):
    text = document(1)
    for _ in range(READS_UNTIL_WARM + 2):
        items = items_of(text)
        assert items == value(1)["items"]
        items[0]["labels"].append("changed")
        items[1]["none"]["key"] = "changed"
        items[2].clear()
        items.pop()


def test_a_result_that_is_made_cyclic_can_be_collected():
    class Witness:
        alive = 0

        def __del__(self):
            Witness.alive -= 1

    text = document(1)
    for _ in range(READS_UNTIL_WARM):
        result = parse_json_or_original(text)
        result["items"][0]["labels"] += [result, Witness()]
        Witness.alive += 1
    del result
    gc.collect()
    assert Witness.alive == 0


def test_an_address_that_is_reused_gives_the_new_answer():
    # The texts differ only in the middle, where no fingerprint looks.
    addresses = set()
    for tag in range(1000, 6000):
        text = json.dumps({"head": "x" * 200, "tag": tag, "tail": "y" * 200})
        addresses.add(id(text))
        for _ in range(tag % READS_UNTIL_WARM):
            assert parse_json_or_original(text)["tag"] == tag
        assert read("tag", text) == tag
    assert len(addresses) < 5000


def test_strings_that_nobody_else_holds_are_let_go():
    for tag in range(500):
        read("tag", document(tag))
    assert cache_info().entries < 20


def test_the_budget_evicts():
    cache_configure(max_bytes=100_000)
    texts = [document(tag) for tag in range(100)]
    for _ in range(READS_UNTIL_WARM):
        for tag, text in enumerate(texts):
            for _ in range(tag % READS_UNTIL_WARM + 1):
                assert read("items[29].id", text) == 29
                assert parse_json_or_original(text) == value(tag)
                assert cache_info().bytes <= 100_000
    assert 0 < cache_info().entries < 100


def test_the_figure_for_bytes_covers_the_python_objects_that_are_held():
    tracemalloc.start()
    try:
        text = document(1, records=5000)
        for _ in range(READS_UNTIL_WARM):
            parse_json_or_original(text)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < cache_info().bytes < 3 * held


def test_a_value_too_large_for_the_budget_is_parsed_each_time():
    text = document(1, records=300)
    cache_configure(max_bytes=2 * len(text))
    for _ in range(READS_UNTIL_WARM):
        assert parse_json_or_original(text) == value(1, records=300)
        assert read("items[299].id", text) == 299
    assert cache_info().bytes <= 2 * len(text)


def test_a_budget_of_zero_switches_it_off():
    text = document(1)
    read("tag", text)
    cache_configure(max_bytes=0)
    for _ in range(READS_UNTIL_WARM):
        assert read("items", text) == value(1)["items"]
    assert (cache_info().hits, cache_info().entries, cache_info().bytes) == (0, 0, 0)


@pytest.mark.parametrize(("max_bytes", "error"), [(-1, ValueError), (1.5, TypeError), (None, TypeError)])
def test_a_bad_budget_is_refused(max_bytes, error):
    with pytest.raises(error):
        cache_configure(max_bytes=max_bytes)


def test_clearing_lets_go_of_every_source():
    text, template = document(1), "".join(["${s.", "items}"])
    references = sys.getrefcount(text), sys.getrefcount(template)
    for _ in range(READS_UNTIL_WARM):
        resolve(template, {"s": text})
    assert sys.getrefcount(text) > references[0]
    cache_clear()
    assert (sys.getrefcount(text), sys.getrefcount(template)) == references


@pytest.mark.parametrize("max_bytes", [0, 2**27])
def test_documents_that_take_turns_with_one_tape_keep_their_answers(max_bytes):
    cache_configure(max_bytes=max_bytes)
    sizes = [30, 3, 200, 60_000, 30]
    texts = [document(tag, records) for tag, records in enumerate(sizes)]
    for tag in [0, 1, 0, 2, 2, 3, 4, 3, 1, 4, 0, 2]:
        assert lookup("s.tag", {"s": texts[2][:-9]}) == (False, None)
        assert (read("tag", texts[tag]), read(f"items[{sizes[tag] - 1}].id", texts[tag])) == (
            tag,
            sizes[tag] - 1,
        )


def test_a_batch_keeps_its_tape_while_other_documents_are_read():
    context = {"s": document("outer")}
    items = [document(n, 40 + n) for n in range(5)]
    results = Params({"a": "${s.items[29].id}", "b": "${item.tag}"}).iter_batch(items, context)
    assert list(results) == [{"a": 29, "b": n} for n in range(5)]


def test_json_inside_json_is_cached_too():
    text = json.dumps({"payload": document(7)})
    for _ in range(3):
        assert read("payload.tag", text) == 7
    assert cache_info()[:3] == (4, 2, 2)


def test_wide_containers_agree_with_a_whole_parse():
    members = [f'"k{n % 150}": {n}' for n in range(200)] + ['"\\u006b7": "escaped"', '"k\xe9": 1']
    text = f'{{"object": {{{",".join(members)}}}, "array": {json.dumps([[n] for n in range(99)])}}}'
    expected = json.loads(text)
    for _ in range(2):
        assert {key: read(f"object.{key}", text) for key in expected["object"]} == expected["object"]
        assert [read(f"array[{n}]", text) for n in range(99)] == expected["array"]
        assert lookup("s.object.k150", {"s": text}) == lookup("s.array[99]", {"s": text}) == (False, None)


def test_a_finalizer_may_call_back_in():
    text, answers = document(1, records=200), []

    class Garbage:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            answers.append(parse_json_or_original(text)["tag"] + read("items[199].id", text))
            if len(answers) % 9 == 0:
                cache_clear()

    thresholds = gc.get_threshold()
    gc.set_threshold(1)
    try:
        for _ in range(100):
            Garbage()
            assert resolve({"all": ["${s}", "${s.items}"]}, {"s": text}, auto_parse=True).value == {
                "all": [value(1, 200), value(1, 200)["items"]]
            }
    finally:
        gc.set_threshold(*thresholds)
    gc.collect()
    assert answers == [200] * 100


def test_eight_threads_race_on_one_cache():
    texts = [document(tag) for tag in range(12)]
    values = [value(tag) for tag in range(12)]

    def work(thread):
        for step in range(1500):
            tag = (thread + step // 7) % 12
            assert parse_json_or_original(texts[tag]) == values[tag]
            items = resolve("${s.items}", {"s": texts[tag]}).value
            assert items.pop()["id"] == read("items[29].id", texts[tag]) == 29
            if step % 200 == thread:
                cache_configure(max_bytes=30_000 * thread) if thread else cache_clear()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
    finally:
        sys.setswitchinterval(interval)
    assert cache_info().bytes <= cache_info().max_bytes


@pytest.mark.parametrize("template", ["${s.tag ?? 0}", ["${s}"]], ids=["path", "whole"])
@pytest.mark.parametrize(
    "text", ["[" * 2000, "[" * 2000 + "]", " " * 300 + "[" * 2000], ids=["cut off", "broken", "padded"]
)
def test_a_batch_scans_a_string_that_fails_once(template, text, caplog):
    """Each scan of these warns of their depth."""
    results = Params({"p": template}, auto_parse=True).iter_batch("${rows}", {"s": text, "rows": [0] * 50})
    for _ in range(50):
        with contextlib.suppress(TemplateError):
            next(results)
    assert len(caplog.records) == 1


def test_a_batch_scans_once_what_the_cache_cannot_hold():
    cache_configure(max_bytes=0)
    text = json.dumps({"inner": document(7, records=100)})
    params = Params({"id": "${s.inner.items[${item}].id}", "inner": "${s.inner}"})
    results = params.resolve_batch(list(range(100)), {"s": text})
    assert [result["id"] for result in results] == list(range(100))
    # The inner text would be a new string for each item if its document were forgotten.
    assert len({id(result["inner"]) for result in results}) == 1
    assert cache_info().bytes == 0
