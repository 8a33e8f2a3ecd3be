"""Guarded parsing gives the reference's answers: cold, warm and by path."""

import collections
import decimal
import gc
import inspect
import itertools
import json
import math
import pickle
import random
import struct
import sys

import pytest
from hypothesis import given

import fastcoerce
from cases.json_edges import EDGES
from fastcoerce import diagnose_json, lookup, parse_json_or_original, try_parse_json
from support import reference
from support.corpora import DATA, absent
from support.helpers import READS_UNTIL_WARM, assert_same, digit_limit, nested, run_script
from support.strategies import DOCUMENTS, damaged_documents

PADDING = " " * 300


def assert_agrees(text):
    expected = reference.json_utils.try_parse_json(text)
    actual = try_parse_json(text)
    assert_same(actual, expected)
    assert actual[0] or actual[1] is text
    assert_same(parse_json_or_original(text), expected[1])
    assert (diagnose_json(text) is None) == expected[0]

    # Only text of some length is cached, and each width has a parser of its own.
    for widener in "a\u4e2d\U0001f600":
        wrapped = f'{{"{widener}": 0, "v": {text}{PADDING}}}'
        parsed, value = reference.json_utils.try_parse_json(wrapped)
        for _ in range(READS_UNTIL_WARM):
            assert_same(try_parse_json(wrapped), (parsed, value))
        for _ in range(READS_UNTIL_WARM):
            assert_same(lookup("s.v", {"s": wrapped}), (True, value["v"]) if parsed else (False, None))


def depth_is_the_point(text):
    return text.count("[") + text.count("{") > 1024


@pytest.mark.parametrize("text", [pytest.param(text, id=name) for name, text in EDGES])
def test_edge_cases(text):
    if depth_is_the_point(text):
        assert try_parse_json(text) == (False, text)
    else:
        assert_agrees(text)


def test_json_test_suite():
    files = sorted((DATA / "JSONTestSuite").rglob("*.json"))
    if not files:
        pytest.skip(absent("JSONTestSuite"))
    for path in files:
        text = path.read_bytes().decode("utf-8", "surrogateescape")
        if depth_is_the_point(text):
            assert try_parse_json(text) == (False, text)
        else:
            assert_agrees(text)


@pytest.mark.parametrize("name", ["canada", "citm_catalog", "twitter"])
def test_real_documents(name):
    path = DATA / "bench" / f"{name}.json"
    if not path.exists():
        pytest.skip(absent(path.name))
    text = path.read_text("utf-8")
    for _ in range(READS_UNTIL_WARM):
        assert repr(try_parse_json(text)) == repr((True, json.loads(text)))


@given(DOCUMENTS)
def test_generated_documents(text):
    assert_agrees(text)


@given(damaged_documents())
def test_damaged_documents(text):
    assert_agrees(text)


def test_floats_round_as_python_rounds():
    rng = random.Random(5)
    doubles = struct.unpack("20000d", rng.randbytes(160_000))
    literals = [repr(double) for double in doubles if math.isfinite(double)]
    for _ in range(40_000):
        whole, fraction = (rng.randrange(10 ** rng.randint(1, 20)) for _ in range(2))
        literals.append(
            f"{whole}.{fraction:0{rng.randint(1, 20)}}{rng.choice(['', f'e{rng.randint(-340, 310)}'])}"
        )
    literals.append("0." + "0" * 700_000 + "1e700001")
    text = f"[{','.join(literals)}]"
    assert_same(parse_json_or_original(text), json.loads(text))


@pytest.mark.parametrize("widener", ["a", "\u4e2d", "\U0001f600"])
def test_decimals_beside_a_float_or_a_halfway_point(widener):
    rng, literals = random.Random(7), []
    with decimal.localcontext(decimal.Context(prec=200)):
        for _ in range(4000):
            low = rng.random() * 10 ** rng.randint(-12, 18)
            halfway = (decimal.Decimal(low) + decimal.Decimal(math.nextafter(low, math.inf))) / 2
            for point in (decimal.Decimal(low), halfway):
                places = max(1, rng.randint(13, 21) - point.adjusted())
                last_place = decimal.Decimal(10) ** -places
                literals += [f"{point + step * last_place:.{places}f}" for step in (-1, 0, 1)]
    text = f'["{widener}",{",".join(literals)},-{",-".join(literals)}]'
    assert_same(parse_json_or_original(text), json.loads(text))
    # Alone, they start too near the text's start for a vector load.
    assert_same(list(map(parse_json_or_original, literals)), list(map(float, literals)))


def test_the_functions_are_ordinary_builtins():
    for function in (try_parse_json, parse_json_or_original):
        assert pickle.loads(pickle.dumps(function)) is function
        assert str(inspect.signature(function)) == "(value, *, max_size=10485760)"
        assert function.__doc__.startswith("Return ")
        with pytest.raises(TypeError, match=function.__name__):
            function()


def test_integers_of_every_length():
    text = json.dumps(
        [
            sign * (base**n + step)
            for base in (2, 10)
            for n in range(70)
            for sign in (1, -1)
            for step in (-1, 0, 1)
        ]
    )
    assert_agrees(text)


@pytest.mark.parametrize("last", ["", "\u4e2d", "\U0001f600"])
def test_white_space_of_every_kind_and_length_between_any_two_parts(last):
    parts = [
        "{",
        '"a"',
        ":",
        "[",
        "1",
        ",",
        "-2.5",
        ",",
        "-Infinity",
        ",",
        "true",
        "]",
        ",",
        f'"{last}"',
        ":",
        "0",
        "}",
    ]
    for start, filler, length in itertools.product(["", "\n", "\r\n", "\n\n"], " \t\x0b\u2020", range(20)):
        text = (start + filler * length).join(parts)
        assert_same(try_parse_json(text), reference.json_utils.try_parse_json(text))


@pytest.mark.parametrize(
    "second", ["-", "-x", "-Inf", ".5", "/1", "05", "00.5", "1.", "12.", "12.e1", "+1", ""]
)
def test_a_bad_number_after_a_good_one(second):
    assert try_parse_json(f"[1, {second}]") == (False, f"[1, {second}]")


def test_strips_exactly_what_str_strip_strips():
    stripped = {c for c in map(chr, range(sys.maxunicode + 1)) if try_parse_json(f"{c}[]{c}") == (True, [])}
    assert stripped == {c for c in map(chr, range(sys.maxunicode + 1)) if c.isspace()}


def test_keys_and_shapes_that_compete_for_the_same_slots():
    rng = random.Random(6)
    keys = ["k" * rng.randrange(40) + rng.choice(["", "\xe9", "\u4e2d", '"']) + str(n) for n in range(6000)]
    shapes = [rng.choices(keys[: rng.choice([8, 6000])], k=rng.randrange(9)) for _ in range(700)]
    objects = (
        ",".join(f"{json.dumps(key)}:{rng.choice(['null', '1', '[]'])}" for key in rng.choice(shapes))
        for _ in range(8000)
    )
    text = f"[{{{'},{'.join(objects)}}}]"
    assert_same(parse_json_or_original(text), json.loads(text))


def test_a_later_null_overrides_a_duplicate_key_in_a_repeated_shape():
    assert parse_json_or_original("[" + '{"a": 1, "a": null},' * 4 + "0]") == [{"a": None}] * 4 + [0]


def test_a_fault_after_very_many_containers():
    valid = "[" + "[]," * 200_000 + "[]]"
    assert parse_json_or_original(valid) == [[]] * 200_001
    assert try_parse_json(valid[:-1]) == (False, valid[:-1])


@pytest.mark.parametrize("value", [None, 1, b"[1]", ["[1]"], collections.UserString("[1]")])
def test_what_is_not_a_str_comes_back(value):
    assert try_parse_json(value)[1] is value
    assert try_parse_json(value)[0] is False


def test_str_subclasses_parse():
    class Output(str):
        pass

    assert try_parse_json(Output(' {"\u4e2d": 1} ')) == (True, {"\u4e2d": 1})


@pytest.mark.parametrize(
    "max_size",
    [
        0,
        -1,
        4,
        5,
        4.5,
        5.0,
        True,
        10**30,
        -(10**30),
        math.inf,
        math.nan,
        decimal.Decimal(5),
    ],
)
@pytest.mark.parametrize("text", ["  [1,2] ", "prose", " "])
def test_max_size_takes_any_real_number(text, max_size, caplog):
    assert try_parse_json(text, max_size=max_size) == reference.json_utils.try_parse_json(
        text, max_size=max_size
    )
    warnings = collections.Counter(record.name for record in caplog.records)
    assert warnings["fastcoerce"] == warnings["pflow.core.json_utils"]


def test_max_size_must_be_a_number():
    with pytest.raises(TypeError):
        try_parse_json("[]", max_size=None)


def test_arguments_work_by_name_and_max_size_only_so():
    assert try_parse_json(value="[]", max_size=2) == (True, [])
    with pytest.raises(TypeError):
        try_parse_json("[]", 2)


def test_the_default_size_limit_is_inclusive():
    text = '"' + "x" * (fastcoerce.DEFAULT_MAX_JSON_SIZE - 2) + '"'
    assert try_parse_json(f" {text} ")[0]
    assert not try_parse_json(text[:-1] + 'x"')[0]


def test_limits_apply_to_cached_strings_too():
    text = f"[1, {'7' * 1000}]"
    for _ in range(READS_UNTIL_WARM):
        assert try_parse_json(text)[0]
        assert lookup("s[0]", {"s": text}) == (True, 1)
    assert try_parse_json(text, max_size=100) == (False, text)
    with digit_limit(999):
        assert try_parse_json(text) == (False, text)
        assert lookup("s[0]", {"s": text}) == (False, None)
    with digit_limit(0):
        assert try_parse_json("9" * 7000) == (True, 10**7000 - 1)


def test_nesting_up_to_the_limit_parses():
    text = "[" * 1024 + "null" + "]" * 1024
    for _ in range(READS_UNTIL_WARM):
        assert_same(try_parse_json(text), (True, nested(1024)))


@pytest.mark.parametrize(
    "text", ["[" * 1025 + "]" * 1025, "[" * 100_000, '{"a":' * 1025 + "1" + "}" * 1025], ids=len
)
def test_deeper_nesting_is_refused_with_one_warning(text, caplog):
    assert try_parse_json(text) == (False, text)
    assert [(record.name, record.levelname) for record in caplog.records] == [("fastcoerce", "WARNING")]
    assert "1024" in caplog.text


def test_the_source_gains_no_utf8_copy():
    text = json.dumps(["\u4e2d" * 500], ensure_ascii=False)
    size = sys.getsizeof(text)
    try_parse_json(text)
    lookup("s[0]", {"s": text})
    assert sys.getsizeof(text) == size


@pytest.mark.parametrize("enabled", [True, False])
def test_the_collector_is_left_as_it_was(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        try_parse_json("[[1], [2]]")
        try_parse_json("[[1], [2}]")
        assert gc.isenabled() is enabled
    finally:
        gc.enable()


def test_importing_and_parsing_load_nothing_else():
    loaded = run_script("""
        import sys
        before = set(sys.modules)
        from fastcoerce.json_utils import try_parse_json
        assert try_parse_json('{"a": [NaN, 1e400, 123456789012345678901234567890]}')[0]
        print(*sorted(set(sys.modules) - before))
    """)
    assert loaded.split() == ["fastcoerce", "fastcoerce._core", "fastcoerce.json_utils"]


@pytest.mark.parametrize(
    ("text", "kind", "line", "column", "words"),
    [
        (b"[]", "not_text", None, None, "found bytes"),
        (" \n", "blank", None, None, "blank"),
        ("[" + "1," * 5000 + "1]", "too_large", None, None, "10003 characters"),
        ("[" * 1025, "too_deep", 1, 1025, "1024 levels"),
        ("\ufeff{}", "byte_order_mark", 1, 1, "utf-8-sig"),
        ('\n{"a": [1,\n 2\n', "truncated", 3, 3, "cut off at line 3, column 3"),
        ('{"a": "b', "truncated", 1, 9, "cut off"),
        ('["\\u00', "truncated", 1, 7, "cut off"),
        ("[tr", "truncated", 1, 4, "cut off"),
        ("[1.", "truncated", 1, 4, "cut off"),
        ('{"a": 1}\n{"a": 2}', "extra_data", 2, 1, "extra data"),
        ("7" * 5000, "integer_too_long", 1, 1, "get_int_max_str_digits"),
        ("  Hello", "syntax", 1, 3, 'found "Hello"'),
        ("NaN", "syntax", 1, 1, "expected a JSON value"),
        ("{'a': 1}", "syntax", 1, 2, "double quotes"),
        ('["\U0001f600" 2]', "syntax", 1, 6, "',' or ']'"),
        ('"C:\\Users"', "syntax", 1, 4, "escape"),
        ('"a\nb"', "syntax", 1, 3, "control character"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_diagnosis(text, kind, line, column, words, caplog):
    problem = diagnose_json(text, max_size=9000)
    assert (problem.kind, problem.line, problem.column) == (kind, line, column)
    assert words in problem.message
    assert not caplog.records


@given(DOCUMENTS)
def test_every_proper_prefix_of_a_container_is_diagnosed_as_cut_off(text):
    text = f"[{text}]"
    assert {diagnose_json(text[:end]).kind for end in range(1, len(text))} == {"truncated"}
