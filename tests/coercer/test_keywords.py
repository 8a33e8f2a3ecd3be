"""The keywords that the rules check themselves, at their edges, and the way that a refusal is found."""

import json

import pytest

from fastcoerce import RECOMMENDED, Coercer, CoercionError, SchemaError
from fastcoerce._core import is_wholly_quick
from support.corpora import absent, tool_schemas
from support.schemas import INTEGER, NULL, STRING, any_of, array_of, record

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
DRAFT_2019 = {"$schema": "https://json-schema.org/draft/2019-09/schema"}
META = "https://json-schema.org/draft/2020-12/schema"
TREE = {"$id": "tree", "$recursiveAnchor": True, "properties": {"next": {"$recursiveRef": "#"}}}


def tagged(tag, **others):
    return record(kind={"const": tag}, **others) | {"required": ["kind"]}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"maximum": 2**53}, 2**53, 2**53 + 1),
        ({"exclusiveMinimum": 2**63}, 2**63 + 1, float(2**63)),
        ({"minimum": -(10**30)}, -(10**30), -(10**30) - 1),
        ({"exclusiveMaximum": 0}, -5e-324, -0.0),
        ({"maximum": float("inf")}, 1e308, 10**400),
        ({"multipleOf": 0.01}, 19.99, 19.999),
        ({"multipleOf": 3}, 10**40 + 2, 10**40),
        ({"multipleOf": 1e-300}, 1e300, 1e-301),
        ({"multipleOf": 2.5}, 0, 1),
        ({"maxLength": 1.0}, "\U0001f600", "e\u0301"),
        ({"enum": [1, [1], {"a": 1.5}]}, {"a": 1.5}, True),
        ({"enum": [f"word{n}" for n in range(99)] + ["caf\xe9"]}, "caf\xe9", "word99"),
        ({"minimum": 0, "exclusiveMinimum": True} | DRAFT_4, 1, 0),
        ({"contains": NULL, "minContains": 0, "maxContains": 1}, [], [None, None]),
        ({"contains": NULL, "unevaluatedItems": False}, [None], [None, 1]),
        ({"contains": NULL, "items": [NULL], "unevaluatedItems": False} | DRAFT_2019, [None], [None, None]),
        ({"$ref": META}, {"items": {"minimum": 1}}, {"items": {"minimum": []}}),
        (
            {"$recursiveAnchor": True, "$ref": "tree", "maxProperties": 1, "$defs": {"tree": TREE}}
            | DRAFT_2019,
            {"next": {"a": 1}},
            {"next": {"a": 1, "b": 2}},
        ),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_keyword_is_checked_exactly(schema, good, bad):
    coercer = Coercer(schema)
    assert (coercer.explain(good).ok, coercer.explain(bad).ok) == (True, False)


def test_a_bound_is_compared_with_all_of_a_literals_digits():
    coercer = Coercer(array_of({"type": "number", "maximum": 0.1}))
    assert coercer.coerce("[0.1, 0.10]") == [0.1, 0.1]
    assert not coercer.explain("[0.100000000000000000001]").ok


@pytest.mark.parametrize(
    ("schema", "value", "fault"),
    [
        (
            {"minProperties": 2},
            {"a": 1},
            ("", "minProperties", "expected at least 2 properties, got an object"),
        ),
        (
            {"dependentRequired": {"a": ["b"]}},
            {"a": 1},
            ("", "required", 'the required property "b" is missing'),
        ),
        (
            {"contains": NULL, "maxContains": 1},
            [None, None],
            ("", "maxContains", "expected 1 or fewer items that fit `contains`, got an array of length 2"),
        ),
        (
            {"propertyNames": {"maxLength": 1}},
            {"ab": 1},
            (
                "",
                "propertyNames",
                'a property name is not allowed: expected at most 1 characters, got the string "ab"',
            ),
        ),
        (
            {"allOf": [record(a={})], "unevaluatedProperties": False},
            {"a": 1, "b": 2},
            ("", "unevaluatedProperties", 'unexpected properties: "b"'),
        ),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_rare_keyword_is_worded_like_any_other(schema, value, fault):
    assert [found[:3] for found in Coercer(schema).explain(value).errors] == [fault]


@pytest.mark.parametrize(
    "schema",
    [
        {"not": {"pattern": r"^(a|aa)+\1b"}},
        {"oneOf": [{"pattern": r"^(a|aa)+\1b"}, STRING]},
        {"if": {"pattern": r"^(a|aa)+\1b"}, "then": False},
    ],
)
def test_a_pattern_that_gives_up_is_never_taken_for_a_mismatch(schema):
    with pytest.raises(CoercionError, match="limit on backtracking"):
        Coercer(array_of(schema)).coerce(json.dumps(["a" * 80]))


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"title": STRING, "year": INTEGER}, "#/title': expected a string"),
        (
            {"$ref": "#/components/A", "components": {"A": {"maxLength": -1}}},
            "#/components/A/maxLength': expected a count",
        ),
        (record(a="string"), "#/properties/a': expected a schema"),
        ({"anyOf": []}, "expected a list of schemas"),
        ({"multipleOf": 0}, "expected a number above 0"),
        ({"required": "a"}, "expected a list of names"),
    ],
)
def test_a_keyword_that_is_badly_written_is_refused_wherever_it_applies(schema, words):
    with pytest.raises(SchemaError, match=words):
        Coercer(schema)


@pytest.mark.parametrize("count", [1, 3, 200])
@pytest.mark.parametrize("form", [json.dumps, dict])
def test_every_fault_is_listed_in_order_however_the_arguments_come(count, form):
    step = {"oneOf": [tagged("move", x=INTEGER | {"minimum": 0}), tagged("stop")]}
    steps = [{"kind": "move", "x": "1"}, {"kind": "move", "x": -1}] * count
    with pytest.raises(CoercionError) as caught:
        Coercer(record(steps=array_of(step)), lenient=RECOMMENDED).coerce(form({"steps": steps}))
    assert [fault.pointer for fault in caught.value.remaining] == [
        f"/steps/{2 * n + 1}/x" for n in range(count)
    ]


@pytest.mark.parametrize(
    ("schema", "is_quick"),
    [
        (record(a=any_of(tagged("a"), tagged("b"), NULL)), True),
        (any_of(record() | {"required": ["a"]}, record() | {"required": ["b"]}), True),
        (any_of({"not": {}}, array_of(INTEGER)), True),
        (any_of(array_of(INTEGER), array_of(STRING)), False),
        (record(a={"allOf": [record(b=INTEGER), record(c=INTEGER)]}), False),
    ],
)
def test_which_schemas_need_the_full_walk(schema, is_quick):
    assert is_wholly_quick(Coercer(schema)) == is_quick


def test_nearly_every_real_tool_stays_on_the_quick_walk():
    if not (schemas := tool_schemas()):
        pytest.skip(absent("tool-schemas"))
    assert sum(is_wholly_quick(Coercer(schema)) for schema in schemas) >= 0.98 * len(schemas)
