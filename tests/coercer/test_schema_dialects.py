"""Valid input is not refused, whoever wrote the schema."""

import collections
import json
import pickle
import sys

import pydantic
import pytest

from fastcoerce import Coercer, SchemaError, coerce_args, coerce_declared, resolve
from support.schemas import INTEGER, REFUSED, STRING, check, record

DRAFTS = [
    "http://json-schema.org/draft-04/schema#",
    "http://json-schema.org/draft-07/schema#",
    "https://json-schema.org/draft/2020-12/schema",
]


def fits(schema, value):
    return Coercer(schema).explain(value).ok


@pytest.mark.parametrize("draft", DRAFTS)
@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\w+$", "Jose", "Jos\xe9"),
        (r"^a.c$", "abc", "a\nc"),
        (r"^(?P<word>[a-z\_]+)$", "a_b", "A"),
        (r"^[\p{L}][\p{L}\p{N}_]{0,254}$", "\xe9" * 255, "\xe9" * 256),
        (r"^(\p{L}{2,40} ?){1,50}$", "ab cd", "ab 1"),
        (r"^[]\p{L}]{3,300}\x41{2}$", "a]bAA", "a]AA"),
        (r"\p{Lu}{20}", "x" + "\xc9" * 20, "\xc9" * 19),
    ],
)
def test_a_pattern_means_the_same_wherever_it_stands(draft, pattern, good, bad):
    other = {"pattern": r"(?i)\Aother\z"}
    schema = {"$schema": draft, "properties": {"v": {"pattern": pattern}, "other": other}}
    assert fits(schema, {"v": good})
    [fault] = Coercer(schema).explain({"v": bad}).errors
    assert (fault.pointer, fault.keyword) == ("/v", "pattern")
    assert pattern in fault.message
    by_key = {
        "$schema": draft,
        "patternProperties": {pattern: {"type": "integer"}},
        "properties": {"other": other},
    }
    assert coerce_args({good: "1", bad: "1"}, by_key) == {good: 1, bad: "1"}


def test_a_schema_with_patterns_is_still_checked():
    with pytest.raises(SchemaError, match="#/properties/a/minimum"):
        Coercer({"pattern": "a", "properties": {"a": {"minimum": "1"}}})


def test_a_reference_may_lead_through_a_pattern():
    schema = {
        "patternProperties": {r"^\d.": {"type": "integer"}},
        "items": {"$ref": r"#/patternProperties/%5E%5Cd."},
    }
    assert coerce_args(["1"], schema) == [1]


def test_a_models_pattern_knows_unicode_even_after_pickling():
    class Guest(pydantic.BaseModel):
        name: str = pydantic.Field(pattern=r"^\w+$")

    assert pickle.loads(pickle.dumps(Coercer(Guest))).explain({"name": "Jos\xe9"}).ok
    assert not fits(Guest.model_json_schema(), {"name": "Jos\xe9"})


@pytest.mark.parametrize(
    "schema",
    [{"pattern": r"^(a|aa)+\1b"}, {"not": {"pattern": r"^(a|aa)+\1b"}}],
    ids=["plain", "negated"],
)
@pytest.mark.parametrize("keyword", ["additionalProperties", "unevaluatedProperties"])
def test_a_pattern_that_gives_up_says_so(schema, keyword):
    report = Coercer({keyword: schema}).explain({"v": "a" * 80})
    assert "limit on backtracking" in report.errors[0].message


def test_patterns_that_are_too_large_are_refused_as_such():
    with pytest.raises(SchemaError, match="size limit of 32 MiB"):
        Coercer({"pattern": r"\p{L}" * 1000})
    with pytest.raises(SchemaError, match="size limit of 512 MiB"):
        Coercer({"anyOf": [{"pattern": rf"\p{{L}}{{200}}{n}"} for n in range(100)]})


@pytest.mark.parametrize("encoding", ["base16", "base32", "base32hex", "base64", "base64url"])
def test_content_encodings_are_annotations(encoding):
    assert fits(
        {"$schema": DRAFTS[1], "contentEncoding": encoding, "contentMediaType": "application/json"}, "?!"
    )


@pytest.mark.parametrize("sequence", [collections.UserList, collections.deque, tuple])
def test_any_sequence_is_an_array(sequence):
    assert coerce_args({"n": sequence(["1"])}, {"properties": {"n": {"items": {"type": "integer"}}}}) == {
        "n": [1]
    }


@pytest.mark.parametrize(
    "value",
    [b"1", bytearray(b"1"), memoryview(b"1"), collections.UserString("1")],
    ids=lambda it: type(it).__name__,
)
def test_text_and_bytes_are_no_arrays(value):
    assert type(value).__name__ in Coercer({}).explain(value).errors[0].message


@pytest.mark.skipif(sys.version_info < (3, 15), reason="frozendict is new in 3.15")
def test_a_frozendict_is_written_as_json():
    frozen = frozendict(a=1)  # noqa: F821
    assert coerce_declared(frozen, "str") == '{"a": 1}'
    assert resolve("<${v}>", {"v": [frozen]}).value == '<[{"a": 1}]>'


def test_max_size_limits_text_that_is_read():
    coercer = Coercer({"properties": {"a": {"type": "array"}}}, max_size=5)
    assert coercer.coerce({"a": " [1,2] ", "note": "longer than five"})["a"] == [1, 2]
    assert "size limit of 5" in pickle.loads(pickle.dumps(coercer)).explain({"a": "[1, 2]"}).errors[0].note


ORDER = record(qty=INTEGER) | {"required": ["qty"]}


@pytest.mark.parametrize(
    "wrapped",
    [
        {"functionDeclarations": [{"name": "order", "parameters": ORDER}]},
        {
            "function_declarations": [
                {"name": "order", "response_json_schema": STRING, "parameters_json_schema": ORDER}
            ]
        },
        {"response_mime_type": "application/json", "response_schema": ORDER},
        {"generationConfig": {"responseJsonSchema": ORDER}},
        {"response_format": {"type": "json_schema", "json_schema": {"name": "order", "schema": ORDER}}},
        {"text": {"format": {"type": "json_schema", "name": "order", "schema": ORDER}}},
        {"output_config": {"format": {"type": "json_schema", "schema": ORDER}}},
        {"type": "json_object", "json_schema": ORDER},
        {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": {"schema": json.dumps(ORDER)}}}},
        {"ref": "#/defs/title", "defs": {"title": ORDER}},
        {"any_of": [ORDER]},
    ],
    ids=lambda wrapped: next(iter(wrapped)),
)
def test_a_schema_in_a_providers_wrapper(wrapped):
    check(wrapped, {"qty": "2"}, {"qty": 2})
    check(wrapped, {"qty": "many"}, REFUSED)


def test_json_mode_takes_any_object():
    check({"type": "json_object"}, '{"a": "1"}', {"a": "1"})
    check({"type": "json_object"}, [1], REFUSED)


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"city": "string", "days": "integer"}, '"city", "days"'),
        ({"name": "string"}, "accept everything"),
        ({"id": "integer", "title": "string"}, "accept everything"),
        ({"name": "order", "parameters": {"qty": INTEGER}}, '"qty"'),
        ({"newProvidersFormat": ORDER}, "accept everything"),
        ({"functionDeclarations": [{"name": "a"}, {"name": "b"}]}, "2 tools"),
        ({"name": "order", "schema": '{"type": '}, "not JSON"),
    ],
)
def test_what_would_accept_everything_by_mistake(schema, words):
    with pytest.raises(SchemaError, match=words):
        Coercer(schema)


@pytest.mark.parametrize(
    "schema", [{}, {"description": "Anything"}, {"x-own": 1, "own": 2}, {"$comment": "Any"}]
)
def test_what_accepts_everything_on_purpose(schema):
    check(schema, [1], [1])
