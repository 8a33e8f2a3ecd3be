"""A reply gives its answer or a refusal with a kind, and never another of its values."""

import json
import os
import pprint
import random

import pytest

from fastcoerce import RECOMMENDED, Coercer, CoercionError, extract_json, find_json
from support.helpers import field_cases
from support.schemas import INTEGER, STRING, array_of, record

OPTIONAL = record(city=STRING, days=INTEGER) | {"title": "Trip"}
TRIP = OPTIONAL | {"required": ["days"]}
IDS = array_of(INTEGER)
ONE, TWO = '{"days": 1}', '{"days": 2}'
ANSWER = {"days": 2}


def fenced(text, label="json"):
    return f"\n```{label}\n{text}\n```\n"


def read(reply, schema=TRIP, method="extract", lenient=RECOMMENDED):
    """The value, or the kind of failure."""
    try:
        return getattr(Coercer(schema, lenient=lenient), method)(reply)
    except CoercionError as error:
        return f"<{error.kind}>"


@pytest.mark.parametrize("case", field_cases("reply", "reports.jsonl") + field_cases("args", "reports.jsonl"))
def test_reported_cases(case):
    method, given = ("extract", case["text"]) if case["kind"] == "reply" else ("coerce", case["input"])
    got = read(given, case["schema"], method, RECOMMENDED if case.get("lenient") else ())
    if case.get("error") is True:
        assert got in ("<invalid>", "<truncated>", "<syntax>", "<no_value>", "<ambiguous>")
    else:
        assert got == (f"<{case['error']}>" if "error" in case else case["expect"])


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (f"{ONE} or rather {TWO}", "ambiguous"),
        (fenced(ONE) + f"No, wait: {TWO}", "ambiguous"),
        (fenced(ONE) + fenced(TWO, "text"), "ambiguous"),
        (TWO + fenced(f"send({ONE})", "python"), "ambiguous"),
        ('{"days": 1, "days": 2}', "ambiguous"),
        ('{"days": 2, "stops": [{"at": 1, "at": true}]}', "ambiguous"),
        (fenced(ONE) + 'No, wait: {"days": 2', "truncated"),
        (fenced(ONE) + 'No, wait: {"days": two}', "syntax"),
        (fenced('{"days": 1') + "That is all.", "syntax"),
        (f"<think>{TWO}", "truncated"),
        (f"{TWO}<think>But", "truncated"),
        (f'Like {ONE}. Here: {{"days": "a few"}}', "invalid"),
        (f'Like {ONE}. Here: {{"Days": "a few"}}', "invalid"),
        (f'Like {ONE}. Here: {{"result": {{"days": "a few"}}}}', "invalid"),
        (f'Like {ONE}. Here: [{{"days": 2}}, {{"days": 3}}]', "invalid"),
        (fenced('{"city": "Oslo"}') + f"I could also say {ONE}", "invalid"),
        (f"Like {ONE}." + fenced("{}"), "invalid"),
        (f'"earlier": {ONE}', "syntax"),
        (f"plan(days=2, earlier={ONE})", "syntax"),
        (fenced('{"town": "Rome"}') + f"You showed me {ONE}.", "no_value"),
        ("I cannot tell.", "no_value"),
        ("", "no_value"),
        ('{"error": "no dates"}', "no_value"),
        (json.dumps(TRIP), "no_value"),
        ("[" * 2000 + "]" * 2000, "too_large"),
        (b'{"days": 2, "city": "Troms\xc3', "truncated"),
        (b'{"days": 2, "city": "Troms\xf8"}', "syntax"),
    ],
    ids=lambda text: ascii(text)[-40:],
)
def test_refusals(reply, kind):
    assert read(reply) == f"<{kind}>"


@pytest.mark.parametrize(
    "reply",
    [
        f"A draft: {ONE}" + fenced(TWO),
        fenced(f"example = {ONE}", "python") + f"So: {TWO}",
        f'The form is {{"days": "how many"}}. So: {TWO}',
        '{"days": ...} is the form.' + fenced(TWO),
        f"{TWO} Once more:" + fenced('{"days": "2"}'),
        f"As [1] and [2, 3] say: {TWO} See [4], rows[0] and [this](http://a.example).",
        fenced(TWO) + "It holds for [1, 2, ...] and {name}.",
        fenced(TWO) + fenced('post(url, json={"days": days})', "python"),
        f'{TWO} It came from {{"source": "diary"}}.',
        fenced(json.dumps(TRIP)) + TWO,
        fenced(json.dumps({"name": "trip", "parameters": TRIP})) + TWO,
        f"{TWO} Without dates I would have sent {{}} instead.",
        f'The "answer": {TWO}',
        f"result = {TWO}",
        f"plan({TWO})",
        '{"days": 2, "days": 2.0}',
        f"Voil\xe0: {TWO}".encode(),
    ],
    ids=lambda text: ascii(text)[:40],
)
@pytest.mark.parametrize("schema", [TRIP, OPTIONAL], ids=["required", "optional"])
def test_ordinary_replies_are_still_read(reply, schema):
    assert read(reply, schema) == ANSWER


@pytest.mark.parametrize(
    ("schema", "reply", "expected"),
    [
        (OPTIONAL, "{}", {}),
        (OPTIONAL, "Nothing was found: {}", {}),
        (OPTIONAL, 'The answer: {"days": "some"} Use {}', "<invalid>"),
        (OPTIONAL, 'Not {"days": "some"}. The answer: {}', {}),
        (OPTIONAL, "I can only give `{}`, sorry.", "<no_value>"),
        (OPTIONAL | {"additionalProperties": STRING}, '{"note": "a"}', {"note": "a"}),
        (
            record(type=STRING, name=STRING),
            '{"type": "Feature", "properties": {"name": "a"}}',
            {"type": "Feature", "properties": {"name": "a"}},
        ),
        ({"type": "object"}, json.dumps(TRIP), TRIP),
        ({"properties": {"days": INTEGER}}, "The ids are [4, 5].", "<no_value>"),
        (array_of(OPTIONAL), '{"error": "no dates"}', "<no_value>"),
        (array_of(OPTIONAL), json.dumps(array_of(OPTIONAL)), "<no_value>"),
        (array_of(OPTIONAL), TWO, [ANSWER]),
        ({"type": ["object", "array"]}, "As [2] shows, it gave {} again.", "<no_value>"),
        (IDS, "It gave {} at first, and now only [42].", [42]),
        (IDS, "[42]", [42]),
        (IDS, "The only match is [42].", [42]),
        (IDS, "As [1] says, they are [4, 5].", [4, 5]),
        (IDS, fenced("[4, 5]") + "Source: [1]", [4, 5]),
        (IDS, "Of [4, 5, 6], only [5] is left.", "<ambiguous>"),
        (IDS, 'Like [1, 2]. Answer: ["x"]', "<invalid>"),
        (IDS, "Look at rows[0].", "<no_value>"),
        (array_of(STRING), "- [ ] pack\n- [ ] go", "<no_value>"),
        (array_of(STRING), "No names are given [1].", "<no_value>"),
        (array_of(STRING), '["a"]\nSee pages [1, 2].', ["a"]),
        (array_of(STRING), '["1"]\nNo, it is [1, 2].', "<ambiguous>"),
        (INTEGER, "No count is given [12].", "<no_value>"),
        (INTEGER, "[12]", 12),
        (INTEGER, '"12"', 12),
        (INTEGER, "twelve", "<invalid>"),
        (INTEGER, fenced("12"), 12),
        (INTEGER, "```\n12", "<truncated>"),
        (STRING, '"a \\"b\\""', 'a "b"'),
        (STRING, '"Yes," she said.', '"Yes," she said.'),
        (STRING, '"Yes, she', "<truncated>"),
    ],
)
def test_what_is_an_answer(schema, reply, expected):
    assert read(reply, schema) == expected


@pytest.mark.parametrize(
    ("schema", "reply", "expected"),
    [
        (TRIP, f'{ONE} {{"source": "diary"}} {TWO}', [{"days": 1}, ANSWER]),
        (TRIP, f"[[{ONE}, {TWO}]]", "<invalid>"),
        (TRIP, f"[[[[{ONE}], [{TWO}]]]]", "<invalid>"),
        (INTEGER, "~~~\n31", "<truncated>"),
        (STRING, '"It was', "<truncated>"),
        (TRIP, '[{"days": "some"}, {"days": "more"}]', "<invalid>"),
        (TRIP, f"{ONE}<think>And", "<truncated>"),
        (IDS, f"For {ONE} it is [42].", [[42]]),
        (IDS, "First [1, 2] and then [3].", [[1, 2], [3]]),
    ],
)
def test_extract_all_loses_nothing(schema, reply, expected):
    assert read(reply, schema, "extract_all") == expected


def test_extract_json_follows_the_same_rules():
    for reply in (
        f"{ONE} no: {TWO}",
        fenced(ONE) + '{"days',
        '{"a": 1, "a": 2}',
        "Use {} here.",
        f"{TWO}<think>",
        b"\xff{}",
    ):
        assert extract_json(reply) == (False, reply)
    for reply in (ONE + fenced(TWO), f"{TWO} {TWO}", f"{TWO} as in [1, 2]", TWO.encode()):
        assert extract_json(reply) == (True, ANSWER)
    assert [found.value for found in find_json(b'{"a": 1, "a": 2} [1, 2]')] == [None, [1, 2]]


MARKERS = [
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<ernie:think>", "</ernie:think>"),
    ("<think:6124c78e>", "</think:6124c78e>"),
    ("<ifm|think>", "</ifm|think>"),
    ("<ifm|think_faster>", "</ifm|think_faster>"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),
    ("<ctrl1>", "<ctrl2>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
]
# Their closers also end other things.
MESSAGES = [
    ("<|content_thinking|>", "<|end_message|>"),
    (" to=self<|message|>", "<|eom|>"),
    ("<|channel|>analysis<|message|>", "<|end|>"),
    ("Here is my thought process:", "Here's my response:"),
    ("analysis", "assistantfinal"),
]


@pytest.mark.parametrize(("opener", "closer"), MARKERS + MESSAGES, ids=ascii)
def test_reasoning_is_skipped(opener, closer):
    assert read(f"{opener}Maybe `{ONE}`{closer}{TWO}") == ANSWER
    assert read(f"{opener}Maybe ```json\n{ONE}{closer}I cannot tell.") == "<no_value>"
    assert read(f"{opener}Maybe {ONE}, but") == "<truncated>"
    assert (
        read(json.dumps({"days": 2, "city": opener + closer}, ensure_ascii=False))["city"] == opener + closer
    )
    assert read(f"{TWO}{closer}") == ("<no_value>" if (opener, closer) in MARKERS else ANSWER)


@pytest.mark.parametrize(("opener", "closer"), MARKERS, ids=ascii)
def test_a_marker_in_code_is_text(opener, closer):
    assert read(f"{TWO} It ends with `{closer}`, and starts with `{opener.strip()}`.") == ANSWER
    assert read(TWO + fenced(f"print('{closer}', '{opener}')", "python")) == ANSWER
    assert read(f"Maybe ```json\n{ONE} {closer}" + fenced(TWO)) == ANSWER


def test_the_ordinary_word_analysis_opens_nothing():
    assert read(f"analysis: {TWO}") == read(f"Analysis shows {TWO}") == ANSWER


@pytest.mark.parametrize(
    ("text", "value", "repair"),
    [
        ('{"a"\uff1a1\uff0c"b"\uff1a"\uff0c"}', {"a": 1, "b": "\uff0c"}, "full_width"),
        ('[\xa01,\u200b"\xa0"]', [1, "\xa0"], "odd_space"),
        ("[.35, -.5e1]", [0.35, -5.0], "leading_point"),
        ('[{{"a": {{"b": "{c}"}}}}, {{}}]', [{"a": {"b": "{c}"}}, {}], "doubled_braces"),
        ('{"a": 1, // such as 1, 2, ...\n"b": 100 // 8 boxes\n}', {"a": 1, "b": 100}, "comment"),
        ('["(a)\\1"]', ["(a)\\1"], "literal_backslash"),
    ],
)
def test_forms_with_one_reading(text, value, repair):
    assert find_json(text)[0][::2] == (value, (repair,))


@pytest.mark.parametrize(
    "text",
    [
        '{"a": 1\xa0000}',
        "[12\uff0c000]",
        '{"a": [1\n.5]}',
        '{"a": .5.1}',
        '{{"a": {"b": 1}}}',
        '{{"a": "{{b}}"}}',
        '{{"a": 1}',
        "{'a': 7 // 2,\n'b': 1}",
        "[1,\n// and so on\n9]",
        "[1, 2 /* 3, 4, \u2026 */]",
        '{"a": 1,\n# remaining fields omitted\n}',
        '["\\033[1m"]',
        r"['a\0b']",
        r"['C:\apps']",
        r"['\N{DASH}']",
        pprint.pformat(["it's late and it's cold so let's go", "ok"], width=18),
    ],
    ids=ascii,
)
def test_forms_with_more(text):
    assert read(text, {"type": ["object", "array"]}) in ("<syntax>", "<ambiguous>", "<truncated>")


def built_reply(rng):
    """A reply whose last word on the matter is `ANSWER` or a misfit, perhaps cut off after that began."""

    def shown(value):
        return rng.choice([f" {value} ", f"\n{value}\n", f" `{value}` ", fenced(value), fenced(value, "")])

    opener, closer = rng.choice(MARKERS)
    reasoning = rng.choice(["", opener]) + "Perhaps" + shown("{'days': 7}") + f"or not.{closer}"
    asides = ["See [1]. ", "Use {} for none. ", shown('{"note": "x"}'), shown(json.dumps(TRIP)), "Fine.\n\n"]
    before = ["For example" + shown('{"days": 0}'), "A draft:" + shown(ONE) + "No, that is wrong. ", *asides]
    start = rng.choice(["", reasoning]) + "".join(rng.sample(before, rng.randrange(4))) + "The answer:"
    answer = shown(rng.choice([TWO, "{'days': '2',}", '{"trip": {"days": 2}}', '{"days": "some"}']))
    reply = start + answer + "".join(rng.sample(asides, rng.randrange(3)))
    begun = len(start) + answer.index("{") + 1
    return reply[: rng.choice([len(reply), rng.randint(begun, len(reply))])]


@pytest.mark.parametrize("schema", [TRIP, OPTIONAL], ids=["required", "optional"])
def test_a_reply_built_from_parts_gives_its_answer_or_nothing(schema):
    replies = [
        built_reply(random.Random(seed))
        for seed in range(20 * int(os.environ.get("FASTCOERCE_EXAMPLES", 300)))
    ]
    outcomes = [(read(reply, schema), reply) for reply in replies]
    assert [(got, reply) for got, reply in outcomes if got != ANSWER and not isinstance(got, str)] == []
    assert sum(got == ANSWER for got, _ in outcomes) > len(replies) / 4


@pytest.mark.parametrize(
    "remark",
    [
        "The default `opts=X` is shared. Do not merge.",
        "The default opts=X is shared.",
        "The class sets `_seen = X` in its constructor.",
        "It sends `options: X`.",
        "It starts from `X`.",
        'Do not write "X" here.',
        "`X` is shared between calls.",
        "Returning X here hides the error.",
        "I began with X, and went on.",
        "Look at ``def f(a, b=X)``, please.",
        "See:" + fenced("self.seen = X", "python"),
        "See:" + fenced("def f():\n    return X", "python"),
        "See:" + fenced("seen = X\nrun()", ""),
    ],
    ids=ascii,
)
@pytest.mark.parametrize(("schema", "empty", "answer"), [(OPTIONAL, "{}", ANSWER), (IDS, "[]", [4, 5])])
def test_an_empty_value_that_is_spoken_of_is_neither_answer_nor_rival(remark, schema, empty, answer):
    remark = remark.replace("X", empty)
    assert read(remark, schema) == "<no_value>"
    assert read(f"{remark}\n\n{json.dumps(answer)}", schema) == answer


@pytest.mark.parametrize(
    "reply",
    [
        "[]",
        "`[]`",
        "**Answer:** `[]`",
        "The matches are [].",
        "ids = []",
        "[]\nNone match.",
        fenced("[]", "py"),
    ],
)
def test_an_empty_list_can_still_be_the_answer(reply):
    assert read(reply, IDS) == []


def test_an_empty_list_does_not_beat_a_list_that_looks_like_a_citation():
    assert read("I began with [], and those left are [7].", IDS) == "<no_value>"
    assert read("At first it was []. Those left are [7].", IDS) == "<ambiguous>"


@pytest.mark.parametrize("bracket", ['"{"', "'{'", "`{`", '"["', '"{" or "}"'])
def test_a_quoted_bracket_breaks_nothing(bracket):
    assert read(f"The opening {bracket} is missing.\n\n{TWO}") == ANSWER
    assert read(f"{TWO}\nIt needs a {bracket}.") == ANSWER


def test_a_value_in_bare_quotes_is_no_quoted_bracket():
    assert read(f'Here: "{TWO}"') == ANSWER
    assert read(f'{ONE} No: "{{"') == "<truncated>"
