"""The five points between steps convert on a signal, and only then."""

import collections
import copy
import json
import types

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
    merge_script_output,
    resolve,
)
from support.helpers import assert_same, nested
from support.strategies import CONTEXTS, PATHS

STDOUT = json.dumps({"items": [{"id": 1, "tags": ["a"]}, {"id": 2}], "none": None, "text": "plain"}) + "\n"
CONTEXT = {"fetch": {"stdout": STDOUT}, "list": "[1, 2]\n", "digits": "0042", "n": 7, "map": {"k": "\xe9"}}


def error_of(parameters, context=CONTEXT, types=None):
    compiled = Params(parameters, types)
    with pytest.raises(TemplateError) as caught:
        compiled.resolve(context)
    return caught.value


def test_prose_with_a_fenced_example_comes_through_every_point_whole():
    answer = 'Use this shape:\n\n```json\n{"items": [1, 2]}\n```\n\nThen retry.'
    context = {"llm": {"response": answer}}
    template = "${llm.response}"
    assert lookup("llm.response.items", context) == (False, None)
    assert resolve({"k": template}, context, auto_parse=True).value == {"k": answer}
    for declared in ("dict", "list", "str", None):
        assert coerce_declared(answer, declared) is answer
    assert Params({"k": template}, {"k": "str"}).resolve(context) == {"k": answer}
    assert Params({"k": ["${item}"]}, auto_parse=True).resolve_batch([answer], context) == [{"k": [answer]}]
    assert for_display(context) == context
    assert merge_script_output(answer, last_line=True) == {"stdout": answer, "stderr": "", "exit_code": 0}
    with pytest.raises(TemplateError, match="expected a list"):
        batch_items(template, context)


@pytest.mark.parametrize(
    ("value", "declared", "expected"),
    [
        (' {"a": 1}\n', "dict", {"a": 1}),
        ('{"a": 1}', "Object", {"a": 1}),
        ('{"a": 1}', "dict[str, int | None]", {"a": 1}),
        ("[1]", "list", [1]),
        ("[1]", "array", [1]),
        ("[1]", "list[int]", [1]),
        (
            {"a": ["\xe9\U0001f600\x7f", 1.0, None]},
            "str",
            json.dumps({"a": ["\xe9\U0001f600\x7f", 1.0, None]}),
        ),
        ([], "string", "[]"),
    ],
)
def test_declared_types_convert(value, declared, expected):
    assert_same(coerce_declared(value, declared), expected)


@pytest.mark.parametrize(
    ("value", "declared"),
    [
        ("[1]", "dict"),
        ('{"a": 1}', "list"),
        ('"[1]"', "list"),
        ("[1", "list"),
        ("null", "dict"),
        ("12", "int"),
        ("true", "bool"),
        ("[1]", None),
        ("[1]", "any"),
        ("[1]", "str"),
        ("[1]", "list[int] | str"),
        (["a"], "string[]"),
        (12, "str"),
        ((1, 2), "str"),
    ],
)
def test_anything_else_comes_back_as_it_is(value, declared):
    assert coerce_declared(value, declared) is value


def test_a_container_that_has_no_json_text_comes_back_with_a_warning(caplog):
    value = [{1, 2}]
    assert coerce_declared(value, "str") is value
    assert "type set" in caplog.text


def test_auto_parse_reads_whole_templates_inside_a_dict_or_list():
    params = Params(
        {
            "raw": "${list}",
            "declared": "${list}\n",
            "inline": {"list": "${list}", "digits": "${digits}", "quoted": " ${list}"},
            "composed": "[${n}]",
            "static": "[1]",
            "as_text": "${map}",
            "inline_as_text": ["${list}"],
            "stays_text": "${list}",
            "number": "${digits}",
        },
        types={"declared": "list", "composed": "list", "static": "list", "number": "int", "absent": "dict"}
        | dict.fromkeys(["as_text", "inline_as_text", "stays_text"], "str"),
        auto_parse=True,
    )
    assert_same(
        params.resolve(CONTEXT),
        {
            "raw": "[1, 2]\n",
            "declared": [1, 2],
            "inline": {"list": [1, 2], "digits": "0042", "quoted": " [1, 2]\n"},
            "composed": [7],
            "static": [1],
            "as_text": '{"k": "\\u00e9"}',
            "inline_as_text": "[[1, 2]]",
            "stays_text": "[1, 2]\n",
            "number": 42,
        },
    )


@given(st.lists(PATHS.map("${{{}}}".format), max_size=3), CONTEXTS)
def test_whole_templates_give_what_resolve_gives(value, context):
    expected = resolve(value, context, auto_parse=True)
    if expected.ok:
        assert_same(Params({"p": value}, auto_parse=True).resolve(context), {"p": expected.value})
    else:
        assert error_of({"p": value}, context).parameter.startswith("p")


def test_params_share_nothing_with_their_source_or_between_results():
    source = {"a": [1, {"b": []}, "${n}", [], 2], "c": {}}
    params = Params(types.MappingProxyType(source))
    source["a"][1]["b"].append("late")
    first = params.resolve(CONTEXT)
    first["a"][1]["b"].append(1)
    first["c"]["k"] = 1
    assert params.resolve(CONTEXT) == {"a": [1, {"b": []}, 7, [], 2], "c": {}}


def test_a_typo_names_its_segment_and_the_nearest_key():
    error = error_of({"body": {"ids": [0, "${fetch.stdout.itmes[0]}"]}})
    assert str(error) == (
        "parameter 'body.ids[1]': cannot resolve ${fetch.stdout.itmes[0]}: "
        "fetch.stdout has no key 'itmes' (did you mean 'items'?)"
    )
    assert (error.parameter, error.path) == ("body.ids[1]", "fetch.stdout.itmes[0]")
    assert (error.segment, error.suggestion, error.problem, error.index) == ("itmes", "items", None, None)


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("${fecth.stdout}", "the context has no key 'fecth' (did you mean 'fetch'?)"),
        ("${map.zzz}", "(it has 'k')"),
        ("${fetch.stdout.items[2]}", "[2] is out of range: fetch.stdout.items has length 2"),
        ("${list[${n}]}", "[${n}] is out of range: list has length 2"),
        ("${list[${digits}]}", "must be an integer, but is text"),
        ("${list[${mpa.k}]}", "no key 'mpa' (did you mean 'map'?)"),
        ("${fetch.stdout.items.id}", "cannot read id from fetch.stdout.items, which is a list of length 2"),
        ("${map[0]}", "which is a dict with the keys 'k'"),
        ("${fetch.stdout.none.x}", "which is None"),
        ("${fetch.stdout.text.x}", "expected a JSON value at line 1, column 1"),
        (
            "a ${x ?? map.y} b",
            "no key 'x' (it has 'fetch', 'list', 'digits', 'n', 'map'); map has no key 'y'",
        ),
    ],
)
def test_errors_say_what_failed(template, words):
    assert words in str(error_of({"p": template}))


@pytest.mark.parametrize(
    ("stdout", "kind", "words"),
    [
        ('{"a":\n [1, 2', "truncated", "cut off at line 2, column 7"),
        ("{'a': 1}", "syntax", "expected a key in double quotes"),
        ('{"a": "' + "x" * DEFAULT_MAX_JSON_SIZE + '"}', "too_large", "size limit"),
    ],
    ids=["cut_off", "broken", "too_large"],
)
def test_a_stdout_that_does_not_parse_says_why(stdout, kind, words):
    context = {"step": {"stdout": stdout}}
    with pytest.raises(TemplateError) as in_batch:
        batch_items("${step.stdout}", context)
    by_path = error_of({"p": "${step.stdout.a}"}, context)
    by_type = error_of({"p": "${step.stdout}"}, context, {"p": "dict"})
    for error in (by_path, by_type, in_batch.value):
        assert error.problem.kind == kind
        assert words in str(error)
        assert len(str(error)) < 400


@pytest.mark.parametrize(
    ("value", "declared", "words"),
    [
        ("${list}", "dict", "expected a dict, but ${list} is a list of length 2"),
        ("${map}", "array", "expected a list, but ${map} is a dict"),
        (["${n}"], "object", "expected a dict, but the value is a list of length 1"),
        ([{1}], "str", "holds a value of type set"),
    ],
)
def test_a_container_of_the_wrong_type_is_an_error(value, declared, words):
    with pytest.raises(TemplateError) as caught:
        Params({"p": value}, {"p": declared}).resolve(CONTEXT)
    assert words in str(caught.value)


def test_bad_params_are_refused():
    cycle = {}
    cycle["self"] = [cycle]
    with pytest.raises(TemplateError, match="cyclic"):
        Params(cycle)
    with pytest.raises(TypeError, match="params must be a mapping, not list"):
        Params([])


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("${list}", [1, 2]),
        ("  ${fetch.stdout.items[0].tags} ", ["a"]),
        ("[7, 8]", [7, 8]),
        ((7, 8), [7, 8]),
        ("${missing ?? []}", []),
        (["${list}", "${digits}", {"n": "${n}"}], ["${list}", "${digits}", {"n": "${n}"}]),
    ],
)
def test_batch_items(items, expected):
    assert_same(batch_items(items, CONTEXT), expected)


@pytest.mark.parametrize(
    ("items", "words"),
    [
        ("${fetch.stdout}", "is a dict with the keys 'items'"),
        ("${n}", "is an int"),
        ("${lsit}", "did you mean 'list'?"),
        ("[${n}, 8]", "not parsed as JSON"),
        ("${list | lnes}", "unknown filter 'lnes'"),
        (None, "the value is None"),
    ],
)
def test_batch_items_that_are_no_list(items, words):
    with pytest.raises(TemplateError, match="batch items") as caught:
        batch_items(items, CONTEXT)
    assert words in str(caught.value)


def test_a_batch_binds_the_item_and_its_index_over_an_unchanged_context():
    context = collections.defaultdict(list, CONTEXT, row="hidden", rows=["${n}", '{"id": 5}'])
    before = copy.deepcopy(context)
    params = Params(
        {"row": "${row}", "id": "${fetch.stdout.items[${__index__}].id}", "own": "${row.id ?? 0}"}
    )
    assert params.resolve_batch("${rows}", context, alias="row") == [
        {"row": "${n}", "id": 1, "own": 0},
        {"row": '{"id": 5}', "id": 2, "own": 5},
    ]
    assert context == before


def test_a_batch_names_the_item_that_fails():
    with pytest.raises(TemplateError, match=r"^item 1: parameter 'tags'") as caught:
        Params({"tags": "${item.tags}"}).resolve_batch("${fetch.stdout.items}", CONTEXT)
    assert caught.value.index == 1
    with pytest.raises(TemplateError, match="did you mean 'item'"):
        Params({"id": "${itme.id}"}).resolve_batch([1], CONTEXT)


def test_display_unfolds_containers_at_any_depth_and_changes_nothing():
    value = {"out": [json.dumps({"inner": json.dumps([1]), "id": "12"})], "flag": "true", "cut": "[1,"}
    before = copy.deepcopy(value)
    assert for_display(value) == {"out": [{"inner": [1], "id": "12"}], "flag": "true", "cut": "[1,"}
    assert value == before
    assert for_display(" [1] ") == [1]


def test_display_of_deep_text_in_a_deep_value():
    assert_same(for_display(nested(1024, "[" * 1024 + "1" + "]" * 1024)), nested(2048, 1))
    with pytest.raises(ValueError, match="too deep"):
        for_display(["[]", nested(1024)])
