"""Recorded traffic of real providers: as dicts, as bytes and as the SDKs' objects, whole and cut off."""

import importlib
import json
import re

import pytest
from pydantic import TypeAdapter

from fastcoerce import CoercionError, Parser, Toolbox
from support.corpora import DATA, absent

FILE = DATA / "traffic" / "responses.jsonl"
RECORDS = [json.loads(line) for line in FILE.read_text("utf-8").split("\n") if line] if FILE.exists() else []
pytestmark = pytest.mark.skipif(not RECORDS, reason=absent("traffic"))

KINDS = {"cut_off": "truncated", "declined": "declined", "failed": "provider_error", "paused": "paused"}
# For each API, the SDK's types of a response and of an event, and the module whose function builds them.
SDKS = {
    "openai-chat": (
        "openai.types.chat:ChatCompletion",
        "openai.types.chat:ChatCompletionChunk",
        "openai._models",
    ),
    "openai-completions": ("openai.types:Completion", "openai.types:Completion", "openai._models"),
    "openai-responses": (
        "openai.types.responses:Response",
        "openai.types.responses:ResponseStreamEvent",
        "openai._models",
    ),
    "anthropic": (
        "anthropic.types.beta:BetaMessage",
        "anthropic.types.beta:BetaRawMessageStreamEvent",
        "anthropic._models",
    ),
    "gemini": (
        "google.genai.types:GenerateContentResponse",
        "google.genai.types:GenerateContentResponse",
        None,
    ),
    "gemini-interactions": (
        "google.genai.interactions:Interaction",
        "google.genai.interactions:InteractionSSEEvent",
        None,
    ),
    "cohere": ("cohere:V2ChatResponse", "cohere:V2ChatStreamResponse", None),
}


def of(api, is_whole=None):
    return [record for record in RECORDS if record["api"] == api and is_whole in (None, "body" in record)]


each_api = pytest.mark.parametrize("api", [*SDKS, "bedrock"])


def events_of(record):
    if "events" in record:
        return record["events"]
    text = record["sse"].replace("\r\n", "\n")
    lines = text.split("\n") if text.startswith("{") else re.findall(r"^data: ?(.*)", text, re.M)
    return [json.loads(line) for line in lines if line.strip() not in ("", "[DONE]")]


def turn_of(record, convert=lambda given: given, events=None):
    """The text and the calls, or the kind of failure."""
    toolbox = Toolbox(record["tools"] or {call["name"]: {} for call in record["expect"]["calls"]})
    try:
        if "body" in record:
            turn = toolbox.read(convert(record["body"]))
        else:
            stream = toolbox.stream()
            for event in events_of(record) if events is None else events:
                stream.feed(convert(event))
            turn = stream.finish(require_end=events is not None or not record.get("no_last_event"))
    except CoercionError as error:
        return error.kind
    return turn.text.strip(), [
        (call.id, call.name, call.error.kind if call.error else call.arguments) for call in turn.calls
    ]


def expected(record):
    expect = record["expect"]
    if expect["end"] in KINDS and not expect["calls"]:
        return KINDS[expect["end"]]
    return expect["text"].strip(), [
        (call["id"], call["name"], call.get("error") or call["arguments"]) for call in expect["calls"]
    ]


@each_api
def test_dicts(api):
    assert of(api)
    for record in of(api):
        assert turn_of(record) == expected(record), record["source"]


@each_api
def test_bytes(api):
    # Nothing marks Bedrock's `{"message": ...}` as an error.
    for record in (record for record in of(api, is_whole=True) if record["body"].keys() != {"message"}):
        body = json.dumps(record["body"], ensure_ascii=False).encode()
        assert turn_of(record, lambda _, body=body: body) == expected(record), record["source"]
        if record["schema"]:
            reports = [Parser(record["schema"]).explain(given) for given in (body, record["body"])]
            assert len({repr(report.value if report.ok else report.errors) for report in reports}) == 1


@each_api
def test_the_raw_text_of_a_stream_is_refused(api):
    for record in (
        record for record in of(api, is_whole=False) if "sse" in record and len(events_of(record)) > 1
    ):
        for read in (Toolbox([]).read, Parser({"type": "object"}).parse):
            with pytest.raises(CoercionError, match="decode each event"):
                read(record["sse"].encode())


@pytest.mark.parametrize("api", SDKS)
@pytest.mark.filterwarnings("ignore")
def test_sdk_objects(api):
    *names, builder = SDKS[api]
    whole, event = (
        getattr(pytest.importorskip(module), name) for module, name in (it.split(":") for it in names)
    )
    read = 0
    for record in (record for record in of(api) if record["status"] == 200):
        wanted = whole if "body" in record else event
        pieces = [record["body"]] if "body" in record else events_of(record)
        try:
            if builder:
                objects = [
                    importlib.import_module(builder).construct_type(value=piece, type_=wanted)
                    for piece in pieces
                ]
            else:
                objects = list(map(TypeAdapter(wanted).validate_python, pieces))
        except (
            ValueError
        ):  # The SDK itself refuses a recording that is newer than it, or has a signature cut short.
            continue
        assert turn_of(record, lambda _, made=iter(objects): next(made)) == expected(record), record["source"]  # noqa: B008
        read += 1
    assert read > len(of(api)) / 3


@each_api
def test_a_stream_that_is_cut_at_any_event_runs_no_other_call(api):
    for record in of(api, is_whole=False):
        events, whole = events_of(record), expected(record)
        for count in range(len(events)):
            got = turn_of(record, events=events[:count])
            if isinstance(got, str):
                assert got in ("truncated", whole), (record["source"], count)
            elif got != whole:
                assert got[1][-1][2] == "truncated", (record["source"], count)
                assert all(call in whole[1] for call in got[1] if call[2] != "truncated"), (
                    record["source"],
                    count,
                )
