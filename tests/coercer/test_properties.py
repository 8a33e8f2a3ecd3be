"""What holds for every schema: checked on a public suite, and against the `jsonschema` package."""

import copy
import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastcoerce import Coercer, SchemaError
from fastcoerce._core import LENIENT_NAMES
from support.corpora import DATA, absent
from support.helpers import assert_same, flatten, nested
from support.schema_strategies import SCHEMAS, VALUES, stringified

DRAFTS = {
    "draft7": "http://json-schema.org/draft-07/schema#",
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
}


@pytest.mark.parametrize("draft", DRAFTS)
def test_json_schema_test_suite(draft):
    files = sorted((DATA / "JSON-Schema-Test-Suite" / draft).glob("*.json"))
    if not files:
        pytest.skip(absent("JSON-Schema-Test-Suite"))
    wrong = []
    for group in (group for path in files for group in json.loads(path.read_text("utf-8"))):
        schema = group["schema"]
        try:
            coercer = Coercer({"$schema": DRAFTS[draft]} | schema if isinstance(schema, dict) else schema)
        except SchemaError as error:
            if "localhost:1234" not in str(error):
                wrong.append((group["description"], str(error)))
            continue
        for test in group["tests"]:
            report = coercer.explain(test["data"])
            if test["valid"]:
                right = report.ok and report.value == test["data"]
            else:
                right = bool(report.errors) or flatten(report.value) != flatten(test["data"])
            if not right:
                wrong.append((group["description"], test["description"]))
    assert wrong == []


@given(SCHEMAS, st.lists(VALUES, min_size=5, max_size=10), st.sets(st.sampled_from(LENIENT_NAMES)))
def test_results_validate_and_are_stable_and_inputs_are_untouched(schema, values, lenient):
    coercer, validator = Coercer(schema, lenient=lenient), jsonschema.Draft202012Validator(schema)
    for value in values:
        before = copy.deepcopy(value)
        report = coercer.explain(value)
        assert_same(value, before)
        if validator.is_valid(value):
            assert report.ok
        if validator.is_valid(value) and not lenient & {"key_case", "unwrap"}:
            assert report.value == value
            assert all(isinstance(change.before, float) for change in report.changes)
        assert report.ok == validator.is_valid(report.value)
        assert bool(report.errors) == bool(report.remaining) != report.ok
        assert report.ok == validator.is_valid(report.best_effort)
        if report.ok:
            assert bool(report.changes) == (flatten(report.value) != flatten(value))
        has_freed_a_name = "key_case" in lenient and any(change.dropped for change in report.changes)
        if report.ok and not has_freed_a_name:
            assert_same(coercer.coerce(report.value), report.value)


def test_a_key_that_is_dropped_was_not_missing_so_no_other_takes_its_name():
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
    report = Coercer(schema, lenient={"drop_empty", "key_case"}).explain({"a": "", "A": "5"})
    assert (report.value, report.undeclared) == ({"A": "5"}, ("/A",))


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"not": {"type": "object", "properties": {"a": {"type": "integer"}}}}, '{"a": ""}'),
        ({"allOf": [{"not": {"type": "object", "required": ["b"]}}]}, '{"a": ""}'),
        ({"if": {"type": "object", "required": ["a"]}, "then": {}}, '{"a": ""}'),
        ({"not": {"required": ["b"]}}, {"a": ""}),
        ({"not": {"type": "object", "required": ["b"]}, "required": ["a"]}, {"a": ""}),
        ({"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": ""}),
    ],
)
def test_keys_that_are_only_ruled_out_or_tested_leave_valid_text_alone(schema, expected):
    assert Coercer(schema).coerce('{"a": ""}') == expected


@given(stringified())
def test_stringifying_is_undone_wherever_text_does_not_fit(case):
    schema, value, sent = case
    assert_same(Coercer(schema).coerce(sent), value)


@given(SCHEMAS, st.lists(VALUES, min_size=3, max_size=6))
def test_deep_values_are_judged_as_shallow_ones_are(schema, values):
    """A union's branches are judged part by part once a value is deep, which ballast makes it."""
    branch = {"properties": {"v": schema, "n": {"type": "integer"}}}
    root = {"anyOf": [branch | {"type": "object"}, {"type": "null"}]}
    coercer = Coercer(root)
    for value in values:
        shallow, deep = (coercer.explain({"v": value, "n": "1", "w": nested(depth)}) for depth in (1, 12))
        assert (deep.ok, deep.changes, deep.errors) == (shallow.ok, shallow.changes, shallow.errors)
        tall = {"a": value, "b": nested(12), "c": [nested(12), value]}
        report = coercer.explain({"v": tall, "n": "1"})
        assert report.ok or not jsonschema.Draft202012Validator(root).is_valid({"v": tall})
