"""A parameter comes back with its declared type, or `Params` raises."""

import datetime
import pickle
import types
import typing

import pydantic
import pytest

from fastcoerce import RECOMMENDED, Coercer, Params, TemplateError
from support.helpers import assert_same
from support.schemas import record

ORDER = record(qty={"type": "integer", "maximum": 9}, zip={"type": "string"})
TODAY = datetime.date(2026, 1, 2)


class Order(pydantic.BaseModel):
    qty: int


def declared(kind, value, template="${v}"):
    return Params({"p": template}, {"p": kind}).resolve({"v": value})["p"]


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("int", " -5\r\n", -5),
        ("Integer", "75.0", 75),
        ("int", 5.0, 5),
        ("int", "1" * 30, int("1" * 30)),
        ("float", "1.5\n", 1.5),
        ("float", "2", 2.0),
        ("float", 2, 2.0),
        ("number", "2", 2),
        ("bool", "True\n", True),
        ("boolean", "false", False),
        ("str", 90210, "90210"),
        ("str", False, "false"),
        ("string", 0.0, "0.0"),
        ("str", (1, "\xe9"), '[1, "\\u00e9"]'),
        ("str", " 007\n", " 007\n"),
        ("dict", '\ufeff{"a": "1"}\n', {"a": "1"}),
        ("dict", types.MappingProxyType({"a": TODAY}), {"a": TODAY}),
        ("list", '"[\\"1\\"]"', ["1"]),
        ("list", (TODAY, "[1]"), [TODAY, "[1]"]),
        ("list[int]", '["1", 2.0]', [1, 2]),
        ("List[str]", '[3.10, {"v": 1.50}, "[1]", true]', ["3.10", '{"v": 1.50}', "[1]", "true"]),
        ("list[dict]", ['{"a": 1}', {"d": TODAY}], [{"a": 1}, {"d": TODAY}]),
        ("list[int | None]", ["null", None, "1"], [None, None, 1]),
        ("list[Book]", '["1"]', ["1"]),
        ("dict[str, list[bool]]", '{"a": "[\\"true\\"]"}', {"a": [True]}),
        ("dict[str, Any]", {"a": "1"}, {"a": "1"}),
        ("int | str", "5", "5"),
        ("str | int", 5, 5),
        ("str | float", 5, 5.0),
        ("float | int", "5", 5),
        ("list[int] | list[str]", ["1"], ["1"]),
        ("list[str] | str", "[1]", "[1]"),
        ("dict | list", "[1]", [1]),
        ("Optional[int]", "null", None),
        (int, "5", 5),
        (list[int] | None, '["5"]', [5]),
        (typing.Union[bool, int], "5", 5),  # noqa: UP007
        (ORDER, '{"qty": "2", "zip": "007"}', {"qty": 2, "zip": "007"}),
        (Order, {"qty": "2"}, {"qty": 2}),
        (Coercer(ORDER, lenient=RECOMMENDED), "{'Qty': '2',}", {"qty": 2}),
        *[(kind, None, None) for kind in ("int", "str", "list[int]", ORDER)],
        *[(kind, "5", "5") for kind in ("any", "uint", "int8", "set", "int | Path", "", None)],
    ],
    ids=lambda value: ascii(value)[:20].partition(" at ")[0],
)
def test_a_value_gets_its_type(kind, value, expected):
    assert_same(declared(kind, value), expected)


@pytest.mark.parametrize(
    ("kind", "value", "words"),
    [
        ("int", "five", "expected an int, but ${v} is text"),
        ("int", "1.5", "expected an int"),
        ("int", 1.5, "is of type float"),
        ("int", True, "is of type bool"),
        ("int", "", "expected an int"),
        ("int", "null", "expected an int"),
        ("float", "NaN", "expected a float"),
        ("float", 2**53 + 1, "expected a float"),
        ("bool", "yes", "expected a bool"),
        ("bool", 1, "is an int"),
        ("str", b"a", "is of type bytes"),
        ("str", TODAY, "is of type date"),
        ("str", [float("inf")], "NaN or infinity"),
        ("dict", "Not Found", "not parsed as JSON"),
        ("dict", "", "blank"),
        ("dict", Order(qty=1), "dataclass or model"),
        ("list", "a, b", "expected a list"),
        ("list", {1}, "of type set"),
        ("list[str]", ["a", None], "/1 in ${v} is None"),
        ("list[int]", "[1.0000000000000000001]", "/0 in ${v}"),
        ("dict[str, int]", {"a/b": "x"}, "/a~1b in ${v}"),
        ("list[int] | str", ["x"], "expected an int"),
        ("int | bool", "x", "expected an int or a bool"),
        (ORDER, '{"qty": 10}', "/qty: expected at most 9"),
        (ORDER, "", "blank"),
        (ORDER, "null", "fits the schema"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_or_it_is_refused(kind, value, words):
    with pytest.raises(TemplateError) as caught:
        declared(kind, value)
    assert words in caught.value.message
    assert (caught.value.parameter, caught.value.path) == ("p", "v")


def test_what_is_written_in_the_workflow_gets_its_type_too():
    value = '{"version": 3.10, "body": "{}"}'
    assert declared("list[str]", value, ["-n", 5, "${v.version}", "${v.body}", ["${v.version}"]]) == [
        "-n",
        "5",
        "3.10",
        "{}",
        "[3.10]",
    ]
    assert declared("str", value, {"v": "${v.version}"}) == '{"v": 3.10}'
    assert declared("int", 80, "${v}80") == 8080
    assert declared("int", None, "5") == 5
    with pytest.raises(TemplateError, match=r"'p\[0\]'"):
        declared("list[str]", None, ["${v}"])


def test_text_cannot_add_to_the_json_that_it_is_written_into():
    attack = '", "admin": true, "x": "\\'
    assert declared("dict", attack, '{"name": "\\"${v}"}') == {"name": '"' + attack}
    assert declared("dict", attack, '{"name": ${v | json}}') == {"name": attack}
    assert declared("list", "[1]\n", "[${v}, 2]") == [[1], 2]
    with pytest.raises(TemplateError, match="not one JSON value"):
        declared("dict", '1, "admin": true', '{"n": ${v}}')


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dcit", "'dict'"),
        ("Lsit[str]", "'list'"),
        ("list[strng]", "'string'"),
        ("interger | None", "'integer'"),
        ("list[int", "bracket"),
        ("list[" * 40 + "int" + "]" * 40, "32 levels"),
    ],
    ids=lambda text: text[:12],
)
def test_a_slip_in_a_name_shows_at_once(name, words):
    with pytest.raises(ValueError, match=words):
        Params({}, {"p": name})


def test_what_is_no_type_shows_at_once():
    with pytest.raises(TypeError, match="the type of 'p' must be"):
        Params({}, {"p": 5})


def test_signals_survive_pickling():
    params = Params({"a": ["${v}"], "b": "${v}"}, {"b": Coercer({"type": "array"})}, auto_parse=True)
    assert pickle.loads(pickle.dumps(params)).resolve({"v": "[1]"}) == {"a": [[1]], "b": [1]}
