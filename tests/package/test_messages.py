"""Messages go back to models and onto terminals: they lead with the cause, are printable, and are short."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastcoerce as fc
from fastcoerce import pipelines

HOSTILE = st.builds(
    lambda piece, count: piece * count,
    st.text(
        st.sampled_from("\x1b\x00\n\r\x7f\x85\u2028\u202e\ud800\U000e0001a\"'\\/"), min_size=1, max_size=4
    ).map("\x1b".__add__),
    st.sampled_from([1, 70, 3000]),
)


class Shown:
    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text


FAILURES = {
    "key": lambda text: fc.coerce_args(
        {f"{text}{n}": text for n in range(30)}, {"additionalProperties": {"type": "array"}}
    ),
    "unexpected": lambda text: fc.coerce_args(
        {f"{text}{n}": 1 for n in range(30)}, {"additionalProperties": False}
    ),
    "name": lambda text: fc.coerce_args({text: 1}, {"propertyNames": {"enum": [text * 2]}}),
    "required": lambda text: fc.coerce_args({}, {"required": [f"{text}{n}" for n in range(30)]}),
    "enum": lambda text: fc.coerce_args(
        [0] * 30, {"items": {"anyOf": [{"enum": [text, n]} for n in range(1, 30)]}}
    ),
    "cut off": lambda text: fc.coerce_args("[" + text, {"type": "array"}),
    "foreign key": lambda text: fc.coerce_args({text: {Shown(text): 1}}, {}),
    "schema": lambda text: fc.Coercer({"properties": {text: {"type": text}}}),
    "reference": lambda text: fc.Coercer({"$ref": text}),
    "draft": lambda text: fc.Coercer({"$schema": text}),
    "option": lambda text: fc.Coercer({}, lenient=[text]),
    "malformed": lambda text: fc.Params({text: "${" + text}).resolve({}),
    "missing": lambda text: fc.Params({"p": "${" + " ?? ".join(["a.b"] * 40) + "}"}).resolve(
        {"a": {f"{text}{n}": 1 for n in range(30)}}
    ),
    "object": lambda text: fc.Params({"p": "${a.b}"}).resolve({"a": Shown(text)}),
    "unparsed": lambda text: fc.batch_items("${a}", {"a": "[" + text}),
    "condition": lambda text: pipelines.Condition("a.b")({"a": {text: 1}}),
    "registry": lambda text: pipelines.Registry.standard().coerce(text, "string", "Url"),
    "validate": lambda text: pipelines.Registry.standard().validate([text] * 100, "int[]"),
    "pipeline": lambda text: pipelines.load_pipeline(
        json.dumps([{"op": text, text: 1, "input": text}] * 4)
    ).raise_for_errors(),
}


@pytest.mark.parametrize("fail", FAILURES.values(), ids=FAILURES)
@settings(max_examples=25)
@given(HOSTILE)
def test_a_message_is_printable_and_short(fail, text):
    with pytest.raises(ValueError, match=r".") as caught:
        fail(text)
    message = str(caught.value)
    assert len(message) <= 4000
    assert all(line.isprintable() for line in message.split("\n")), ascii(message)
    assert all(str(fault).isprintable() for fault in getattr(caught.value, "errors", ()))


def test_a_change_is_printable():
    [change] = fc.Coercer({"additionalProperties": {"type": "integer"}}).explain({"\x1b\n": "1"}).changes
    assert (change.pointer, str(change)) == ("/\x1b\n", "/\\u001b\\n: '1' -> 1")


def test_the_cause_comes_first():
    with pytest.raises(fc.CoercionError) as caught:
        fc.coerce_args('{"n": 1}', {"type": "object", "required": ["m"]})
    assert caught.value.message.splitlines()[1:] == ['- (root): the required property "m" is missing']


def test_a_suggestion_is_found_among_many_keys():
    keys = {f"{n:036}": 1 for n in range(50_000)} | {"description": 1}
    with pytest.raises(fc.TemplateError) as caught:
        fc.Params({"a": "${d.descripton}"}).resolve({"d": keys})
    assert caught.value.suggestion == "description"
