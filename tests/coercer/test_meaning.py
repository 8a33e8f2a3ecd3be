"""No option changes what arguments mean, every failure has a kind, and every change a rule."""

import dataclasses
import json
import pickle
import re
import sys
from typing import Annotated

import pytest
from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Discriminator, Field, Tag, TypeAdapter

from fastcoerce import RECOMMENDED, Change, Coercer, CoercionError, SchemaError
from support.helpers import digit_limit
from support.schemas import BOOLEAN, INTEGER, NUMBER, OBJECT, STRING, any_of, array_of, record

PAGE = record(max_rows=INTEGER, sort=STRING)
NAMES = array_of(STRING)


def coerced(schema, arguments, lenient=RECOMMENDED, **options):
    """The value, or the kind of failure."""
    try:
        return Coercer(schema, lenient=lenient, **options).coerce(arguments)
    except CoercionError as error:
        return f"<{error.kind}>"


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        (NAMES, {"exclude": ["a"]}, "<invalid>"),
        (NAMES, {"Values": ["a"]}, ["a"]),
        (NAMES, {"F": ["a"]}, ["a"]),
        (NAMES | {"title": "File Names"}, {"file_names": ["a"]}, ["a"]),
        (array_of({"$ref": "#/$defs/Page"}), {"pages": [{"sort": "a"}]}, [{"sort": "a"}]),
        (PAGE | {"required": ["sort"]}, {"unless": {"sort": "a"}}, "<invalid>"),
        (PAGE, {"not": {"sort": "a"}}, {"not": {"sort": "a"}}),
        (array_of(PAGE), {"except": {"sort": "a"}}, "<invalid>"),
        (array_of(PAGE), {"items": [{"max_rows": "many"}]}, "<invalid>"),
        (array_of(PAGE), {"maxRows": 1}, [{"max_rows": 1}]),
        ({"type": "array"}, {"except": ["a"]}, "<invalid>"),
        *[(NAMES, word, "<invalid>") for word in ("NONE", "n/a", "Nothing.", "-", "a; b", "a\uff0cb")],
        (NAMES, "nonesuch", ["nonesuch"]),
        (array_of(array_of(INTEGER)), [3], "<invalid>"),
        (array_of(array_of(INTEGER)), [[3], 4], "<invalid>"),
        *[(INTEGER, text, "<ambiguous>") for text in ("1.000", "-250.000", " 12.500\n")],
        (INTEGER, "1.0000", 1),
        (INTEGER, "0.000", 0),
        (INTEGER, "1234.000", 1234),
        (NUMBER, "48.000", 48.0),
        (array_of(INTEGER), "[48.000]", [48]),
        (any_of(BOOLEAN, {"enum": ["no", "always"]}), "No", "no"),
        (any_of(BOOLEAN, {"enum": ["no", "always"]}), "Yes", True),
        ({"type": ["integer", "null"]}, "None", None),
        ({"type": ["string", "null"]}, "None", "None"),
        (INTEGER, "None", "<invalid>"),
        (PAGE, {"max\\_rows": 1}, {"max_rows": 1}),
        (PAGE, {"maxRows": "1", "Sort": [1, 2]}, {"max_rows": 1, "Sort": [1, 2]}),
        (PAGE, '{"sort": "a"} }', {"sort": "a"}),
        (PAGE, '{"sort": "a"}}}', "<syntax>"),
        (PAGE, '{"sort": "a"}{"sort": "b"}', "<ambiguous>"),
        (PAGE, '{"sort": "a", "sort": "b"}', "<ambiguous>"),
        (PAGE, '{"sort": "a"', "<truncated>"),
        (PAGE, '{"sort": a}', "<syntax>"),
        (INTEGER, "9" * 5000, "<too_large>"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_one_argument(schema, value, expected):
    got = coerced(record(f=schema) | {"$defs": {"Page": PAGE}}, {"f": value})
    assert got == (expected if str(expected).startswith("<") else {"f": expected})


@pytest.mark.parametrize("value", [{"data": [1]}, {"data": {"sort": "a"}}, {"maxRows": 1}])
@pytest.mark.parametrize(
    "schema",
    [
        {"type": ["object", "array"]},
        {"type": ["object", "array"], "items": INTEGER, "maxProperties": 5},
        {"oneOf": [OBJECT, array_of(INTEGER)]},
        any_of(PAGE, OBJECT),
        any_of(PAGE, array_of(INTEGER), {}),
    ],
)
def test_an_object_keeps_its_keys_where_any_object_fits(schema, value):
    assert coerced(record(body=schema), {"body": value}) == {"body": value}
    assert coerced(record(body=schema), json.dumps({"body": value})) == {"body": value}
    assert coerced(record(body=schema, n=INTEGER), {"body": value, "n": "1"}) == {"body": value, "n": 1}


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"allOf": [OBJECT, PAGE]}, {"maxRows": 1}, {"max_rows": 1}),
        (any_of({"not": {}}, PAGE), {"maxRows": 1}, {"max_rows": 1}),
        ({"type": ["object", "array"], "additionalProperties": False}, {"data": [1]}, [1]),
        (OBJECT | {"unevaluatedProperties": False}, {"a": 1}, "<invalid>"),
        (OBJECT | {"dependentSchemas": {"a": {"required": ["b"]}}}, {"a": 1}, "<invalid>"),
        ({"oneOf": [OBJECT, PAGE]}, {"sort": "a"}, "<invalid>"),
    ],
)
def test_a_schema_that_only_seems_to_take_any_object(schema, value, expected):
    assert coerced(schema, value) == expected


def test_a_listed_word_is_no_boolean_without_enum_case_either():
    assert coerced(any_of(BOOLEAN, {"enum": ["off"]}), "OFF", ["yes_no"]) == "<invalid>"


@pytest.mark.parametrize(
    "tag", ['<parameter name="max_rows">5', "<ns:parameter name='max_rows'>5", "<parameter=max_rows>\n5"]
)
def test_an_argument_inside_another(tag):
    for arguments in (
        {"sort": f"a</sort>{tag}"},
        str({"sort": tag}),
        '{"sort": "' + tag.replace('"', '\\"').replace("\n", "") + '"}',
    ):
        assert coerced(PAGE, arguments) == "<invalid>"
    assert coerced(PAGE, {"sort": tag, "max_rows": 1}) == {"sort": tag, "max_rows": 1}
    assert coerced(PAGE, {"sort": tag}, ()) == {"sort": tag}


def test_kinds_and_rules_are_outside_the_tuples_and_survive_pickling():
    report = Coercer(record(a=PAGE, b=INTEGER)).explain({"a": "{", "b": "x"})
    faults = pickle.loads(pickle.dumps(report.errors))
    assert [(len(fault), fault.kind) for fault in faults] == [(4, "truncated"), (4, "invalid")]
    with pytest.raises(CoercionError) as caught:
        Coercer(PAGE, max_size=5).coerce('{"sort": "a"}')
    assert pickle.loads(pickle.dumps(caught.value)).kind == "too_large"
    [change] = pickle.loads(pickle.dumps(Coercer(BOOLEAN, lenient=["recommended"]).explain("on").changes))
    assert (change, change.rule) == (Change("", "on", True), "yes_no")


def test_each_change_names_its_rule():
    schema = record(
        max_rows=INTEGER, tags=NAMES, id=STRING, mode={"enum": ["a"]}, note=INTEGER, one=INTEGER, raw=STRING
    )
    arguments = "{'arguments': {'maxRows': '5', 'tags': 'x', 'id': 7, 'mode': 'A', 'note': '', 'one': ['1'], 'raw': {}}}"
    changes = Coercer(schema, lenient=["recommended", "stringify"]).explain(arguments).changes
    assert [(change.pointer, change.rule) for change in changes] == [
        ("", "repair_syntax"),
        ("", "unwrap"),
        ("", "key_case"),
        ("/max_rows", "type"),
        ("/tags", "wrap_single"),
        ("/id", "stringify_integers"),
        ("/mode", "enum_case"),
        ("/note", "drop_empty"),
        ("/one", "unwrap"),
        ("/one", "type"),
        ("/raw", "stringify"),
    ]


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {"name": "list_rows", "strict": True, "parameters": PAGE}},
        {"type": "function", "name": "list_rows", "parameters": PAGE},
        {"name": "list_rows", "description": "Lists.", "input_schema": PAGE},
        {"name": "list_rows", "title": "List", "inputSchema": PAGE, "outputSchema": {}},
        {"name": "list_rows", "parametersJsonSchema": PAGE},
        {"toolSpec": {"name": "list_rows", "inputSchema": {"json": PAGE}}},
        {"type": "json_schema", "json_schema": {"name": "list_rows", "schema": PAGE}},
    ],
)
def test_a_definition_is_read_as_the_schema_inside_it(definition):
    assert coerced(definition, {"max_rows": "many"}) == "<invalid>"
    assert coerced(definition, {"listRows": {"max_rows": "5"}}) == {"max_rows": 5}


def test_what_is_and_is_not_a_definition():
    assert coerced({"name": "ping", "description": "Pings."}, 5) == "<invalid>"
    assert coerced({"name": "ping", "parameters": {}}, "") == {}
    assert coerced(INTEGER | {"name": "n", "schema": STRING}, "5") == 5


def test_a_root_with_properties_and_no_type():
    schema = {"properties": {"n": INTEGER}}
    outcomes = [
        coerced(schema, text)
        for text in ('{"n": "2"}', b'{"n": 2}', '```json\n{"n": 2}\n```', '{"n": "x"}', '{"n', "plain")
    ]
    assert outcomes == [{"n": 2}] * 3 + ["<invalid>", "<truncated>", "plain"]
    assert [str(fault) for fault in Coercer(schema).explain('{"n": []}').errors] == [
        "/n: expected an integer, got an array of length 0"
    ]


def test_schemas_as_generators_write_them():
    assert coerced({"type": "object", "properties": None, "required": {}}, "{}") == {}
    assert coerced({"type": "NUMBER", "enum": ["1.5", "2"]}, "1.5") == 1.5
    inner = array_of({"$ref": "#/$defs/N"}) | {"$defs": {"N": INTEGER}}
    assert coerced(record(a=any_of(inner), b=inner), {"a": ["1"]}) == {"a": [1]}
    with pytest.raises(SchemaError, match="cannot be resolved"):
        Coercer(record(a=inner, b=inner | {"$defs": {"N": STRING}}))


def test_data_in_a_schema_does_not_change_its_draft():
    closed = record(items=NAMES) | {"unevaluatedProperties": False}
    for extra in (
        {"dependentRequired": {"items": []}},
        {"x-layout": {"items": ["a"]}},
        {"ui": [{"$id": "a#b"}]},
    ):
        assert coerced(closed | extra, {"admin": True}, ()) == "<invalid>"


class Owner(BaseModel):
    name: str = ""


class Search(BaseModel):
    model_config = ConfigDict(populate_by_name=True)
    name: str = ""
    owner: Owner | None = Field(None, validation_alias=AliasChoices("owner", "data"))
    limit: int = Field(10, validation_alias=AliasPath("params", "limit"))
    page_size: int = Field(1, alias="size")
    pagesize: int = 2


@dataclasses.dataclass
class Row:
    name: str = ""
    owner: Annotated[Owner | None, Field(validation_alias=AliasChoices("owner", "input"))] = None


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (Search, {"data": {"name": "a"}}),
        (Search, {"params": {"limit": 5}}),
        (Search, {"page_size": 5}),
        (Row, {"input": {"name": "a"}}),
    ],
)
def test_no_option_touches_a_key_that_the_class_reads(kind, arguments):
    assert coerced(TypeAdapter(kind), arguments) == arguments


def test_a_key_that_the_class_would_ignore_is_still_mended():
    class Plain(BaseModel):
        page_size: int = Field(1, alias="pageSize")

    assert coerced(Plain, {"page_size": 5}) == {"pageSize": 5}


def test_what_else_a_class_knows():
    class Code(BaseModel):
        code: str = Field(pattern=re.compile("^a.b$", re.IGNORECASE | re.DOTALL))

    either = Annotated[Annotated[Code, Tag("a")] | Annotated[Owner, Tag("b")], Discriminator(lambda _: "a")]
    assert (
        coerced(TypeAdapter(either), {"code": "A\nB"}) == coerced(Code, {"code": "A\nB"}) == {"code": "A\nB"}
    )
    assert coerced(Code, {"code": "ab"}) == "<invalid>"


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2024-02-29", "2023-02-29"),
        ("date-time", "2024-01-01T10:00:00+02:00", "2024-01-01"),
        ("email", "a@b.example", "a"),
        ("decimal", "1.50", "1,50"),
    ],
)
def test_formats_are_checked_on_request(name, good, bad):
    schema = record(at=any_of(STRING | {"format": name}, {"type": "null"}))
    checking = pickle.loads(pickle.dumps(Coercer(schema, formats=True)))
    assert checking.coerce(f'{{"at": "{good}"}}') == {"at": good}
    for arguments in ({"at": bad}, f'{{"at": "{bad}"}}'):
        assert name in checking.explain(arguments).remaining[0].message
        assert Coercer(schema).explain(arguments).ok


@pytest.mark.skipif(not hasattr(sys, "set_int_max_str_digits"), reason="this Python has no limit on digits")
def test_a_lower_limit_on_digits_raises_nothing():
    with digit_limit(640):
        assert Coercer(INTEGER).explain("1" + "0" * 999).value == 10**999


def test_nested_changes_share_their_values():
    chain = {"type": "object", "properties": {"next_one": {"$ref": "#"}}}
    outer, inner = Coercer(chain, lenient=["key_case"]).explain('{"nextOne": {"nextOne": {}}}').changes[-2:]
    assert outer.before["nextOne"] is inner.before == {"nextOne": {}}
