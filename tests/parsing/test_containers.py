"""The dicts and lists that are filled in place are like any others, and any dict can be read."""

import gc
import json
import os
import sys
import types
import weakref

import pytest

from fastcoerce import Coercer, Params, for_display, parse_json_or_original, resolve
from support.helpers import READS_UNTIL_WARM, ROOT, assert_same, run_python

RECORD = {"id": 1, "flags": [], "none": None, "inner": {"tags": ["a", {"deep": [[1.5], {}]}], "n": 2}}
SHORT = json.dumps([RECORD, RECORD], separators=(",", ":"))
# Long enough for parents to be made before their children.
LONG = json.dumps([RECORD] * 500)
TEMPLATES = [RECORD | {"inner": "${inner}"}] * 2
PARAMS = Params({"all": TEMPLATES})

MAKERS = {
    "short": lambda: parse_json_or_original(SHORT),
    "long and new": lambda: parse_json_or_original(LONG + " "),
    "long and cached": lambda: parse_json_or_original(LONG),
    "resolve": lambda: resolve(TEMPLATES, fresh_context()).value,
    "Params": lambda: PARAMS.resolve(fresh_context())["all"],
    "Coercer": lambda: Coercer({"type": "array"}).coerce(SHORT),
    "for_display": lambda: for_display([RECORD | {"inner": json.dumps(RECORD["inner"])}] * 2),
}


class Witness:
    pass


def fresh_context():
    return json.loads(json.dumps(RECORD))


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers(child)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_container_can_grow_and_shrink(make):
    def churn(value):
        for container in list(containers(value)):
            if isinstance(container, list):
                container += range(30)
                del container[::3]
            else:
                container.update((f"k{n}", n) for n in range(30))
                container[0] = container.pop(next(iter(container)))
        return value

    for _ in range(READS_UNTIL_WARM):
        assert_same(churn(make()[-1]), churn(fresh_context()))


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_a_cycle_through_any_container_is_collected(make):
    for _ in range(READS_UNTIL_WARM):
        record, witness = make()[-1], Witness()
        # Only the innermost list is written to, so no dict learns of the cycle from Python.
        record["inner"]["tags"][1]["deep"][0] += [record, witness]
        alive = weakref.ref(witness)
        del record, witness
        gc.collect()
        assert alive() is None


@pytest.mark.parametrize("filler", [0, 40_000], ids=["short", "long"])
def test_duplicate_keys_replace_containers(filler):
    record = '{"a": [1], "b": {"c": [], "c": 2}, "a": null, "b": [{}]}'
    text = f'[{record}, {record}, {record}, "{"x" * filler}"]'
    for _ in range(READS_UNTIL_WARM):
        assert_same(parse_json_or_original(text), json.loads(text))


@pytest.mark.parametrize("width", [1, 5, 6, 10, 11, 85, 86, 128, 129])
def test_objects_of_a_known_shape_are_whole_dicts_that_own_their_keys(width):
    text = json.dumps([{f"key {n}": [n] if n == width // 2 else n for n in range(width)}] * 4)
    key = next(iter(parse_json_or_original(text)[-1]))
    references = sys.getrefcount(key)
    for ours, theirs in zip(parse_json_or_original(text + " "), json.loads(text), strict=True):
        assert (ours, sys.getsizeof(ours), gc.is_tracked(ours)) == (theirs, sys.getsizeof(theirs), True)
        assert ours.popitem() == theirs.popitem()
        assert ours | {"new": 1} == theirs | {"new": 1}
    del ours
    assert sys.getrefcount(key) == references


def with_deleted_entries(items):
    table = {"gone": 0} | items | {"also gone": 0}
    del table["gone"], table["also gone"]
    return table


def with_a_gap(items):
    first, *rest = items.items()
    table = dict([first, ("gone", 0), *rest])
    del table["gone"]
    return table


def with_shared_keys(items):
    kind = types.new_class("Record")
    records = [kind(), kind()]
    for record in records:
        for key, value in items.items():
            setattr(record, key, value)
    return vars(records[-1])


def with_general_keys(items):
    table = {0: 0} | items
    del table[0]
    return table


def with_subclass_keys(items):
    return {types.new_class("Name", (str,))(key): value for key, value in items.items()}


@pytest.mark.parametrize(
    "table", [with_deleted_entries, with_a_gap, with_shared_keys, with_general_keys, with_subclass_keys]
)
@pytest.mark.parametrize("width", [3, 200])
def test_dicts_with_every_kind_of_table(table, width):
    names = [f"k{n}" for n in range(width)]
    expected = {name: n for n, name in enumerate(names)}
    templates = table({name: f"${{{name}}}" for name in names})
    assert list(resolve(templates, table(expected)).value.items()) == list(expected.items())
    assert list(Params({"a": templates}).resolve(table(expected))["a"].items()) == list(expected.items())
    coercer = Coercer({"additionalProperties": {"type": "integer"}})
    assert list(coercer.coerce(table({k: str(n) for k, n in expected.items()})).items()) == list(
        expected.items()
    )


def test_keys_that_differ_in_a_final_nul_stay_apart():
    value = [{"a": 1, "a\0": 2, "a\0\0b": 3, "": 4, "\0": 5}] * 3
    assert_same(Coercer({"type": "array"}).coerce(json.dumps(value)), value)


def test_all_this_under_the_allocator_that_checks_each_block():
    arguments = ["-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", "not allocator"]
    assert " passed" in run_python(*arguments, cwd=ROOT, env=os.environ | {"PYTHONMALLOC": "debug"})


@pytest.mark.parametrize("wide", ["", "\u20ac", "\U0001f600"])
def test_values_that_repeat_are_not_taken_for_their_neighbours(wide):
    words = [letter * size + end for letter in "ab" for size in range(18) for end in ("", "c", "\0", "\xe9")]
    numbers = [-1, 0, 256, 257, 4095, 4096, 4095.0, True]
    value = [wide, *[[word, word, f"w{n}", *numbers] for n, word in enumerate(words * 5)]]
    assert_same(parse_json_or_original(json.dumps(value, ensure_ascii=False)), value)


@pytest.mark.parametrize("end", ["]", ""], ids=["whole", "cut off"])
def test_no_string_value_outlives_its_parse(end):
    text = json.dumps(["secret"] * 1000)
    first = parse_json_or_original(text)[0]
    parse_json_or_original(text[:-1] + " " + end)
    own = "".join(["sec", "ret"])
    assert sys.getrefcount(first) == sys.getrefcount(own)
