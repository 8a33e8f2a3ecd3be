"""How `Params` writes a value into text, what `??` moves on from, and what shows when it is built."""

import collections
import dataclasses
import datetime
import decimal
import enum
import pathlib

import numpy
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastcoerce import Params, TemplateError, batch_items, has_templates, is_simple_template, resolve, scan

OUT = '{"v": 3.10, "list": [1e3, 0.0], "none": null, "nan": NaN, "inner": "{\\"v\\": 1.50}"}'


@dataclasses.dataclass
class Login:
    user: str


class Model(pydantic.BaseModel):
    user: str


class Level(enum.IntEnum):
    HIGH = 3


def filled(template, **context):
    return Params({"p": template}).resolve({"out": OUT} | context)["p"]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (True, "true"),
        (numpy.False_, "false"),
        (0.0, "0.0"),
        (1e22, "1e+22"),
        (Level.HIGH, "3"),
        ((None, "\xe9"), '[null, "\xe9"]'),
        (datetime.date(2026, 1, 2), "2026-01-02"),
        (decimal.Decimal("1.50"), "1.50"),
        (pathlib.PurePosixPath("a/b"), "a/b"),
    ],
)
def test_a_value_is_written_as_json_has_it(value, text):
    assert filled("<${a}|${a | trim}>", a=value) == f"<{text}|{text}>"


@pytest.mark.parametrize(
    "value",
    [
        None,
        b"a",
        bytearray(),
        {1},
        [b"a"],
        collections.deque(),
        numpy.zeros(2),
        object(),
        Login("a"),
        Model(user="a"),
        float("nan"),
        numpy.float32("inf"),
        {"k": [float("-inf")]},
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("template", ["<${a}>", "${a | shell}"])
def test_or_it_is_refused(value, template):
    with pytest.raises(TemplateError, match="its value") as caught:
        filled(template, a=value)
    assert caught.value.parameter == "p"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("${out.v} ${out.inner.v} ${out.list} ${gone ?? 2.50}", "3.10 1.50 [1e3, 0.0] 2.50"),
        ("${out.v | url}/${out.list | json}/${out.inner | parse}", '3.10/[1e3, 0.0]/{"v": 1.50}'),
        ("${out.v}", 3.1),
        ("${out.none}", None),
        ('${out.none ?? "x"}', "x"),
        ('<${out.none ?? gone ?? "x"}>', "<x>"),
        ('${out.none ?? "x y" | shell}', "'x y'"),
        ("${out.none | json} ${out.none ?? gone | json}", "null null"),
        ("${out.inner | parse}", {"v": 1.5}),
        ("${out.list | parse}", [1000.0, 0.0]),
        ('${gone ?? " 5 " | parse}', 5),
    ],
)
def test_numbers_keep_their_digits_and_null_is_not_nothing(template, expected):
    for _ in range(4):
        assert filled(template, out=OUT + " " * 300) == filled(template) == expected


def test_the_items_of_a_batch_keep_their_digits():
    params = Params({"tag": "py${item}"})
    expected = [{"tag": "py3.10"}, {"tag": "py[3.10]"}]
    assert (
        params.resolve_batch("[3.10, [3.10]]", {})
        == params.resolve_batch("3.10\n[3.10]", {}, lines=True)
        == expected
    )


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("<${out.none ?? gone}>", "is null"),
        ("${out.nan | json}", "NaN or infinity"),
        ("${out | parse | json}", "NaN or infinity"),
        ('${"a b" | parse}', "not parsed as JSON"),
        ("${out.list | lines}", "is a list"),
        ("${out.none | lines}", "is None"),
        ('${out.list[${out.inner}] ?? "x"}', "must be an integer"),
    ],
)
def test_errors(template, words):
    with pytest.raises(TemplateError, match=words):
        filled(template)


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1',
        " [",
        "[tru",
        "{'a': 1}",
        "[None]",
        '{"a": 1}\nwarning',
        '\ufeff{"a": 1}',
        '"{\\"a',
        b'{"a": 1}',
    ],
)
def test_a_default_does_not_hide_what_could_not_be_read(text):
    for template in (
        "${s.a ?? 0}",
        "<${gone ?? s.a ?? 0}>",
        "${nested.s.a ?? 0}",
        "${out.list[${s.a}] ?? 0}",
    ):
        with pytest.raises(TemplateError, match=r"not parsed as JSON|bytes"):
            filled(template, s=text, nested={"s": text})


@pytest.mark.parametrize("text", ["", "\n", "Not Found", "[INFO] ready", "404", "null", "{}", "[1]", None])
def test_but_stands_in_for_what_is_not_there(text):
    assert filled("${s.a ?? 0}", s=text) == 0


def test_lines():
    text = "\ufeffa b.py\r\n\n  \n  1.10\n[1]\u2028x"
    assert batch_items("${ls | lines}", {"ls": text}) == ["a b.py", "  1.10", "[1]\u2028x"]
    assert filled("${ls | lines}\n", ls="") == []


def test_resolve_still_writes_as_pflow_does():
    context = {"a": None, "b": True, "s": '{"v": 3.10}', "t": (1,), "cut": "["}
    assert (
        resolve("${a}|${b}|${s.v}|${t[0] ?? 0}|${cut.a ?? 1.50}", context, extended=True).value
        == "|True|3.1|0|1.5"
    )


@pytest.mark.parametrize("record", [Login("a"), Model(user="a"), collections.namedtuple("Row", "user")("a")])
def test_a_path_reads_declared_fields(record):
    assert filled("${rows[-1].user}", rows=(0, record)) == "a"
    with pytest.raises(TemplateError, match=r"did you mean 'user'|a list of length 1"):
        filled("${record.usr}", record=record)


def test_a_template_in_a_tuple_is_resolved():
    assert filled({"argv": ("ls", ("${a}",)), "size": (1, 2)}, a="x") == {
        "argv": ["ls", ["x"]],
        "size": (1, 2),
    }


@pytest.mark.parametrize(
    ("template", "segment", "suggestion"),
    [
        ("x=${d | uppr}", "uppr", "upper"),
        ("${d | url | shel}", "shel", "shell"),
        ("${HOME:-/}", ":", None),
        ("${a b}", "b", None),
        ("${a.}", "}", None),
        ("${a", "", None),
    ],
)
def test_a_malformed_template_is_refused_when_it_is_loaded(template, segment, suggestion):
    with pytest.raises(TemplateError, match="is malformed") as caught:
        Params({"ok": "${a}", "body": {"k": [template]}})
    assert (caught.value.parameter, caught.value.segment, caught.value.suggestion) == (
        "body.k[0]",
        segment,
        suggestion,
    )


def test_variables():
    params = Params({"a": ["${x.y | url}", "$${no}"], "b": '${z[${i}] ?? ["k"] ?? 0} ${x.y}', "${key}": 1})
    assert params.variables == {"x.y", "z[${i}]", "i", '["k"]'}


def test_inspecting_the_extended_language():
    for extended in (False, True):
        assert has_templates(["${a | url}"], extended=extended) is extended
        assert is_simple_template("${a[-1]}", extended=extended) is extended
        assert scan("${a | url}", extended=extended)[0].kind == ("expression" if extended else "issue")


@given(
    st.from_regex(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]{1,18})?([eE]-?[0-9])?", fullmatch=True).filter("-0".__ne__)
)
def test_any_number_is_written_as_it_came(number):
    assert Params({"p": "<${item}>"}).resolve_batch(f"[{number}]", {}) == [{"p": f"<{number}>"}]
