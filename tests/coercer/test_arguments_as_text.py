"""Arguments that come as JSON text take a path of their own, which must give what parsing them first gives."""

import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastcoerce import Coercer, CoercionError, SchemaError
from fastcoerce._core import LENIENT_NAMES
from support.corpora import DATA, absent
from support.helpers import assert_same, flatten, nested
from support.schema_strategies import SCHEMAS, VALUES, stringified
from support.schemas import array_of, record

INTEGER, STRING = {"type": "integer"}, {"type": "string"}
REFUSED = object()


def outcome(coercer, arguments):
    try:
        return flatten(coercer.coerce(arguments))
    except CoercionError:
        return REFUSED


def assert_text_agrees(schema, value, lenient=(), **spelling):
    """`value` goes inside an object, which is what the arguments of a call are."""
    coercer, arguments = Coercer(record(v=schema) | {"required": ["v"]}, lenient=lenient), {"v": value}
    assert outcome(coercer, json.dumps(arguments, **spelling)) == outcome(coercer, arguments)


@pytest.mark.parametrize(
    ("schema", "text", "expected"),
    [
        (record(n=INTEGER), '{"n": "x", "n": 1}', REFUSED),
        (record(n=INTEGER), '{"n": 1, "n": 1.0}', {"n": 1}),
        (record(n=INTEGER), '{"n": 1, "other": [{"k": 1, "k": 2}]}', REFUSED),
        (record(n=INTEGER), '{"n": 1, "n": "x"}', REFUSED),
        (record(n=INTEGER), '{"\\u006e": "3"}', {"n": 3}),
        (record(n=INTEGER), '{"n": 2.0}', {"n": 2}),
        (record(n=INTEGER), '{"n": 2.5}', REFUSED),
        (record(n=INTEGER), '{"n": 123456789012345678901234567890}', {"n": 123456789012345678901234567890}),
        (record(n=INTEGER), '{"n": 1} and more', REFUSED),
        (record(n=INTEGER), '{"other": NaN}', REFUSED),
        (record(n=INTEGER), '{"other": [1e400]}', REFUSED),
        (record(n={"type": "number"}), '{"n": 9007199254740993.0}', {"n": 9007199254740993}),
        (record(n={"type": "number"}), '{"n": 1e-400}', REFUSED),
        (record(n={"type": "integer", "minimum": 1}), '{"n": 0}', REFUSED),
        (record(a=INTEGER, b=INTEGER) | {"required": ["a", "b"]}, '{"a": 1, "a": 2}', REFUSED),
        (record(a=INTEGER) | {"required": ["b"]}, '{"a": 1}', REFUSED),
        (record(a=INTEGER) | {"additionalProperties": False}, '{"a": 1, "b": 2}', REFUSED),
        (record(s={"enum": ["on", "off"]}), '{"s": "o\\u006e"}', {"s": "on"}),
        (record(s={"enum": ["on", "o\\n"]}), '{"s": "o\\n"}', REFUSED),
        (record(s={"type": "string", "maxLength": 1}), '{"s": "\\ud83d\\ude00"}', {"s": "\U0001f600"}),
        (record(n={"oneOf": [INTEGER, {"type": "number"}]}), '{"n": 1}', REFUSED),
        (record(a=array_of(INTEGER) | {"minItems": 2}), '{"a": [1]}', REFUSED),
        (record(a=array_of(INTEGER) | {"maxItems": 1}), '{"a": [1, 2]}', REFUSED),
        (record(a=array_of(INTEGER) | {"uniqueItems": True}), '{"a": [1, 1]}', REFUSED),
        (record(a=array_of(INTEGER) | {"prefixItems": [STRING]}), '{"a": ["1", "2"]}', {"a": ["1", 2]}),
        (record(), json.dumps({"deep": nested(40)}), {"deep": nested(40)}),
    ],
)
def test_what_a_quick_look_could_get_wrong(schema, text, expected):
    assert outcome(Coercer(schema), text) == (REFUSED if expected is REFUSED else flatten(expected))


@pytest.mark.parametrize("count", [63, 64, 65])
def test_each_of_many_required_keys_counts(count):
    whole = {f"k{n}": n for n in range(count)}
    coercer = Coercer(record(**dict.fromkeys(whole, INTEGER)) | {"required": list(whole)})
    assert_same(coercer.coerce(json.dumps(whole)), whole)
    for key in whole:
        rest = {name: value for name, value in whole.items() if name != key}
        assert outcome(coercer, json.dumps(rest)) is outcome(coercer, rest) is REFUSED


def test_json_schema_test_suite():
    files = sorted((DATA / "JSON-Schema-Test-Suite" / "draft2020-12").glob("*.json"))
    if not files:
        pytest.skip(absent("JSON-Schema-Test-Suite"))
    compared = 0
    for group in (group for path in files for group in json.loads(path.read_text("utf-8"))):
        if isinstance(schema := group["schema"], dict):
            schema = {"$id": "https://example.com/inner"} | schema
        for test in group["tests"]:
            try:
                assert_text_agrees(schema, test["data"])
            except SchemaError:
                break
            compared += 1
    assert compared > 1000


@given(
    SCHEMAS, st.lists(VALUES, min_size=5, max_size=10), st.sets(st.sampled_from(LENIENT_NAMES)), st.booleans()
)
def test_any_schema_and_value(schema, values, lenient, ensure_ascii):
    for value in values:
        assert_text_agrees(schema, value, lenient - {"unwrap"}, ensure_ascii=ensure_ascii)


@given(stringified())
def test_values_that_fit_or_nearly(case):
    schema, value, sent = case
    for arguments in (value, sent):
        assert_same(Coercer(record(v=schema)).coerce(json.dumps({"v": arguments})), {"v": value})


def test_the_faults_of_text_are_listed_when_they_are_asked_for_and_after_pickling():
    coercer = Coercer({"type": "object", "properties": {"n": {"type": "integer", "maximum": 9}}})
    with pytest.raises(CoercionError) as caught:
        coercer.coerce('{"n": 10}')
    report = coercer.explain('{"n": 10}')
    for error in (pickle.loads(pickle.dumps(caught.value)), caught.value):
        assert (error.errors, error.remaining) == (report.errors, report.remaining)
        assert error.note == "/n: expected at most 9, got 10"
