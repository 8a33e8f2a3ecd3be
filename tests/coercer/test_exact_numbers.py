"""A number keeps its digits unless it is converted, a conversion is exact or refused, and a result is valid."""

import decimal
import json
import math
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fastcoerce import Coercer, CoercionError, Parser
from fastcoerce._core import coerce_text, parse_text, render_text
from support.helpers import assert_same

LITERALS = st.from_regex(
    r"-?(0|[1-9][0-9]{0,24})(\.(0{1,22}[0-9]?|[0-9]{1,22}))?([eE][+-]?[0-9]{1,3})?", fullmatch=True
)


def exactly(text):
    return json.loads(text, parse_float=decimal.Decimal, parse_int=decimal.Decimal)


def command(schema, text):
    return coerce_text(Coercer(schema), text, False)[0]


@given(LITERALS)
def test_the_commands_keep_every_digit(literal):
    outputs = [
        parse_text(f"[{literal}]", "", 1000),
        f"[{parse_text(json.dumps(f'[{literal}]'), '[0]', 1000)}]",
        f"[{render_text(json.dumps({'k': '${n}'}), f'{{{chr(34)}n{chr(34)}: {literal}}}', None, None, 1000)[6:-2]}]",
        command({"items": {"type": "number"}}, f"[{literal}]"),
        command({"items": {"type": "number"}}, f'["{literal}"]'),
        command({"type": "array"}, f'"[{literal}]"'),
    ]
    assert [exactly(output) for output in outputs] == [[decimal.Decimal(literal)]] * len(outputs)


@given(LITERALS)
@example("1.000")
def test_an_integer_is_exact_or_refused(literal):
    exact, schema = decimal.Decimal(literal), {"type": "array", "items": {"type": "integer"}}
    if exact == exact.to_integral_value():
        assert_same(json.loads(command(schema, f"[{literal}]")), [int(exact)])
    else:
        with pytest.raises(CoercionError):
            command(schema, f"[{literal}]")
    for sent in ([literal], f"[{literal}]"):
        report = Coercer(schema).explain(sent)
        if sent == [literal] and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", literal):
            assert not report.ok
            continue
        assert report.ok == (exact == exact.to_integral_value()) or math.isinf(float(exact))
        assert not report.ok or report.value == [int(exact)]


@given(
    LITERALS,
    st.sampled_from(
        [
            {"oneOf": [{"type": "integer"}, {"type": "number"}]},
            {"type": "number", "not": {"type": "integer"}},
            {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
            {"type": "number", "exclusiveMinimum": 1},
        ]
    ),
)
def test_a_result_is_itself_valid(literal, schema):
    coercer = Coercer({"type": "array", "items": schema})
    for sent in ([literal], f"[{literal}]", ["1.00000000000000000001"], "[0.99999999999999999999]"):
        report = coercer.explain(sent)
        assert coercer.explain(report.value).ok if report.ok else report.errors


@pytest.mark.parametrize(
    ("text", "expected"),
    [("[9007199254740993.0]", [2**53 + 1]), ("[9007199254740992.0, 0.1, 1e22]", [2.0**53, 0.1, 1e22])],
)
def test_a_whole_number_that_no_float_holds_becomes_an_integer(text, expected):
    assert_same(Coercer({"type": "array"}).coerce(text), expected)


@pytest.mark.parametrize(
    ("schema", "value", "ok"),
    [
        ({"maximum": 2**64}, 2.0**64, True),
        ({"exclusiveMaximum": 2**64}, 2.0**64, False),
        ({"minimum": -(2**70)}, -(2.0**70), True),
        ({"maximum": 2.0**64}, 2**64 + 1, False),
        ({"const": 2**64}, 2.0**64, True),
        ({"maximum": math.inf, "minimum": -math.inf}, 1.5, True),
        ({"multipleOf": 0.1}, 0.3, True),
        ({"uniqueItems": True}, [2**64, 2.0**64], False),
        ({"uniqueItems": True}, [2**64 + 1, 2.0**64, 1, True, "1"], True),
        ({"uniqueItems": True}, [{"a": 1, "b": [0]}, {"b": [-0.0], "a": 1.0}], False),
        ({"uniqueItems": True}, ["\ud800", "\ud801", {"\ud800": 1}, {"\ud801": 1}], True),
        ({"uniqueItems": True}, [10**24 + n for n in range(100_000)], True),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_numbers_are_compared_exactly(schema, value, ok):
    assert Coercer(schema).explain(value).ok == ok


def test_the_command_writes_what_people_type_as_json():
    assert (
        command({"items": {"type": "number"}}, '[".5", "+1.50", "007.", "1.e2"]') == "[0.5, 1.50, 7.0, 1.0e2]"
    )


def test_the_command_judges_a_huge_exponent_without_writing_it_out():
    assert command({"items": {"type": "number", "minimum": 0}}, "[1e999999999]") == "[1e999999999]"
    for schema, text in [({"maximum": 5}, "1e999999999"), ({"maximum": 0}, "1e-400"), ({}, "[NaN]")]:
        with pytest.raises(CoercionError):
            command(schema, text)


def test_a_long_float_is_no_change():
    assert Parser({"type": "object"}).explain('{"x": [0.1234567890123456789]}').changes == ()
