"""Providers' responses, events and batch lines, as dicts."""

import json
from types import MappingProxyType, SimpleNamespace

import pytest

from fastcoerce import CoercionError, Parser
from support.helpers import field_cases
from support.providers import PROVIDERS, Said, anthropic, chat, gemini
from support.responses import PARSER, TOOLBOX, check_case, outcome, verdicts

GOOD, VALUE = '{"label": "pos", "score": "7"}', {"label": "pos", "score": 7}
OSLO = ("get_weather", '{"city": "Oslo"}')
KINDS = ["value", "batch", "calls", "value_stream", "calls_stream"]
wholes = pytest.mark.parametrize("whole", [whole for whole, _ in PROVIDERS.values()])


@pytest.mark.parametrize("case", [case for kind in KINDS for case in field_cases(kind, "responses.jsonl")])
def test_case(case):
    before = json.dumps(case["input"])
    check_case(case, case["input"])
    assert json.dumps(case["input"]) == before


@pytest.mark.parametrize("case", field_cases("parse", "reports.jsonl"))
def test_report(case):
    parser = Parser(case["schema"])
    if "error" in case:
        assert not parser.explain(case["text"]).ok
    else:
        assert parser.parse(case["text"]) == case["expect"]


@wholes
def test_reasoning_is_never_the_answer(whole):
    draft = '{"label": "neg", "score": 1}'
    assert PARSER.parse(whole(Said(GOOD, reasoning=draft))) == VALUE
    assert outcome(PARSER.parse, whole(Said(reasoning=draft))) == "<no_value>"
    assert TOOLBOX.read(whole(Said("Hello", reasoning=draft))) == ("Hello", draft, ())


@wholes
def test_a_token_limit_gives_no_value_and_stops_the_last_call(whole):
    assert outcome(PARSER.parse, whole(Said(GOOD, stop="length"))) == "<truncated>"
    assert verdicts(TOOLBOX.read(whole(Said(calls=(OSLO, OSLO), stop="length")))) == [
        {"city": "Oslo"},
        "<truncated>",
    ]
    assert outcome(TOOLBOX.read, whole(Said("I will", stop="length"))) == "<truncated>"


@wholes
def test_a_filter_stops_everything(whole):
    response = whole(Said(GOOD, (OSLO,), stop="filter"))
    kind = "<provider_error>" if whole.__name__ == "ollama" else "<declined>"
    assert outcome(PARSER.parse, response) == outcome(TOOLBOX.read, response) == kind


@wholes
def test_the_arguments_of_a_sole_call_are_the_answer(whole):
    assert PARSER.parse(whole(Said("Here it is.", (("any", GOOD),)))) == VALUE
    if whole.__name__ in ("chat", "responses"):
        for text in (f"As [1] says: {GOOD}", f"{GOOD} Anything else?", json.dumps(GOOD)):
            assert PARSER.parse(whole(Said(calls=(("any", text),)))) == VALUE
    other = ("any", GOOD.replace("7", "8"))
    assert outcome(PARSER.parse, whole(Said(calls=(("any", GOOD), other)))) == "<ambiguous>"


@pytest.mark.parametrize(
    ("response", "kind", "code", "words"),
    [
        (
            anthropic(Said(GOOD)) | {"stop_reason": "new\nreason"},
            "provider_error",
            "new\nreason",
            "new\\nreason",
        ),
        (anthropic(Said(GOOD, stop="length")), "truncated", "max_tokens", "cut off"),
        (
            {"candidates": [{"content": {"parts": [{"text": GOOD}]}, "finish_reason": 2}]},
            "provider_error",
            "no text",
            "no normal",
        ),
        (gemini(Said(stop="filter")), "declined", "SAFETY", "would not answer"),
        ({"error": {"message": "Slow down", "code": 429}}, "provider_error", 429, "Slow down"),
        (
            {"type": "error", "error": {"type": "overloaded_error"}},
            "provider_error",
            "overloaded_error",
            "failed",
        ),
        (None, "no_value", None, "no "),
    ],
)
def test_a_failure_has_the_providers_code(response, kind, code, words):
    for read in (PARSER.parse, TOOLBOX.read):
        with pytest.raises(CoercionError) as raised:
            read(response)
        assert (raised.value.kind, raised.value.code, raised.value.errors[0].kind) == (kind, code, kind)
        assert words in str(raised.value)


@pytest.mark.parametrize(
    "own",
    [
        {"choices": [{"message": {"content": "a"}}]},
        {"message": {"role": "assistant"}, "content": "a"},
        {"candidates": ["Ann"], "done": True},
        {"error": {"message": "a"}, "count": 1},
        {"custom_id": "a", "response": "yes"},
        {"key": "a", "result": {"type": "succeeded"}},
    ],
)
def test_the_callers_own_data_is_no_response(own):
    assert Parser({"type": "object"}).parse(own) == own
    assert outcome(TOOLBOX.read, own) == "<provider_error>"


def completion(text, reason):
    return {"id": "c", "object": "text_completion", "choices": [{"text": text, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("envelope", "expected"),
    [
        (completion('{"id": "7"}', "stop"), {"id": "7"}),
        (completion('{"id": "7"}', "length"), "<truncated>"),
        (
            {"id": "c", "object": "chat.completion.chunk", "choices": [{"delta": {"content": "{"}}]},
            "<truncated>",
        ),
        (
            {"object": "error", "message": "Too long.", "type": "BadRequestError", "code": 400},
            "<provider_error>",
        ),
    ],
)
def test_an_envelope_is_not_the_value_even_if_it_has_the_schemas_keys(envelope, expected):
    parser = Parser({"type": "object", "properties": {"id": {"type": "string"}, "type": {"type": "string"}}})
    assert outcome(parser.parse, envelope) == expected


def test_the_old_completions_stream_too():
    stream = Parser({"type": "object"}).stream()
    for event in [completion('{"id":', None), completion(' "7"}', None), completion("", "stop")]:
        stream.feed(event)
    assert stream.finish() == {"id": "7"}


def test_a_response_of_an_unknown_shape_is_no_value_even_if_nothing_is_required():
    parser = Parser({"properties": {"n": {"type": "integer"}}})
    assert [outcome(parser.parse, data) for data in ({"outputs": [{"text": GOOD}]}, 5, {})] == [
        "<no_value>",
        "<no_value>",
        {},
    ]


@pytest.mark.parametrize("make", [MappingProxyType, lambda members: SimpleNamespace(**members)])
def test_any_mapping_or_object_will_do(make):
    assert PARSER.parse(json.loads(json.dumps(chat(Said(GOOD))), object_hook=make)) == VALUE


def test_an_exception_from_the_response_itself_is_not_swallowed():
    class Broken:
        __slots__ = ()

        def __getattr__(self, name):
            raise AttributeError(name) if name.startswith("__") else KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        PARSER.parse(Broken())


def test_a_response_past_the_limit():
    assert outcome(Parser({}, max_size=10).parse, chat(Said(GOOD))) == "<too_large>"
    assert outcome(TOOLBOX.read, chat(Said(calls=(("list_rooms", ""),) * 100_001))) == "<too_large>"
