import json

import pytest
from hypothesis import given

from fastcoerce import extract_json
from support.helpers import assert_same, field_cases
from support.strategies import DOCUMENTS, has_no_key_twice


@pytest.mark.parametrize("case", field_cases("extract"))
def test_field_cases(case):
    expected = (False, case["text"]) if case["expect"] is None else (True, case["expect"])
    assert extract_json(case["text"]) == expected


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff {"a": 1}\r\n',
        'See [1].\r\n```json\r\n{"a": 1}\r\n```\r\nor {b}',
        'See [1].\n~~~\n{"a": 1}\n~~~',
        'Here: ```JSON {"a": 1}```',
        'See [1].\n```json\n{"a": 1}',
        '```python\nx = rows[0]\n```\nIt gave {"a": 1}.',
        '```js\nconst x = {"a": 1};\n```',
        'Three ticks (```) open a block:\n[2]\n```json\n{"a": 1}\n```',
        'Fill {name} or [see note] in [0, 1) with {"a": 1}',
        '{{"a": 1}}',
        '<think>```json\n[1]\n```</think>{"a": 1}<think>[2]</think>',
        '<thinking>{"b": [</thinking> {"a": 1}',
        'maybe [1]?</think>{"a": 1}',
        'I use no `<think>` tags: {"a": 1}',
    ],
)
def test_the_answer_is_found(text):
    assert extract_json(text) == (True, {"a": 1})


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12",
        '"text"',
        None,
        '<think>{"a": 1}',
        'Sure: [{"a": 1}, {"a": 2}, {"a"',
        '```json\n{"a": {"b": 1}, "c": "cut\n```',
        '{"a": {"b": 1}, "c": oops, "d": {"e": 2}}',
        '{"a": "one\n\ntwo", "b": {"c": 1}}',
        '{\n  // note\n\n  "a": {"b": 1}\n}',
        '{"a": [1], "b": [2], ... (truncated)',
        '```text\n[1]\n```\n```json\n{"a": 1}\n```',
        '```json\n{"b": {"c": 2}, "d": [\n```\nSorry, again:\n```json\n{"a": 1}\n```',
        "Not {'b': [2]} or {b: [2]} or [1, oops, [2]] but {\"a\": 1}",
        '{"b": [2], ...\n\nThat was wrong. {"a": 1}',
        "[" * 1025 + "]" * 1025,
    ],
    ids=lambda text: ascii(text)[:40],
)
def test_nothing_is_found(text):
    assert extract_json(text) == (False, text)


def test_fences_and_tags_inside_the_value_are_its_text():
    value = {"reply": "<think>no</think>\n```json\n[1]\n```"}
    for text in (json.dumps(value), f"```json\n{json.dumps(value)}\n```"):
        assert extract_json(text) == (True, value)


@given(DOCUMENTS.filter(has_no_key_twice))
def test_a_value_is_found_whole_or_not_at_all(document):
    document = f'{{"key": {document}}}'
    assert_same(extract_json(f"Result: {document} Done."), (True, json.loads(document)))
    for end in range(1, len(document)):
        assert not extract_json(f"Result: {document[:end]}")[0]
        assert not extract_json(f"```json\n{document[:end]}\n```")[0]
