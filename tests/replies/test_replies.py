"""Every value in a reply is found, repaired without guessing, and never a piece of one."""

import json
import os
import random

import pytest
from hypothesis import given

from fastcoerce import RECOMMENDED, Coercer, CoercionError, extract_json, find_json
from support import spellings
from support.helpers import assert_same, field_cases
from support.strategies import DOCUMENTS, has_no_key_twice

SEEDS = range(10 * int(os.environ.get("FASTCOERCE_EXAMPLES", 300)))
QUANTITY = {"type": "object", "properties": {"qty": {"type": "integer"}}, "required": ["qty"]}
ANY = Coercer({"type": ["object", "array"]})


def short(value):
    return ascii(value)[:50]


def outline(text, **options):
    """Each candidate's value, or the kind of its problem."""
    return [it.problem.kind if it.problem else it.value for it in find_json(text, **options)]


@pytest.mark.parametrize("case", field_cases("extract", "messy.jsonl"))
def test_reported_extractions(case):
    expected = (False, case["text"]) if case["expect"] is None else (True, case["expect"])
    assert extract_json(case["text"], repair=case.get("repair", False)) == expected


@pytest.mark.parametrize("case", field_cases("reply", "messy.jsonl"))
def test_reported_replies(case):
    coercer = Coercer(case["schema"])
    extract = coercer.extract_all if case.get("all") else coercer.extract
    if case.get("error"):
        with pytest.raises(CoercionError):
            extract(case["text"])
    else:
        assert_same(extract(case["text"]), case["expect"])


@pytest.mark.parametrize(
    ("text", "value", "repairs"),
    [
        ("[1, 2,]", [1, 2], "trailing_comma"),
        ('{"a": 1 // c\n "b": [1\n2]}', {"a": 1, "b": [1, 2]}, "missing_comma comment"),
        (
            "{/* a */ a: 1, $b-c: 2, \u4e2d: 3, 7: 4 #x\n}",
            {"a": 1, "$b-c": 2, "\u4e2d": 3, "7": 4},
            "comment bare_key",
        ),
        (r"""['a"b', '\u00e9\n']""", ['a"b', "\xe9\n"], "single_quotes"),
        ("[\u201ca\u201d, \u2018b\u2019]", ["a", "b"], "curly_quotes"),
        ("[True, None]", [True, None], "python_keyword"),
        (
            r"""['\'\x00\U0001f600', "it's\xa0"]""",
            ["'\0\U0001f600", "it's\xa0"],
            "single_quotes python_escape",
        ),
        ("[(), (1,), (1, 2)]", [[], [1], [1, 2]], "tuple"),
        ("(1, 2)", [1, 2], "tuple"),
        ('["a\r\n\tb"]', ["a\r\n\tb"], "raw_line_break"),
        (
            r'["D:\Maps\Users", "\d+\.", "C:\x86", "C:\users"]',
            [r"D:\Maps\Users", r"\d+\.", r"C:\x86", r"C:\users"],
            "literal_backslash",
        ),
        (json.dumps('```json\n{"a": [1,]}\n```'), {"a": [1]}, "trailing_comma encoded_twice"),
    ],
    ids=short,
)
def test_each_repair_is_recorded_and_can_be_refused(text, value, repairs):
    [found] = find_json(text)
    assert_same(found.value, value)
    assert found[1:] == ((0, len(text)), tuple(repairs.split()), None)
    assert extract_json(text) == (False, text)
    assert all(it.problem and it.value is None for it in find_json(text, repair=False))


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1 "b": 2}',
        '{"a": , "b": [1]}',
        "[1,, 2]",
        '{"a": [1], "b": now()}',
        '{"a": [1], "b": yes}',
        '{"a": [1], "b": 007}',
        '{"a": (1)}',
        '{"a", "b"}',
        "{'a': 'it's', 'b': [1]}",
        "{True: [1]}",
        '[{"a": 1}, ...]',
        '[{"a": 1}, // ... and so on\n]',
        "[1,\n #fff,\n #000\n]",
        r'["\\d\w"]',
        r'["it\'s"]',
        r'{"dir": "D:\Maps\", "n": [1]}',
        "[\u201ca\u201c, \u201cb\u201d]",
        "['a long string that pprint has wrapped after a '\n 'space']",
        '["a\0"]',
        r"{\"a\": [1]}",
        '{"a": {"b": [1, 2}, "c": {"d": 1}}',
        '{"a": [{"k": 1}}, {"k": 2}], "b": {"c": 1}}',
        '{"a": 1}, "b": {"c": 2}',
        '{"a": 1}\n  "b": {"c": 2}\n}',
        '{"a": 1}, {"a": 2}]',
        "[1, 2], 3]",
        '"name": "f", "arguments": {"a": 1}}',
        '{"code": "f("} + x")", "opts": {"x": 1}}',
        '{"code": "print("}")", "opts": {"x": 1}, "z": "cu',
        '{my key: 1, inner: {"a": 1}}',
        '{my key: 1, "inner": {"a": 1}, "cu',
        '{, "a": 1}',
        '{a": "b", "c": "cu',
        '[undefined, {"a": 1}]',
        '[{oops}, {"a": 1}, {"a": 2}]',
        '({"a": 1}, {"a"',
        '{"a": oops,\n\n  "b": {"c": 1}\n}',
    ],
    ids=short,
)
def test_what_has_no_one_reading_is_listed_once_and_nothing_in_it_is(text):
    assert (
        [it.value for it in find_json(text) if it.problem] == [None] == [it.value for it in find_json(text)]
    )
    with pytest.raises(CoercionError, match="not valid JSON"):
        ANY.extract_all(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a {"x": 1} b [1, 2] c {"y": oops} d {"z": [', [{"x": 1}, [1, 2], "syntax", "truncated"]),
        ('{"a": 1}, {"a": 2}{"a": 3}', [{"a": 1}, {"a": 2}, {"a": 3}]),
        ('{"a": {"b": 1}}}', [{"a": {"b": 1}}]),
        ('{"a": 1}\nI set "a": 1, "b": 2 as asked :)', [{"a": 1}]),
        ('{"a": 1} {x, "b": 2}', [{"a": 1}, "syntax"]),
        ('The "config": {"a": 1} is used.', [{"a": 1}]),
        ('[TOOL_CALLS][{"name": "f"}]', [[{"name": "f"}]]),
        ('[TOOL_CALLS]f[ARGS]{"a": 1}', [{"a": 1}]),
        ('<tool_call>{"a": [1</tool_call><tool_call>{"a": 2}</tool_call>', ["syntax", {"a": 2}]),
        ('[# of rows] x["k"] y[0][1] [1](u) [2-4] [ ] [[wiki]] [0, n) {"a": 1}', [{"a": 1}]),
        ("See [1] and [2].", [[1], [2]]),
        ("[1]\n[2, 3]", [[1], [2, 3]]),
        ('<THINK>[1, 2]</THINK><reasoning>{"a": </reasoning>{"a": 1}', [{"a": 1}]),
        (
            '<|channel|>analysis<|message|>{"a": 0}<|end|><|start|>assistant<|channel|>final<|message|>{"a": 1}',
            [{"a": 1}],
        ),
        ('<|channel|>analysis to=functions.f<|message|>{"a": 1}<|call|>', [{"a": 1}]),
        ('analysisMaybe {"a": 0}.assistantfinal{"a": 1}', [{"a": 1}]),
        ('<|channel>thought {"a": 0}<channel|>{"a": 1}', [{"a": 1}]),
        ("{'t': '<think>'} {\"t\": \"[/THINK]\"}", [{"t": "<think>"}, {"t": "[/THINK]"}]),
        ('```html\n<think>\n```\n{"a": 1}', [{"a": 1}]),
        ("[" * 1025 + "]" * 1025, ["too_deep"]),
        ("[" + "1" * 5000 + "]", ["integer_too_long"]),
    ],
    ids=short,
)
def test_candidates(text, expected):
    assert outline(text) == expected


def test_spans_and_problems_count_from_the_start_of_the_reply():
    text = '\n \U0001f600 {"a": 1}\nthen {"b": x} and\n[1, 2'
    found = find_json(text)
    assert [text[slice(*it.span)] for it in found] == ['{"a": 1}', '{"b": x}', "[1, 2"]
    assert [it.problem and it.problem[2:] for it in found] == [None, (3, 12), (4, 6)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('As shown in [1, 2], it is {"a": 1}.', {"a": 1}),
        ('Not {"a": 0} but\n```json\n// the result\n{"a": 1} // done\n```', {"a": 1}),
        ('Say {"a": 0}.\n```json\n{"a": 1\n```', None),
        ('Say {"a": 0}.\n```json\n{oops}\n```', None),
        ("Say {\"a\": 0}.\n```\n{'a': 1}\n```", None),
    ],
    ids=short,
)
def test_extract_json_takes_the_first_of_the_best_kind(text, expected):
    assert extract_json(text) == ((True, expected) if expected else (False, text))


def test_max_size(caplog):
    assert outline(" [1, 2] ", max_size=6) == [[1, 2]]
    assert outline("[1, 2]", max_size=5) == ["too_large"]
    assert extract_json("[1, 2]", max_size=5) == (False, "[1, 2]")
    assert "size limit of 5" in caplog.text
    with pytest.raises(CoercionError, match="size limit of 5"):
        Coercer({}, max_size=5).extract("[1, 2]")


@pytest.mark.parametrize(
    ("schema", "text", "expected"),
    [
        (QUANTITY, 'So {"qty": 1}, that is {"qty": "1"}.', {"qty": 1}),
        (QUANTITY, 'Draft: {"qty": \n\nNo.\n```json\n{"qty": 7}\n```', {"qty": 7}),
        (QUANTITY, '```json\n{"sku": 1}\n```\nand so: {"qty": 2}', {"qty": 2}),
        (QUANTITY, '{"qty": 2}\n```python\nx = {"qty": n}\n```', {"qty": 2}),
        ({"properties": {"qty": {"type": "integer"}}}, 'From [3, 4]: {"qty": "2"}', {"qty": 2}),
        ({"type": "array", "items": {"type": "integer"}}, 'With {"a": 1} the ids are [4, "5"].', [4, 5]),
        ({"type": "integer"}, " 42\n", 42),
        ({"type": "boolean"}, "<think>[1, 2]</think>\n```\nTrue\n```", True),
        ({"enum": ["pos", "neg"]}, "pos\n", "pos"),
    ],
    ids=short,
)
def test_extract(schema, text, expected):
    assert_same(Coercer(schema).extract(text), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no JSON object"),
        ("null", "no JSON object"),
        ("I cannot help with [1].", "no JSON object"),
        ('{"qty": 1}\n{"qty": 2}', "two different values fit, at line 1, column 1 and at line 2, column 1"),
        ('```json\n{"qty": 1}\n```\n```\n{"qty": 2}\n```', "two different values"),
        ('{"qty": 1} {"qty": 2', "the value at line 1, column 12 is not valid JSON: cut off"),
        (
            '[1, 2] {"qty": "8.25"}',
            '/qty: expected an integer, got the string "8.25" (it is not a whole number)',
        ),
        ('{"qty": 1, "x": NaN}', "NaN"),
    ],
    ids=short,
)
def test_extract_says_why_it_refuses(text, words):
    with pytest.raises(CoercionError) as caught:
        Coercer(QUANTITY).extract(text)
    assert caught.value.message.startswith("The reply does not fit")
    assert words in caught.value.message
    assert caught.value.errors
    assert caught.value.remaining


def test_extract_all():
    extract_all = Coercer(QUANTITY).extract_all
    assert extract_all("No call is needed.") == extract_all("") == extract_all("Only [1, 2].") == []
    assert extract_all('{"qty": 1}\n```json\n{"qty": 2}\n```\n```py\nf({"qty": 3})\n```') == [
        {"qty": n} for n in (1, 2, 3)
    ]
    with pytest.raises(CoercionError, match="got an array"):
        extract_all('[{"qty": 1}, {"qty": 2}]')
    assert Coercer({"type": "integer"}).extract_all("7") == [7]
    assert Coercer({"type": "integer"}).extract_all("seven") == []
    assert Coercer({"type": "array"}, lenient=RECOMMENDED).extract_all("Nothing") == []
    with pytest.raises(CoercionError, match="at most 5"):
        Coercer({"type": "integer", "maximum": 5}).extract_all("7")


def test_any_spelling_in_any_prose_comes_back_exactly():
    for rng in map(random.Random, SEEDS):
        value = spellings.answer(rng)
        written = spellings.spell(rng, value)
        fence = rng.choice(["{}", "{}", "\n```json\n{}\n```\n", "<tool_call>{}</tool_call>"])
        reply = f"{spellings.prose(rng)} {fence.replace('{}', written)} {spellings.prose(rng)}"
        assert_same([reply, *outline(reply)], [reply, value])
        # In the middle of a sentence, `{}` and `[]` are no answers.
        if value:
            assert_same(ANY.extract(reply), value)


def test_a_value_that_is_cut_off_never_comes_back():
    for rng in map(random.Random, SEEDS[::5]):
        written, before = spellings.spell(rng, spellings.answer(rng)), spellings.prose(rng)
        for end in range(1, len(written)):
            for reply in (f"{before} {written[:end]}", f"{before}\n```json\n{written[:end]}"):
                assert extract_json(reply, repair=True) == (False, reply)
                assert [reply, *outline(reply)] == [reply, "truncated"]


@given(DOCUMENTS.filter(has_no_key_twice))
def test_valid_json_needs_no_repair(document):
    text = f'{{"key": {document}}}'
    [found] = find_json(text)
    assert_same(found.value, json.loads(text))
    assert found.repairs == ()
    # A trailing comma takes the same text through the tolerant reader.
    assert_same(find_json(text[:-1] + ",}")[0][::2], (json.loads(text), ("trailing_comma",)))
