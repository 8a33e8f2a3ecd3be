"""Templates resolve as the reference's do, and better where it fails."""

import collections
import datetime
import decimal
import enum
import html
import itertools
import json
import math
import random
import re
import shlex
import struct
import sys
import types

import pytest
from hypothesis import given

from fastcoerce import (
    Resolution,
    Segment,
    TemplateError,
    extract_variables,
    has_templates,
    is_simple_template,
    lookup,
    resolve,
    scan,
)
from support import reference
from support.helpers import READS_UNTIL_WARM, assert_same, field_cases, nested
from support.strategies import CONTEXTS, PARAMETERS, RAW_PATHS, TEMPLATES

RESOLVER = reference.templates.TemplateResolver


def assert_resolves_alike(value, context, reads=1):
    for auto_parse in (False, True):
        expected = reference.templates.resolve(value, context, auto_parse=auto_parse)
        for _ in range(reads):
            actual = resolve(value, context, auto_parse=auto_parse)
            assert_same(actual.value, expected.value)
            assert (actual.unresolved, actual.issues, actual.ok) == (
                expected.unresolved,
                expected.issues,
                expected.ok,
            )


def assert_scans_alike(text):
    expected = [
        ("text", segment.text)
        if hasattr(segment, "text")
        else (type(segment).__name__.lower(), segment.raw, segment.span)
        for segment in reference.templates.parse(text).segments
    ]
    segments = scan(text)
    assert [segment[:2] if segment.kind == "text" else segment for segment in segments] == expected
    assert "".join(text[slice(*segment.span)] for segment in segments) == text
    assert has_templates([{"k": text}]) == RESOLVER.has_templates(text)
    assert extract_variables(text) == RESOLVER.extract_variables(text)
    assert is_simple_template(text) == RESOLVER.is_simple_template(text)


@given(PARAMETERS, CONTEXTS)
def test_generated_parameters(parameters, context):
    assert_resolves_alike(parameters, context, READS_UNTIL_WARM)


@given(TEMPLATES)
def test_generated_templates_scan_alike(text):
    assert_scans_alike(text)


@given(RAW_PATHS, CONTEXTS)
def test_generated_raw_paths(path, context):
    expected = RESOLVER.variable_exists(path, context), RESOLVER.resolve_value(path, context)
    assert_same(lookup(path, context), expected)


def test_every_short_run_of_tokens_scans_alike():
    for tokens in itertools.product(["${", "$", "{", "}", "a", "??", '"', "[", "0]", "."], repeat=5):
        assert_scans_alike("".join(tokens) + "}")


def test_every_short_raw_path_splits_alike():
    class Anything(list, collections.abc.Mapping):
        """Has every key and index, and remembers the way to itself."""

        def __init__(self, way=()):
            self.way = way

        def __getitem__(self, step):
            return Anything((*self.way, step))

        def __contains__(self, key):
            return True

        def __len__(self):
            return 100

    for tokens in itertools.product(["a", ".", "[", "]", "[1]", "\u0662", "\n"], repeat=5):
        path = "".join(tokens)
        expected = RESOLVER.resolve_value(path, Anything())
        assert getattr(lookup(path, Anything())[1], "way", None) == getattr(expected, "way", None)


def test_names_continue_with_what_this_interpreter_calls_a_word():
    characters = list(map(chr, range(sys.maxunicode + 1)))
    word = re.compile(r"[\w-]").fullmatch
    assert [c for c in characters if is_simple_template(f"${{a{c}}}")] == list(filter(word, characters))


@pytest.mark.parametrize("case", field_cases("template"))
def test_field_cases(case):
    assert_same(resolve(case["template"], case["context"], auto_parse=True).value, case["expect"])


class Colour(enum.IntEnum):
    NONE = 0
    RED = 1


class Loud(str):
    def __str__(self):
        return self.upper()


CYCLE = []
CYCLE.append(CYCLE)


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, False, 0, 0.0, -0.0, 5e-324, 1e16, 1e-5, math.nan, -math.inf, 10**30, -(2**63)),
        *(Colour.NONE, Colour.RED, Loud("a"), Loud(""), decimal.Decimal("0.00"), decimal.Decimal("1.50"), 0j),
        *(
            b"",
            (),
            (1, "a"),
            {1},
            datetime.date(2026, 1, 2),
            types.MappingProxyType({}),
            types.MappingProxyType({"a": 1}),
        ),
        *(
            [],
            {},
            collections.OrderedDict(),
            collections.OrderedDict(b=1, a=2),
            collections.Counter("aab"),
            CYCLE,
        ),
        [
            '\xe9\u4e2d\U0001f600\ud800\x00\x1f\x7f"\\\n',
            (1.5, math.nan, -math.inf, Colour.RED, Loud("a"), 10**30),
        ],
        {1: 1, 1.5: 2, None: 3, False: 4, Colour.NONE + 7: 5},
        {(1, 2): 3},
        [datetime.date(2026, 1, 2)],
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_values_read_in_text_as_the_reference_spells_them(value):
    assert_resolves_alike("<${v}>", {"v": value})


def test_floats_are_spelled_as_repr_spells_them():
    floats = list(struct.unpack("30000d", random.Random(7).randbytes(240_000)))
    floats += [m * 10.0**e for e in range(-30, 30) for m in (1, 1.5, -9.999)] + [
        2.0**e for e in range(-1074, 1024)
    ]
    assert resolve(" ${v}", {"v": floats}).value == " " + json.dumps(floats)


def test_numpy_values_read_as_str():
    numpy = pytest.importorskip("numpy")
    for value in (numpy.int64(3), numpy.float32(1.5), numpy.float64(2.5), numpy.bool_(True), numpy.arange(3)):
        assert resolve("<${v}>", {"v": value}).value == f"<{value!s}>"
    assert_resolves_alike("<${v}>", {"v": numpy.float64(0)})


@pytest.mark.parametrize(
    "template",
    [
        *(
            "${a[${i}]}",
            "${a[${flag}]}",
            "${a[${text}] ?? 7}",
            "${a[${colour}]}",
            "${a[${minus}]}",
            "${json[${huge}]}",
        ),
        *(
            "${pair[0]}",
            "${a[99999999999999999999999]}",
            "${proxy.k}",
            "${ordered.k[0]}",
            "${none.k}",
            "${none ?? 1}",
        ),
        *(
            "${digits[0]}",
            "${json[0].k.k}",
            "${json[1].k}",
            "${twice[0]}",
            "${a}\n",
            "${a}\n\n",
            "${missing}\n",
        ),
        "${" + "7" * 4301 + "}",
        "${" + "7" * 4301 + ".5}",
        "${a[" + "0" * 4301 + "]}",
    ],
    ids=lambda template: template[:30],
)
def test_walks(template):
    context = {
        "a": ["x", "y"],
        "i": 1,
        "flag": True,
        "text": "1",
        "colour": Colour.RED,
        "minus": -1,
        "huge": 10**30,
        "pair": (1, 2),
        "proxy": types.MappingProxyType({"k": 1}),
        "ordered": collections.OrderedDict(k=type("Rows", (list,), {})([5])),
        "none": None,
        "digits": "1458059302022549698",
        "json": json.dumps([{"k": json.dumps({"k": 2})}, "not json"]),
        "twice": json.dumps("[1]"),
    }
    assert_resolves_alike(template, context)
    assert_resolves_alike(Loud(template), collections.ChainMap(context))


def test_an_index_that_is_no_integer_warns(caplog):
    assert resolve("${a[${i}] ?? 0}", {"a": [1, 2], "i": "1"}).value == 0
    assert caplog.record_tuples == [("fastcoerce", 30, "An index in a template must be an integer, not str")]


def test_a_defaultdict_is_left_unchanged():
    context = collections.defaultdict(dict, inner=collections.defaultdict(list))
    assert resolve("${a.b} ${inner.c}", context).unresolved == {"a.b", "inner.c"}
    assert context == {"inner": {}}


def test_keys_and_substituted_values_are_never_scanned():
    result = resolve({"${a}": ["${a}", "<${a}>"]}, {"a": "${b} ${", "b": 1})
    assert result == Resolution({"${a}": ["${b} ${", "<${b} ${>"]})


def test_containers_in_the_result_are_fresh():
    parameters = {"static": [{"k": 1}], "default": "${missing ?? []}"}
    first = resolve(parameters, {}).value
    first["static"][0].clear()
    first["default"].append(1)
    assert resolve(parameters, {}).value == {"static": [{"k": 1}], "default": []}


def test_escape_sees_each_substituted_piece_and_nothing_else():
    context = {"name": "a b; rm -rf", "n": 3, "none": None, "json": '{"k": "<b>"}'}
    assert resolve("echo ${name} ${none} $${x} ${gone}", context, escape=shlex.quote).value == (
        "echo 'a b; rm -rf' '' ${x} ${gone}"
    )
    assert resolve(
        ["${n}", "<i>${json.k}</i>", "${json}", '${gone ?? "&"}', 4],
        context,
        escape=html.escape,
        auto_parse=True,
    ).value == [
        "3",
        "<i>&lt;b&gt;</i>",
        "{&quot;k&quot;: &quot;&lt;b&gt;&quot;}",
        "&amp;",
        4,
    ]


@pytest.mark.parametrize("escape", ["shell", len])
def test_escape_must_be_a_function_of_text(escape):
    with pytest.raises(TypeError, match="escape must"):
        resolve("${a}", {"a": "x"}, escape=escape)


def test_spans_count_characters():
    assert scan("\U0001f600 $${x} ${a.b}${ }") == (
        Segment("text", "\U0001f600 ${x} ", (0, 8)),
        Segment("expression", "a.b", (8, 14)),
        Segment("issue", "${ }", (14, 18)),
    )


def test_input_that_stalls_the_reference():
    chain = "${" + "null ?? " * 20_000 + "null }"
    assert resolve(chain, {}).issues == {chain}
    assert resolve("${a" + " " * 1_000_000 + "?? 1}", {}).value == 1
    assert lookup("." * 300_000, {}) == (False, None)


@pytest.mark.parametrize("function", [lambda value: resolve(value, {}), has_templates])
def test_cyclic_and_over_deep_values_are_refused(function):
    with pytest.raises(TemplateError, match="cyclic"):
        function({"k": CYCLE})
    with pytest.raises(TemplateError, match=r"too deep.*1024"):
        function(nested(1025))


def test_the_deepest_value_and_a_shared_one_resolve():
    assert_same(resolve(nested(1024, "${a}"), {"a": 1}).value, nested(1024, 1))
    shared = ["${a}"]
    assert resolve([shared, shared], {"a": 1}).value == [[1], [1]]


def test_an_over_deep_value_cannot_be_put_into_text():
    assert resolve(" ${v}", {"v": nested(1024, 1)}).value == " " + "[" * 1024 + "1" + "]" * 1024
    with pytest.raises(TemplateError, match="too deep"):
        resolve(" ${v}", {"v": nested(1025)})


def test_compiled_templates_stay_within_a_budget():
    templates = [f"${{a}} {n} " + "x" * 100_000 for n in range(400)]
    before = list(map(sys.getrefcount, templates))
    for index in range(len(templates)):
        resolve(templates[index], {"a": 1})
    held = sum(now > then for now, then in zip(map(sys.getrefcount, templates), before, strict=True))
    assert 0 < held * 100_000 <= 8 * 1024 * 1024
