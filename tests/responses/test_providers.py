"""What providers' SDKs and documents describe, and no recording shows."""

import io
import json

import pytest

from fastcoerce import CoercionError, Parser, Toolbox
from fastcoerce.bulk import coerce_results

PATH = {"type": "object", "properties": {"path": {"type": "string"}}}
TOOLS = Toolbox({"read": PATH, "remove": PATH, "reset": {}, "reset_password": {}})
ANY_OBJECT = Parser({"type": "object"})


def outcome(work, *arguments):
    try:
        result = work(*arguments)
    except CoercionError as error:
        return error.kind
    calls = getattr(result, "calls", None)
    return (
        result
        if calls is None
        else [(call.name, call.error.kind if call.error else call.arguments) for call in calls]
    )


def streamed(reader, events, **options):
    stream = reader.stream()
    for event in events:
        stream.feed(event)
    return outcome(lambda: stream.finish(**options))


def chat(message, **fields):
    return {
        "object": "chat.completion",
        "choices": [{"message": {"role": "assistant", **message}, "finish_reason": "stop", **fields}],
    }


def chunk(reason=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def piece(index, id=None, **function):
    return chunk(tool_calls=[{"index": index, "id": id, "function": function}])


def claude(*content, **fields):
    return {
        "type": "message",
        "role": "assistant",
        "content": list(content),
        "stop_reason": "end_turn",
        **fields,
    }


def use(name, **fields):
    return {"type": "tool_use", "id": name, "name": name, "input": {}, **fields}


def responses(*output):
    return {"object": "response", "status": "completed", "output": list(output)}


def gemini(part, reason=None, **fields):
    return {"candidates": [{"content": {"parts": [part]}, "finishReason": reason}], **fields}


ERROR = {"code": 429, "message": "Slow down"}


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (chat({"content": '{"n": 1}'}, delta={"content": ""}), {"n": 1}),
        (
            chat({"content": "{}"}, provider_specific_fields={"native_finish_reason": "MAX_TOKENS"}),
            "truncated",
        ),
        (
            chat({"content": "{}"}, provider_specific_fields={"native_finish_reason": "abort"}),
            "provider_error",
        ),
        (chat({"content": json.dumps(chat({"content": "{}"}))}), chat({"content": "{}"})),
        ({"object": "chat.completion", "choices": []}, "provider_error"),
        ({"error": ERROR, "user_id": "u"}, "provider_error"),
        ({"error": {"error": ERROR}}, "provider_error"),
        ({"metadata": {"key": "a"}, "error": ERROR}, "provider_error"),
        ({"custom_id": "a", "result": {"type": "postponed"}}, "provider_error"),
        ({"generation": '{"n": 1}', "generation_token_count": 5, "stop_reason": "length"}, "truncated"),
        (
            {"inputTextTokenCount": 1, "results": [{"outputText": '{"n": 1}', "completionReason": "FINISH"}]},
            {"n": 1},
        ),
        (
            responses(
                {
                    "type": "message",
                    "agent": {"agent_name": "/root/a"},
                    "content": [{"type": "output_text", "text": "{}"}],
                }
            ),
            "no_value",
        ),
        (responses({"type": "hologram"}), "provider_error"),
        (claude({"type": "hologram"}), "provider_error"),
        (claude({"type": "hologram"}, {"type": "text", "text": '{"n": 1}'}), {"n": 1}),
        (claude(stop_reason="bored"), "provider_error"),
    ],
)
def test_a_value(response, expected):
    assert outcome(ANY_OBJECT.parse, response) == expected


def test_an_answer_that_only_looks_like_a_providers():
    value = {"ok": False, "error": ERROR}
    assert (
        Parser({"properties": {"error": {}}}).parse(value)
        == Parser({"properties": {"error": {}}}).parse(json.dumps(value))
        == value
    )
    assert ANY_OBJECT.parse('data: {"n": 1}') == {"n": 1}


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (claude(use("remove"), {"type": "fallback"}, use("read")), [("remove", "declined"), ("read", {})]),
        (claude(use("read", toolset_name="browser")), [("browser.read", {})]),
        (
            claude(
                use("read"),
                stop_reason="max_tokens",
                incomplete_content=[{"type": "incomplete_tool_use", "name": "remove", "partial_json": "{}"}],
            ),
            [("read", {}), ("remove", "truncated")],
        ),
        (
            responses({"type": "function_call", "namespace": "drafts", "name": "remove", "arguments": "{}"}),
            [("drafts.remove", "unknown_tool")],
        ),
        (
            responses({"type": "function_call", "namespace": "reset", "name": "password"}),
            [("reset.password", "unknown_tool")],
        ),
        (
            responses({"type": "computer_call", "call_id": "a", "action": {"type": "click"}}),
            [("computer", {"type": "click"})],
        ),
        (
            responses({"type": "custom_tool_call", "call_id": "a", "name": "read", "input": "rm -rf"}),
            [("read", "invalid")],
        ),
        (
            chat(
                {"tool_calls": [{"id": "a", "type": "custom", "custom": {"name": "reset", "input": "{} {}"}}]}
            ),
            [("reset", "{} {}")],
        ),
    ],
)
def test_calls(response, expected):
    assert outcome(TOOLS.read, response) == outcome(TOOLS.read, json.dumps(response)) == expected


def partial(path, **value):
    return gemini({"functionCall": {"partialArgs": [{"jsonPath": path, **value}], "willContinue": True}})


OPENING, CLOSING = (
    gemini({"functionCall": {"name": "reset", "willContinue": True}}),
    gemini({"functionCall": {}}, "STOP"),
)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            [piece(0, "a", name="reset", arguments=""), piece(1, "b", name="reset", arguments="")],
            [("reset", "truncated")] * 2,
        ),
        (
            [piece(0, "a", name="reset"), piece(0, name="_password", arguments="{}"), chunk("stop")],
            [("reset_password", {})],
        ),
        (
            [piece(0, name="reset"), piece(0, name="_password"), chunk("stop")],
            [("reset", "ambiguous"), ("_password", "unknown_tool")],
        ),
        (
            [
                piece(0, "a", name="read"),
                chunk(role="tool", content="x"),
                chunk("stop", role="assistant", content="Done"),
            ],
            [],
        ),
        (
            [
                OPENING,
                partial("$['a.b'][0]", boolValue=True),
                partial("$['a.b'][1].c", nullValue=None),
                CLOSING,
            ],
            [("reset", {"a.b": [True, {"c": None}]})],
        ),
        ([OPENING, partial("$.a[1]", numberValue=1), CLOSING], [("reset", "provider_error")]),
        ([OPENING, partial("$.a", stringValue="x"), gemini({"text": ""}, "STOP")], [("reset", "truncated")]),
        (
            [
                gemini({"functionCall": {"name": name}}, "STOP", responseId=name)
                for name in ("remove", "read")
            ],
            [("read", {})],
        ),
        (
            [gemini({"functionCall": {"name": name}}, "STOP", responseId="a") for name in ("remove", "read")],
            [("remove", {}), ("read", {})],
        ),
    ],
)
def test_streamed_calls(events, expected):
    assert streamed(TOOLS, events) == expected


@pytest.mark.parametrize("require_end", [True, False])
@pytest.mark.parametrize("reader", [TOOLS, ANY_OBJECT])
def test_a_stream_of_unknown_events(reader, require_end):
    unknown = {"object": "thread.run.step.delta"}
    stream = reader.stream()
    stream.feed(unknown)
    with pytest.raises(CoercionError, match=r"thread\.run\.step\.delta") as caught:
        stream.finish(require_end=require_end)
    assert caught.value.kind == "provider_error"
    assert streamed(reader, [unknown, chunk("stop", content='{"n": 1}')], require_end=require_end) in (
        [],
        {"n": 1},
    )


def test_a_langchain_stream_says_once_that_a_block_is_commentary():
    blocks = [
        {"text": "", "phase": "commentary", "index": 0},
        {"text": '{"n": 1}', "index": 0},
        {"text": '{"n": 2}', "index": 1},
    ]
    events = [
        {"type": "AIMessageChunk", "content": [{"type": "text", **block}], "response_metadata": {}}
        for block in blocks
    ]
    assert streamed(ANY_OBJECT, events, require_end=False) == {"n": 2}


@pytest.mark.parametrize(
    ("response", "tokens"),
    [
        (
            {
                "output": {"message": {"role": "assistant"}},
                "usage": {"inputTokens": 1, "cacheReadInputTokens": 9, "outputTokens": 2},
            },
            [10, 2],
        ),
        (
            gemini(
                {},
                usageMetadata={"promptTokenCount": 1, "toolUsePromptTokenCount": 9, "thoughtsTokenCount": 2},
            ),
            [10, 2],
        ),
        (
            claude(
                usage={
                    "input_tokens": 1,
                    "iterations": [{"input_tokens": 9, "output_tokens": 2}, {"input_tokens": 1}],
                }
            ),
            [10, 2],
        ),
    ],
)
def test_tokens_are_counted_once(response, tokens):
    report = coerce_results(io.BytesIO(json.dumps(response).encode()), io.BytesIO(), {})
    assert list(report["tokens"].values()) == tokens


def test_an_interaction_as_its_sdk_dumps_it():
    response = {
        "id": "i",
        "status": "requires_action",
        "steps": [{"type": "function_call", "id": "a", "name": "read", "arguments": {}}],
    }
    assert (
        outcome(TOOLS.read, response) == outcome(TOOLS.read, json.dumps(response).encode()) == [("read", {})]
    )
