"""Tool arguments are converted where they do not fit, and nowhere else."""

import collections
import enum
import json
import math
import types
from typing import Annotated, Literal

import pytest

from fastcoerce import Change, Coercer, Fault, SchemaError, coerce_args
from support.helpers import assert_same, field_cases, nested
from support.schemas import (
    ARRAY,
    BOOLEAN,
    DRAFT_7,
    INTEGER,
    NULL,
    NUMBER,
    OBJECT,
    REFUSED,
    STRING,
    any_of,
    array_of,
    check,
    error_of,
    record,
    short,
)


@pytest.mark.parametrize("case", field_cases("args"))
def test_field_cases(case):
    check(case["schema"], case["input"], REFUSED if case.get("error") else case["expect"])


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        *[
            (INTEGER, text, n)
            for text, n in [
                ("007", 7),
                (" -12\n", -12),
                ("+5", 5),
                ("-0.0", 0),
                ("1e3", 1000),
                ("1200e-2", 12),
            ]
        ],
        (INTEGER, "9007199254740993.0", 9007199254740993),
        (INTEGER, "1e30", 10**30),
        (INTEGER, "9" * 400, 10**400 - 1),
        (INTEGER, 120000.0, 120000),
        (INTEGER, 1e22, 10**22),
        *[
            (INTEGER, bad, REFUSED)
            for bad in ["", " ", "null", "1.0000000000000000001", "1_000", "1,000", "0x10", "\u0662"]
        ],
        *[
            (INTEGER, bad, REFUSED)
            for bad in ["1e999999999999", "9" * 4301, "-", "1e", "true", '"1"', True, 1.5]
        ],
        *[
            (NUMBER, text, n)
            for text, n in [("12", 12), ("12.0", 12.0), (".5", 0.5), ("-1E-2", -0.01), ("0e999", 0.0)]
        ],
        (NUMBER, "9007199254740993", 9007199254740993),
        (NUMBER, "9007199254740993.0", 9007199254740993),
        (NUMBER, 2.0, 2.0),
        (NUMBER, "0." + "0" * 69_999 + "1e700000", REFUSED),
        *[
            (NUMBER, bad, REFUSED)
            for bad in ["NaN", "inf", "-Infinity", "1e400", "1e-400", "", ".", math.inf]
        ],
        (BOOLEAN, " TRUE ", True),
        *[(BOOLEAN, bad, REFUSED) for bad in ["1", "yes", "", 0, None]],
        (any_of(INTEGER, NULL), "null", None),
        (any_of(INTEGER, NULL), "None", REFUSED),
        (any_of(STRING, NULL), "null", "null"),
        (STRING, 12, REFUSED),
        (ARRAY, '\ufeff\n ["a\nb\tc"] ', ["a\nb\tc"]),
        (ARRAY, '["\\ud83d", "\udce9", "\\u00e9\\ud83d\\ude00"]', ["\ud83d", "\udce9", "\xe9\U0001f600"]),
        (ARRAY, "[1.0, -0, 123456789012345678901234567890]", [1.0, 0, 123456789012345678901234567890]),
        (OBJECT, '{"a": 1, "a\\u0000": 2, "\\u0061": 1}', {"a": 1, "a\0": 2}),
        *[
            (ARRAY, bad, REFUSED)
            for bad in ["", "a", "{}", "[1,]", "[NaN]", "[1e400]", "['a']", "[1] [2]", "1"]
        ],
        (OBJECT, "", REFUSED),
        (array_of(INTEGER), "[9007199254740993.0]", [9007199254740993]),
        (array_of(INTEGER), "[1.0000000000000000001]", REFUSED),
        ({"const": True}, "true", True),
        ({"enum": ["auto", 1, 2.5]}, "2.5", 2.5),
        ({"enum": ["1", 1]}, "1", "1"),
        ({"enum": [1, 2]}, 2.0, 2),
        ({"minLength": 5}, "12", REFUSED),
        ({"not": STRING}, "12", REFUSED),
        (any_of({"type": "string", "pattern": "^[a-z]+$"}, INTEGER), "12", REFUSED),
        (any_of(INTEGER, NUMBER), 2.0, 2.0),
        (any_of(INTEGER, NUMBER | {"maximum": 1}), 2.0, 2),
        ({"type": "integer", "maximum": 2**64}, str(2**64 + 1), REFUSED),
        ({"type": "string", "format": "email"}, "not an address", "not an address"),
    ],
    ids=short,
)
def test_one_field(schema, value, expected):
    check(record(v=schema), {"v": value}, expected if expected is REFUSED else {"v": expected})


TREE = {
    "$defs": {"a tree": record(n=INTEGER, kids=array_of({"$ref": "#/$defs/a%20tree"}))},
    "$ref": "#/$defs/a%20tree",
}
TAGGED = {
    "oneOf": [
        record(tag={"const": tag}, v=v) | {"required": ["tag"]} for tag, v in [(1, STRING), (2, INTEGER)]
    ]
}
CONDITIONAL = {"if": record(n={"minimum": 10}), "then": record(v=BOOLEAN), "else": record(v=ARRAY)}


@pytest.mark.parametrize(
    ("schema", "arguments", "expected"),
    [
        (OBJECT, " \n", {}),
        (record(n=INTEGER), json.dumps('{"n": "1"}'), {"n": 1}),
        (
            TREE,
            {"kids": ['{"n": "1", "kids": "[{\\"n\\": 2.0}]"}']},
            {"kids": [{"n": 1, "kids": [{"n": 2}]}]},
        ),
        (
            record(id=STRING) | {"patternProperties": {"^is_": BOOLEAN}, "additionalProperties": INTEGER},
            {"id": "1", "is_on": "true", "\u4e2d": "2"},
            {"id": "1", "is_on": True, "\u4e2d": 2},
        ),
        ({"prefixItems": [STRING, BOOLEAN], "items": INTEGER}, ["1", "true", "2"], ["1", True, 2]),
        ({"items": [STRING, BOOLEAN], "additionalItems": INTEGER}, ["1", "true", "2"], ["1", True, 2]),
        (
            DRAFT_7 | {"items": {"$ref": "#/definitions/any", "type": "integer"}, "definitions": {"any": {}}},
            [1.0],
            [1.0],
        ),
        (
            {"allOf": [record(a=any_of(STRING, INTEGER)), record(a=INTEGER, b=BOOLEAN)]},
            {"a": "1", "b": "true"},
            {"a": 1, "b": True},
        ),
        (TAGGED, {"tag": "1", "v": "007"}, {"tag": 1, "v": "007"}),
        (TAGGED, {"tag": "2", "v": "007"}, {"tag": 2, "v": 7}),
        (
            any_of(record(id=INTEGER, n=INTEGER), record(id=STRING, n=INTEGER)),
            {"id": "007", "n": "1"},
            {"id": "007", "n": 1},
        ),
        (any_of(array_of(INTEGER), array_of(STRING)), '["1"]', ["1"]),
        (any_of(array_of(INTEGER), array_of(NUMBER)), [1.0], [1.0]),
        ({"allOf": [CONDITIONAL, record(n=INTEGER)]}, {"n": "3", "v": "[1]"}, {"n": 3, "v": [1]}),
        ({"allOf": [CONDITIONAL, record(n=INTEGER)]}, {"n": "30", "v": "true"}, {"n": 30, "v": True}),
        ({"dependentSchemas": {"a": record(b=INTEGER)}}, {"a": 0, "b": "1"}, {"a": 0, "b": 1}),
        (
            {"$id": "https://example.com/a.json", "items": any_of({"$ref": "b.json"}, {"$ref": "#flag"})}
            | {"$defs": {"b": record(n=INTEGER) | {"$id": "b.json"}, "c": BOOLEAN | {"$anchor": "flag"}}},
            [{"n": "1"}, "true"],
            [{"n": 1}, True],
        ),
        (
            record(**{f"p{n}": INTEGER for n in range(30)}),
            {"p7": "1", "p29": "2", "q": "3"},
            {"p7": 1, "p29": 2, "q": "3"},
        ),
        (True, "[1]", "[1]"),
        (False, {}, REFUSED),
        (record(a=array_of(INTEGER)), {"a": (1, "2")}, {"a": [1, 2]}),
    ],
    ids=short,
)
def test_keywords_are_followed(schema, arguments, expected):
    check(schema, arguments, expected)


def test_openapi_schemas():
    schema = record(
        n={"type": "integer", "nullable": True, "minimum": 0, "exclusiveMinimum": True},
        size={"type": "string", "enum": ["s"], "nullable": True},
        pet={"allOf": [{"$ref": "#/components/schemas/Pet"}], "nullable": True},
        nullable=True,
        fixed={"const": {"nullable": True, "type": "string"}},
    ) | {"components": {"schemas": {"Pet": record(age={"type": "integer", "nullable": True})}}}
    check(schema, {"n": "null", "size": None, "pet": None}, {"n": None, "size": None, "pet": None})
    check(schema, {"pet": '{"age": "null"}'}, {"pet": {"age": None}})
    check(
        schema,
        {"fixed": {"nullable": True, "type": "string"}},
        {"fixed": {"nullable": True, "type": "string"}},
    )
    check(schema, {"n": "0"}, REFUSED)


@pytest.mark.parametrize("name", ["Page[Item]", "Page\xabItem\xbb", "a page"])
def test_schemas_as_generators_really_write_them(name):
    page = record(
        n=INTEGER | {"examples": {"one": {"value": 1}}}, code=STRING | {"pattern": r"^(?P<word>[a-z\_]+)$"}
    )
    schema = any_of({"$ref": f"#/$defs/{name}"}, NULL) | {"$defs": {name: page}}
    check(schema, {"n": "1", "code": "a_b"}, {"n": 1, "code": "a_b"})
    check(schema, {"n": "1", "code": "A"}, REFUSED)


def test_a_pydantic_model_is_a_schema():
    pydantic = pytest.importorskip("pydantic")

    class Level(enum.IntEnum):
        LOW = 1

    class Cat(pydantic.BaseModel):
        kind: Literal["cat"]
        lives: int

    class Dog(pydantic.BaseModel):
        kind: Literal["dog"]
        friend: "Dog | None" = None
        chip: str

    class Call(pydantic.BaseModel):
        pets: list[Annotated[Cat | Dog, pydantic.Field(discriminator="kind")]]
        at: tuple[float, Level]
        limit: float = math.inf

    arguments = {
        "pets": '[{"kind": "cat", "lives": "9"}, {"kind": "dog", "chip": "007", "friend": "null"}]',
        "at": '["0.5", "1"]',
    }
    expected = {
        "pets": [{"kind": "cat", "lives": 9}, {"kind": "dog", "chip": "007", "friend": None}],
        "at": [0.5, 1],
    }
    check(Call, arguments, expected)
    assert Call.model_validate_json(json.dumps(expected), strict=True).at == (0.5, Level.LOW)


@pytest.mark.parametrize(
    ("option", "schema", "value", "expected"),
    [
        ("wrap_scalars", array_of(STRING), "oak", ["oak"]),
        ("wrap_scalars", array_of(STRING), "12", ["12"]),
        ("wrap_scalars", array_of(INTEGER), "12", [12]),
        ("wrap_scalars", array_of(INTEGER), 12, [12]),
        ("wrap_scalars", any_of(INTEGER | {"maximum": 5}, array_of(INTEGER)), "12", REFUSED),
        *[
            ("wrap_scalars", array_of({}), bad, REFUSED)
            for bad in ['["oak", "as', '"[\\"oak', "['a']", "", None]
        ],
        ("wrap_scalars", array_of({"$ref": "#/properties/v"}), 1, REFUSED),
        ("stringify", STRING, 10**30, str(10**30)),
        ("stringify", STRING, {"a": [1.5, None, "\xe9"]}, json.dumps({"a": [1.5, None, "\xe9"]})),
        ("stringify", {"enum": ["1", "2"]}, 2, "2"),
        *[("stringify", STRING, bad, REFUSED) for bad in [1.10, True, None]],
        ("yes_no", BOOLEAN, "Yes", True),
        ("yes_no", BOOLEAN, "off", False),
        ("yes_no", BOOLEAN, "maybe", REFUSED),
        ("enum_case", any_of({"enum": ["Caf\xe9", "tea"]}, NULL), "CAF\xc9", "Caf\xe9"),
        ("enum_case", {"enum": ["mb", "MB"]}, "Mb", REFUSED),
        ("python_literals", any_of(INTEGER, NULL), "None", None),
        ("python_literals", ARRAY, "('a', (1,), (), [True, None,],)", ["a", [1], [], [True, None]]),
        (
            "python_literals",
            OBJECT,
            repr({"it's": 'True, "q" \\ \n\x00\xa0\U000e0001'}),
            {"it's": 'True, "q" \\ \n\x00\xa0\U000e0001'},
        ),
        *[
            ("python_literals", ARRAY, bad, REFUSED)
            for bad in ["['a'", "[(1)]", "[,]", "[1 2]", "[1],", "[{1}]", "[len('a')]", "['a' 'b']"]
        ],
    ],
    ids=short,
)
def test_lenient_options(option, schema, value, expected):
    check(record(v=schema), {"v": value}, REFUSED)
    check(record(v=schema), {"v": value}, expected if expected is REFUSED else {"v": expected}, [option])


def test_drop_empty_drops_only_optional_fields_that_do_not_fit():
    schema = {
        "allOf": [record(a=INTEGER, b=STRING, c=STRING, d=NULL, e=INTEGER, f=INTEGER), {"required": ["e"]}]
    }
    arguments = {"a": "", "b": None, "c": "", "d": None, "e": "1", "f": None}
    check(schema, arguments, {"c": "", "d": None, "e": 1}, ["drop_empty"])
    check(schema, arguments, REFUSED)
    check(schema, {"e": ""}, REFUSED, ["drop_empty"])
    assert Coercer(schema, lenient={"drop_empty"}).explain({"a": "", "e": 1}).changes == (
        Change("/a", "", None, dropped=True),
    )


def test_lenient_takes_known_names():
    with pytest.raises(ValueError, match=r"unknown lenient option 'yesno'; choose from .*yes_no"):
        Coercer({}, lenient=["yesno"])
    with pytest.raises(TypeError, match=r"such as \['yes_no'\]"):
        Coercer({}, lenient="yes_no")


def test_what_does_not_change_keeps_its_own_objects():
    kept = collections.OrderedDict(pair=(1, enum.IntEnum("Level", "LOW").LOW))
    assert coerce_args(types.MappingProxyType({"kept": kept, "n": "1"}), record(n=INTEGER))["kept"] is kept


def test_explain_lists_each_change():
    schema = record(**{"a/b~": INTEGER, "rows": array_of(record(n=INTEGER)), "same": STRING})
    report = Coercer(schema).explain({"same": "1", "a/b~": 2.0, "rows": '[{"n": 1}, {"n": "2"}]'})
    assert_same(
        list(report.changes),
        [
            Change("/a~1b~0", 2.0, 2),
            Change("/rows", '[{"n": 1}, {"n": "2"}]', [{"n": 1}, {"n": 2}]),
            Change("/rows/1/n", "2", 2),
        ],
    )
    assert str(report.changes[2]) == "/rows/1/n: '2' -> 2"


def test_an_error_has_the_original_faults_and_why_coercion_did_not_help():
    schema = record(fine=INTEGER, pct=INTEGER | {"maximum": 100}, tags=array_of(STRING)) | {
        "required": ["name"]
    }
    error = error_of(schema, {"fine": "1", "pct": "250", "tags": '["oak", "as'})
    assert sorted(error.errors) == [
        Fault("", "required", 'the required property "name" is missing'),
        Fault("/fine", "type", 'expected an integer, got the string "1"', "this one can be converted"),
        Fault(
            "/pct",
            "type",
            'expected an integer, got the string "250"',
            "once converted, /pct: expected at most 100, got 250",
        ),
        Fault(
            "/tags",
            "type",
            'expected an array, got the string "[\\"oak\\", \\"as"',
            "it is not valid JSON: cut off at line 1, column 12",
        ),
    ]
    assert error.message.splitlines() == [
        "The arguments do not fit the schema:",
        '- (root): the required property "name" is missing',
        "- /pct: expected at most 100, got 250",
        f"- {sorted(error.errors)[3]}",
    ]
    assert "cut off" in error.note


@pytest.mark.parametrize(
    ("schema", "arguments", "words"),
    [
        (
            any_of(INTEGER, NULL),
            "8.25",
            '(root): expected an integer or null, got the string "8.25" (it is not a whole number)',
        ),
        (any_of(record(n=INTEGER), NULL), {"n": "x"}, "/n: expected an integer"),
        (
            TAGGED,
            {"tag": 2, "v": "x"},
            '- /v: expected an integer, got the string "x" (it does not spell a finite decimal number)',
        ),
        (
            TAGGED,
            {"tag": 3},
            "fits none of the alternatives: /tag: expected 1, got 3; or /tag: expected 2, got 3",
        ),
        (array_of(record(n=INTEGER)), '[{"n": "x"}]', "- /0/n: expected an integer"),
        (ARRAY, json.dumps("[1, "), "the JSON that is encoded in it is not valid: cut off"),
        (ARRAY, '{"a": 1}', "it reads as an object"),
        ({"enum": ["a", "b"]}, "c", 'expected "a" or "b", got the string "c"'),
        (record(a={}) | {"additionalProperties": False}, {"b": 1}, 'unexpected properties: "b"'),
        ({}, {"when": [object()]}, "/when/0: the value holds a value of type object"),
        ({}, {"n": math.nan}, "/n: the value holds NaN"),
        ({}, {1: 2}, "/1: the value holds a key of type int"),
        ({}, [10**5000], "/0: the value holds an integer with more digits"),
        ({}, nested(1025), "nested too deep"),
        (ARRAY, "[" * 1025 + "]" * 1025, "deeper than 1024"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_errors_say_why(schema, arguments, words):
    assert words in str(error_of(schema, arguments))
    assert not Coercer(schema).explain(arguments).ok


def test_cyclic_arguments():
    arguments = {}
    arguments["self"] = [arguments]
    assert "cyclic" in str(error_of({}, arguments))


def test_an_error_stays_short():
    error = error_of(array_of(INTEGER), ["x" * 10_000] * 500)
    assert len(error.errors) == 500
    assert len(str(error)) < 4000
    assert str(error).endswith("- and 480 more")


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "integr"}, "#/type"),
        (record(a={"minimum": "1"}), "#/properties/a/minimum"),
        ({"pattern": "("}, "regular expression"),
        ("object", "invalid schema"),
        (None, "invalid schema"),
        (int, "holds a value of type type"),
        ({"$ref": "#/$defs/missing"}, "missing"),
        ({"$ref": "https://example.com/schema.json"}, "is remote"),
        ({"$ref": "file:///schema.json"}, "is remote"),
        ({"$ref": "other.json"}, '"other.json" is remote'),
        ({"$schema": "https://example.com/meta"}, "no known draft"),
        ({"$ref": "#"}, "reference cycle"),
        (
            record(a=any_of(NULL, {"not": {"$ref": "#/properties/a"}})),
            "'#/properties/a' is in a reference cycle",
        ),
        (
            {
                "$ref": "#/$defs/0",
                "$defs": {str(n): {"$ref": f"#/$defs/{n + 1}"} for n in range(999)} | {"999": {}},
            },
            "chain",
        ),
    ],
    ids=short,
)
def test_bad_schemas(schema, words):
    with pytest.raises(SchemaError) as caught:
        Coercer(schema)
    assert words in str(caught.value)


def test_a_schema_that_is_changed_later_is_compiled_again():
    schema = record(v=INTEGER | {})
    coercer = Coercer(schema)
    schema["properties"]["v"]["type"] = "string"
    assert coerce_args({"v": "1"}, schema) == {"v": "1"}
    assert coercer.coerce({"v": "1"}) == {"v": 1}
