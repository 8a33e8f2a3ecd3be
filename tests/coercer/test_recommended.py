"""The options in `RECOMMENDED`, the rest of a report, and schemas as tools write them."""

import json
import pickle

import pydantic
import pytest

from fastcoerce import RECOMMENDED, Change, Coercer, SchemaError, coerce_args
from support.corpora import absent, tool_schemas
from support.helpers import field_cases
from support.schemas import (
    ARRAY,
    INTEGER,
    NULL,
    OBJECT,
    REFUSED,
    STRING,
    any_of,
    array_of,
    check,
    record,
    short,
)

ROWS = record(max_rows=INTEGER)
CLOSED = ROWS | {"additionalProperties": False}


@pytest.mark.parametrize("case", field_cases("args", "messy.jsonl"))
def test_reported_arguments(case):
    lenient = RECOMMENDED if case.get("lenient") == "RECOMMENDED" else case.get("lenient", ())
    check(case["schema"], case["input"], REFUSED if case.get("error") else case["expect"], lenient)


def test_the_preset():
    assert (
        frozenset(
            {
                "repair_syntax",
                "stringify_integers",
                "key_case",
                "unwrap",
                "wrap_single",
                "drop_empty",
                "enum_case",
                "yes_no",
            }
        )
        == RECOMMENDED
    )
    assert coerce_args({"maxRows": "5"}, ROWS, lenient=RECOMMENDED) == {"max_rows": 5}


@pytest.mark.parametrize(
    ("option", "schema", "value", "expected"),
    [
        ("repair_syntax", ROWS, "{max_rows: '5', // five\n}", {"max_rows": 5}),
        ("repair_syntax", ARRAY, "~~~\n(1, 2)\n~~~", [1, 2]),
        ("repair_syntax", OBJECT, '{"a": 1}<|call|> <|end|>', {"a": 1}),
        ("repair_syntax", OBJECT, '{"a": 1}{"a":1}\n{"a": 1}', {"a": 1}),
        ("repair_syntax", OBJECT, json.dumps("{'a': 1}"), {"a": 1}),
        *[
            ("repair_syntax", OBJECT, bad, REFUSED)
            for bad in [
                '{"a": 1}{"a": true}',
                '{"a": 1}{"a": 1',
                '{"a": 1} ok',
                'Here: {"a": 1}',
                '```\n{"a": 1}\n```\n```\n{"a": 2}\n```',
                "```",
                "{'a': 'b",
            ]
        ],
        ("stringify_integers", STRING, 10**30, str(10**30)),
        *[("stringify_integers", STRING, bad, REFUSED) for bad in [1.0, True, [1], {}]],
        ("key_case", CLOSED, {"MAX-ROWS": "5"}, {"max_rows": 5}),
        ("key_case", CLOSED, '{"maxRows": 5}', {"max_rows": 5}),
        ("key_case", CLOSED, {"maxRows": 5, "max_rows": 6}, REFUSED),
        ("key_case", CLOSED, {"maxRows": 5, "MaxRows": 6}, REFUSED),
        ("key_case", record(a_b=INTEGER, ab=INTEGER) | {"additionalProperties": False}, {"aB": 5}, REFUSED),
        ("unwrap", CLOSED, {"input": {"arguments": '{"max_rows": "5"}'}}, {"max_rows": 5}),
        ("unwrap", array_of(INTEGER), {"items": ["1"]}, [1]),
        ("unwrap", array_of(INTEGER), '{"items": [1]}', [1]),
        ("unwrap", INTEGER, ["1"], 1),
        ("unwrap", ROWS, '[{"max_rows": 1}]', {"max_rows": 1}),
        ("unwrap", CLOSED, {"arguments": {}}, REFUSED),
        ("unwrap", CLOSED, {"arguments": {"max_rows": "x"}}, REFUSED),
        ("unwrap", CLOSED, {"arguments": {"max_rows": 1}, "name": "f"}, REFUSED),
        ("unwrap", array_of(record(tags=ARRAY)), {"tags": []}, REFUSED),
        *[("unwrap", INTEGER, bad, REFUSED) for bad in [[], [1, 1], {"value": 1}]],
        ("wrap_single", array_of(ROWS), '{"max_rows": "1"}', [{"max_rows": 1}]),
        ("wrap_single", array_of(INTEGER), "7", [7]),
        ("wrap_single", array_of(STRING), "a b", ["a b"]),
        *[
            ("wrap_single", ARRAY, bad, REFUSED)
            for bad in ["a,b", "a\nb", "null", "None", "", "(1", "~~~", "[1", {}, None]
        ],
        *[("wrap_scalars", ARRAY, bad, REFUSED) for bad in [" None ", "('a', 'b')", {"a": 1}]],
        ("python_literals", ARRAY, r"""["it's\x00", "\xe9"]""", ["it's\0", "\xe9"]),
        *[("python_literals", OBJECT, bad, REFUSED) for bad in ["{a: 1}", "{'a': 1} # c", "```\n{}\n```"]],
    ],
    ids=short,
)
def test_an_option(option, schema, value, expected):
    check(record(v=schema), {"v": value}, REFUSED)
    check(record(v=schema), {"v": value}, expected if expected is REFUSED else {"v": expected}, [option])


@pytest.mark.parametrize(
    ("schema", "arguments", "expected"),
    [
        (record(v=any_of(ROWS, NULL)), {"v": {"maxRows": 1}}, {"v": {"max_rows": 1}}),
        (ROWS, {"arguments": {"maxRows": "1"}}, {"max_rows": 1}),
        (ROWS, {"maxRows": "many"}, None),
        (ROWS, {"options": {"other": 1}}, None),
        ({"allOf": [ROWS, record(maxRows=STRING)]}, {"maxRows": "1"}, None),
        *[
            (ROWS | rest, {"maxRows": 1}, None)
            for rest in [
                {"additionalProperties": INTEGER},
                {"additionalProperties": True},
                {"patternProperties": {"^x": {}}},
            ]
        ],
        (ROWS | {"additionalProperties": OBJECT}, {"k": {"max_rows": 1}}, None),
    ],
    ids=short,
)
def test_keys_that_an_open_schema_lets_through(schema, arguments, expected):
    check(schema, arguments, arguments)
    check(schema, arguments, expected or arguments, RECOMMENDED)


def test_renaming_and_unwrapping_are_changes():
    explain = Coercer(record(v=ROWS, w=INTEGER), lenient=RECOMMENDED).explain
    assert explain({"v": {"maxRows": "5"}, "w": [1]}).changes == (
        Change("/v", {"maxRows": "5"}, {"max_rows": 5}),
        Change("/v/max_rows", "5", 5),
        Change("/w", [1], 1),
    )


@pytest.mark.parametrize("arguments", [None, "null", " null\n"])
def test_null_is_no_arguments_where_that_fits(arguments):
    check(ROWS, arguments, {})
    check(any_of(ROWS, NULL), arguments, None)
    check(ROWS | {"required": ["max_rows"]}, arguments, REFUSED)
    check(record(v=ROWS), {"v": arguments}, REFUSED)


def test_the_rest_of_a_report():
    coercer = Coercer(
        record(a=INTEGER, b=INTEGER, rows=array_of(ROWS), free={}, counts={"additionalProperties": INTEGER})
    )
    arguments = {
        "a": "1",
        "b": "x",
        "c": {"d": 1},
        "rows": '[{"a/": 1}]',
        "free": {"e": 1},
        "counts": {"f": 1},
    }
    for report in coercer.explain(arguments), pickle.loads(pickle.dumps(coercer.explain(arguments))):
        ok, value, _, errors = report
        assert (ok, value, [fault.pointer for fault in errors]) == (False, arguments, ["/a", "/b", "/rows"])
        assert report.best_effort == arguments | {"a": 1, "rows": [{"a/": 1}]}
        assert [fault.pointer for fault in report.remaining] == ["/b"]
        assert report.undeclared == ("/c", "/rows/0/a~1")
    good = coercer.explain({"a": "1"})
    assert (good.best_effort, good.remaining, good.undeclared) == ({"a": 1}, (), ())
    assert coercer.explain('{"a": "1').best_effort == '{"a": "1'


def test_googles_schemas():
    schema = {
        "type": "OBJECT",
        "required": None,
        "properties": {
            "ids": {"type": "ARRAY", "items": {"type": "INTEGER"}, "min_items": "1", "enum": None},
            "type": {"any_of": [{"type": "BOOLEAN"}, {"type": "NUMBER", "nullable": True}]},
        },
    }
    check(schema, {"ids": '["1"]', "type": "null"}, {"ids": [1], "type": None})
    check(schema, {"ids": []}, REFUSED)


def test_draft_3s_required():
    schema = record(a=INTEGER | {"required": True}, b={"type": ["int", "integer"], "required": False}) | {
        "required": True
    }
    check(schema, {"a": "1"}, {"a": 1})
    check(schema, {"b": 1}, REFUSED)


def test_a_type_adapter_is_a_schema():
    check(pydantic.TypeAdapter(list[int]), '["1"]', [1])


def test_references():
    references = {
        "https://example.com/row.json": record(n={"$ref": "count.json#/$defs/n"}),
        "https://example.com/count.json": {"$defs": {"n": INTEGER}},
    }
    schema = array_of({"$ref": "https://example.com/row.json"})
    coercer = pickle.loads(pickle.dumps(Coercer(schema, references=references)))
    assert coercer.coerce([{"n": "1"}]) == [{"n": 1}]
    assert coercer.explain([{"n": "x"}]).errors[0].pointer == "/0/n"
    assert Coercer(schema, references={"https://example.com/row.json": STRING}).coerce(["1"]) == ["1"]
    with pytest.raises(SchemaError, match="is remote"):
        Coercer(schema)
    with pytest.raises(TypeError, match="mapping"):
        Coercer(schema, references=[])


def test_real_tools_schemas_compile():
    if not (schemas := tool_schemas()):
        pytest.skip(absent("tool-schemas"))
    for schema in schemas:
        assert Coercer(schema, lenient=RECOMMENDED).explain({}).ok == (not schema.get("required"))


@pytest.mark.parametrize("item", ["word", 1])
@pytest.mark.parametrize(
    "schema",
    [
        {
            "allOf": [{"type": "array", "items": {"$ref": "#"}}],
            "anyOf": [{"type": "array", "items": {"$ref": "#"}}],
        },
        {"allOf": [{"items": {"type": "array"}}, {"items": {"$ref": "#"}}]},
    ],
)
def test_a_schema_that_refers_to_itself_wraps_a_value_once(schema, item):
    report = Coercer(schema, lenient=[*RECOMMENDED, "wrap_scalars"]).explain([item])
    assert (report.ok, report.best_effort) == (False, [[item]])
