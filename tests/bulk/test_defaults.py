"""The defaults that a JSON Schema gives a row."""

import io

import pytest

from fastcoerce import Coercer
from fastcoerce.bulk import coerce_results
from support.batches import as_lines, read_lines
from support.schemas import INTEGER, NUMBER, STRING, any_of, array_of, record

REFUND = record(kind={"const": "refund", "default": "refund"}, amount=INTEGER)
CHARGE = record(kind={"const": "charge", "default": "charge"}, amount=INTEGER, card=STRING | {"default": ""})
SOURCE = record(url=STRING, path=STRING | {"default": "."}, tries=INTEGER | {"default": 3}) | {
    "oneOf": [{"required": ["url"]}, {"required": ["path"]}]
}


def row_of(schema, value):
    rows = io.BytesIO()
    coerce_results(io.BytesIO(as_lines([{"it": value}])), rows, schema)
    [row] = read_lines(rows.getvalue())
    assert Coercer(schema).explain(row).ok
    return row["it"]


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (any_of(REFUND, CHARGE), {"amount": 5, "card": "visa"}, {"amount": 5, "card": "visa"}),
        (any_of(REFUND, CHARGE), {"kind": "charge"}, {"kind": "charge", "card": ""}),
        (SOURCE, {"url": "u"}, {"url": "u", "tries": 3}),
        (array_of(SOURCE), [{"url": "u"}], [{"url": "u", "tries": 3}]),
        (record(a=INTEGER | {"default": 1}, b={}) | {"maxProperties": 1}, {"b": 2}, {"b": 2}),
        (
            array_of(record(a=INTEGER | {"default": 1})) | {"uniqueItems": True},
            [{}, {"a": 1}],
            [{}, {"a": 1}],
        ),
        (record(a=STRING | {"default": None}), {}, {}),
        (record(a=NUMBER | {"default": float("inf")}, b={"default": [float("-inf")]}), {}, {}),
    ],
)
def test_a_default_is_filled_in_only_where_it_is_sure_and_fits(schema, value, expected):
    assert row_of(record(it=schema), value) == expected


def test_a_tree_that_two_rules_describe():
    node = record(kids=array_of({"$ref": "#/$defs/node"}), size={"default": 1})
    schema = record(it={"$ref": "#/$defs/node"}) | {
        "$defs": {"base": node, "node": node | {"allOf": [{"$ref": "#/$defs/base"}]}}
    }
    tree, expected = {}, {"size": 1}
    for _ in range(60):
        tree, expected = {"kids": [tree]}, {"kids": [expected], "size": 1}
    assert row_of(schema, tree) == expected
