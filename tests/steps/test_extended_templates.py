"""Any key, indexes from the end, filters, and batches one item at a time."""

import html
import io
import itertools
import json
import os
import shlex
import subprocess
import tracemalloc
import urllib.parse

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastcoerce import (
    DEFAULT_MAX_JSON_SIZE,
    Params,
    TemplateError,
    batch_items,
    coerce_declared,
    for_display,
    lookup,
    resolve,
)
from support.helpers import assert_same, field_cases

DATA = {
    "a b": {'x"}??': 1, "": 2},
    "rows": [[1, 2], [3, 4]],
    "long": list(range(100)),
    "s": " a&b \n",
    "none": None,
    "t": True,
}


def value_of(template, context=DATA, types=None):
    return Params({"p": template}, types).resolve(context)["p"]


@pytest.mark.parametrize("case", field_cases("params", "messy.jsonl"))
def test_reported_templates(case):
    assert value_of(case["template"], case["context"]) == case["expect"]


@pytest.mark.parametrize("data", [DATA, json.dumps(DATA)], ids=["objects", "text"])
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (r'${d["a b"]["x\"}??"]}', 1),
        ('${["d"]["a\\u0020b"][""]}', 2),
        ("${d.rows[-1][0]}", 3),
        ("${d.long[-1]} ${d.long[-100]} ${d.long[-2]}", "99 0 98"),
        ("${d.rows[${d.rows[0][0]}][-2]}", 3),
        ("${d.rows[-3] ?? d.s[-1] ?? d[-1] ?? 0}", 0),
        ("${d.s|trim|url}", "a%26b"),
        ("${d.s | trim | json | html}", "&quot;a&amp;b&quot;"),
        ('${d.gone ?? "a b" | shell}', "'a b'"),
        ("${d.none | json} ${d.t | json}", "null true"),
        ("${d.rows | json | parse}", [[1, 2], [3, 4]]),
        ("${d.s | lines}", [" a&b "]),
        (["${d.rows | json}"], ["[[1, 2], [3, 4]]"]),
    ],
)
def test_the_extended_language(template, expected, data):
    for _ in range(3):
        assert_same(value_of(template, {"d": data}), expected)
        assert_same(resolve(template, {"d": data}, extended=True, auto_parse=True).value, expected)
        assert resolve(template, {"d": data}).issues


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("${s | qqq}", "known: json, url"),
        ("${s | url ?? t}", "malformed"),
        ("${rows[-0]}", "malformed"),
        ('${["a b}', "malformed"),
        ("${rows[-3]}", "[-3] is out of range: rows has length 2"),
        ('${["a c"]}', "did you mean 'a b'?"),
        ("${set | json}", "holds a value of type set"),
        ("${nul | shell}", "NUL"),
    ],
)
def test_errors(template, words):
    context = DATA | {"set": [{1}], "nul": "a\0"}
    with pytest.raises(TemplateError) as caught:
        value_of(template, context)
    assert words in caught.value.message
    assert resolve(template, context, extended=True).value == template


def test_a_declared_type_applies_to_what_a_filter_gives():
    assert value_of("${s | trim}", {"s": " [1] "}, {"p": "list"}) == [1]


@given(
    st.text(
        st.characters(exclude_characters="\0", exclude_categories=["Cs"]) | st.sampled_from(" '\"$`\\/&<${a}")
    )
)
def test_filters_agree_with_the_standard_library(text):
    filters = {
        "json": json.dumps(text, ensure_ascii=False),
        "url": urllib.parse.quote(text, safe=""),
        "html": html.escape(text),
        "trim": text.strip(),
    }
    assert {name: value_of(f"${{a | {name}}}", {"a": text}) for name in filters} == filters
    assert value_of("ls ${a | shell}", {"a": text}) == f"ls {shlex.quote(text)}"


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_a_shell_sees_one_word():
    text = 'it\'s $HOME; `id` "a" *\n\\'
    command = value_of("printf '<%s>' ${a | shell}", {"a": text})
    assert subprocess.run(command, shell=True, capture_output=True, text=True).stdout == f"<{text}>"


def test_iter_batch_takes_data_as_data_and_goes_on_after_a_bad_item():
    results = Params({"n": "${row.n}", "at": "${__index__}"}).iter_batch(
        [{"n": "${secret}"}, {}, '{"n": 3}'], {"secret": 1}, alias="row"
    )
    assert next(results) == {"n": "${secret}", "at": 0}
    with pytest.raises(TemplateError, match="item 1"):
        next(results)
    assert list(results) == [{"n": 3, "at": 2}]


def test_iter_batch_takes_constant_memory():
    items = (json.dumps({"n": n, "pad": "x" * 20_000}) for n in itertools.count())
    results = Params({"n": "${item.n}", "all": ["${item}"]}).iter_batch(items, {})
    tracemalloc.start()
    try:
        assert sum(result["n"] for result in itertools.islice(results, 5000)) == sum(range(5000))
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_an_iterator_that_is_entered_again_says_so():
    results = Params({}).iter_batch(iter(lambda: next(results), None), {})
    with pytest.raises(ValueError, match="already running"):
        next(results)


def test_json_lines_as_items():
    text, params = '\ufeff{"n": 1}\r\n\r\n {"n": "a\u2028b"}\n{"n": [3]}', Params({"n": "${item.n}"})
    expected = [{"n": 1}, {"n": "a\u2028b"}, {"n": [3]}]
    assert batch_items("${out}", {"out": text}, lines=True) == expected
    assert params.resolve_batch("${out}", {"out": text}, lines=True) == expected
    for items in "${out}", io.BytesIO(text.encode()), text.split("\n"):
        assert list(params.iter_batch(items, {"out": text}, lines=True)) == expected
    assert batch_items("${out}", {"out": "[1, 2]\n"}, lines=True) == [[1, 2]]
    assert batch_items("${out}", {"out": ""}, lines=True) == []
    with pytest.raises(TemplateError, match="line 3 is not JSON: cut off at column 6") as caught:
        batch_items("${out}", {"out": '1\n\n{"n":'}, lines=True)
    assert caught.value.problem.kind == "truncated"


def succeeds(call):
    try:
        return bool(call())
    except TemplateError as error:
        return error.problem.kind != "too_large"


def test_max_size_can_be_raised_everywhere():
    text = json.dumps([1, "x" * DEFAULT_MAX_JSON_SIZE])
    context = {"s": text}
    calls = [
        lambda **size: lookup("s[0]", context, **size)[0],
        lambda **size: resolve("${s[0]}", context, **size).ok,
        lambda **size: succeeds(lambda: Params({"p": "${s[0] ?? 0}"}, **size).resolve(context)),
        lambda **size: succeeds(lambda: Params({"p": "${s}"}, {"p": "list"}, **size).resolve(context)),
        lambda **size: succeeds(lambda: batch_items("${s}", context, **size)),
        lambda **size: coerce_declared(text, "list", **size) != text,
        lambda **size: for_display(text, **size) != text,
    ]
    assert [(call(), call(max_size=2**30), call()) for call in calls] == [(False, True, False)] * len(calls)
