"""`ReplyStream` and `TurnStream`."""

import itertools
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastcoerce import CoercionError, Parser, Toolbox
from support.providers import PROVIDERS, Said, anthropic_events, bedrock_events, chat_events, responses_events
from support.responses import LABEL, PARSER, TOOLBOX, fed, outcome, verdicts

GOOD, VALUE = '{"label": "pos", "score": "7"}', {"label": "pos", "score": 7}
OSLO = ("get_weather", '{"city": "Oslo", "days": "2"}')
streams = pytest.mark.parametrize("events", [events for _, events in PROVIDERS.values()])

PIECES = [
    GOOD,
    GOOD[:18],
    "{'label': 'neg', 'score': 1,}",
    "<think>",
    "</think>",
    "```json\n",
    "\n```",
    "[1]",
    "{",
    '"',
    " so ",
    "é😀",
    "<",
]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
objects = st.dictionaries(
    st.sampled_from(["city", "days", "City", "x"]), st.sampled_from(["a", "11", 1, "😀", {}, {"city": {}}])
).map(json.dumps)
names = st.sampled_from(["get_weather", "list_rooms", "GetWeather", "other"])
stops = st.sampled_from(["normal", "normal", "normal", "length", "filter"])
sizes = st.lists(st.integers(1, 12), min_size=1, max_size=5)


def cut_by(sizes):
    def cut(text):
        ends = [
            0,
            *itertools.takewhile(lambda end: end < len(text), itertools.accumulate(itertools.cycle(sizes))),
            len(text),
        ]
        return [text[start:end] for start, end in itertools.pairwise(ends)]

    return cut


def watched(reader, chunks):
    """What `finish` gives after a snapshot of every chunk."""
    stream = reader.stream()
    for chunk in chunks:
        stream.feed(chunk)
        stream.snapshot()
    return outcome(stream.finish)


def comparable(turn):
    return (
        turn
        if isinstance(turn, str)
        else (turn[:2], verdicts(turn), [(call.name, call.id, call.changes) for call in turn.calls])
    )


@given(texts, sizes, st.booleans(), st.booleans())
def test_text_finishes_as_it_parses(text, sizes, as_bytes, reasoning_open):
    parser, reply = Parser(LABEL, reasoning_open=reasoning_open), text.encode() if as_bytes else text
    assert watched(parser, cut_by(sizes)(reply)) == outcome(parser.parse, reply)


@pytest.mark.parametrize(("whole", "events"), PROVIDERS.values(), ids=PROVIDERS)
@given(
    said=st.builds(Said, texts, st.lists(st.tuples(names, objects), max_size=3), texts, stops), sizes=sizes
)
def test_events_finish_as_the_whole_response_reads(whole, events, said, sizes):
    chunks = events(said, cut_by(sizes))
    assert watched(PARSER, chunks) == outcome(PARSER.parse, whole(said))
    assert comparable(watched(TOOLBOX, chunks)) == comparable(outcome(TOOLBOX.read, whole(said)))


@streams
def test_a_stream_that_ends_early_gives_no_value_and_never_its_last_call(events):
    for said, reader in [(Said(GOOD), PARSER), (Said("So.", (OSLO, OSLO)), TOOLBOX)]:
        chunks = [chunk for chunk in events(said) if chunk.get("type") != "message_stop"]
        for end in range(1, len(chunks)):
            result = outcome(fed(reader, chunks[:end]).finish)
            assert result == "<truncated>" or verdicts(result) in (
                ["<truncated>"],
                [{"city": "Oslo", "days": 2}, "<truncated>"],
            )


@streams
def test_a_server_that_never_sends_an_end(events):
    def without_end(said):
        return [chunk for chunk in events(said) if chunk.get("type") != "message_stop"][:-1]

    assert fed(PARSER, without_end(Said(GOOD))).finish(require_end=False) == VALUE
    assert outcome(fed(PARSER, without_end(Said(GOOD[:-2]))).finish, require_end=False) == "<truncated>"
    assert verdicts(fed(TOOLBOX, without_end(Said(calls=(OSLO,)))).finish(require_end=False)) == [
        {"city": "Oslo", "days": 2}
    ]


def test_an_empty_stream():
    assert (outcome(PARSER.stream().finish), PARSER.stream().snapshot()) == ("<no_value>", None)
    assert (outcome(TOOLBOX.stream().finish), TOOLBOX.stream().snapshot()) == ("<truncated>", ("", "", ()))


def moved(chunks, source, destination):
    chunks.insert(destination, chunks.pop(source))
    return chunks


@pytest.mark.parametrize(
    "chunks",
    [
        moved(chat_events(Said(GOOD)), -1, 3),
        moved(responses_events(Said(GOOD)), 6, 7),
        moved(anthropic_events(Said(GOOD)), 4, 0),
        moved(anthropic_events(Said(GOOD)), 4, -2),
        moved(bedrock_events(Said(GOOD)), 3, -1),
        anthropic_events(Said(GOOD)) * 2,
    ],
)
def test_events_out_of_order(chunks):
    for reader in (PARSER, TOOLBOX):
        with pytest.raises(CoercionError, match="out of order") as raised:
            fed(reader, chunks).finish()
        assert (raised.value.kind, raised.value.code) == ("provider_error", "out_of_order")


@pytest.mark.parametrize(
    "make", [lambda: "x" * 60_000, lambda: chat_events(Said("x" * 60_000), lambda text: [text])[-2]]
)
def test_past_its_limit_a_stream_refuses_at_once_and_keeps_refusing(make):
    stream, chunk = Parser({"type": "string"}, max_size=100_000).stream(), make()
    stream.feed(chunk)
    assert [outcome(stream.feed, chunk) for _ in range(3)] + [outcome(stream.finish)] == ["<too_large>"] * 4


def test_past_its_limit_a_stream_stops_growing():
    stream = Toolbox([], max_size=10).stream()
    assert [outcome(stream.feed, chunk) for chunk in chat_events(Said("x" * 15))] == [None] * 4 + [
        "<too_large>"
    ] * 3
    assert stream.snapshot().text == "x" * 9


def test_bytes_that_are_not_utf8():
    assert outcome(fed(PARSER, [GOOD.encode(), b"\xff", b" "]).finish) == "<syntax>"
    assert outcome(fed(PARSER, [GOOD.encode(), "é".encode()[:1]]).finish) == "<truncated>"


def test_a_character_that_a_server_cuts_in_two():
    chunks = chat_events(Said("unused"), lambda text: ["a\ud83d", "\ude00b"] if text else [])
    assert fed(TOOLBOX, chunks).finish().text == "a😀b"


def test_none_adds_nothing_and_what_is_no_chunk_is_refused():
    assert fed(PARSER, [None, GOOD, None]).finish() == VALUE
    for junk in (7, chat_events(Said(GOOD))):
        with pytest.raises(TypeError, match="expected one chunk"):
            PARSER.stream().feed(junk)


def test_text_has_no_calls():
    with pytest.raises(TypeError, match="a provider's event"):
        TOOLBOX.stream().feed('data: {"choices": []}')


def distinct_snapshots(stream, chunks):
    snapshots = [(stream.feed(chunk), stream.snapshot())[1] for chunk in chunks]
    return [snapshot for snapshot, _ in itertools.groupby(snapshots)]


def test_snapshots_show_only_the_value_with_its_finished_parts_converted():
    parser = Parser(
        {"properties": {"n": {"type": "integer"}, "ok": {"type": "boolean"}, "s": {"type": "string"}}}
    )
    reply = (
        '<think>{"n": 9}</think>As [1] says:\n```json\n{"n": "12", "ok": true, "s": "ab"}\n```\nSee {this}.'
    )
    known = {"n": 12, "ok": True}
    expected = [None, {}, {"n": 12}, known, known | {"s": ""}, known | {"s": "a"}, known | {"s": "ab"}]
    assert distinct_snapshots(parser.stream(), reply) == expected


def test_no_snapshot_shows_reasoning_that_the_prompt_opened():
    stream = Parser(LABEL, reasoning_open=True).stream()
    assert distinct_snapshots(stream, [GOOD, "</thi", "nk>", '{"label": "neg",']) == [None, {"label": "neg"}]


@streams
def test_the_calls_of_a_snapshot_must_not_run(events):
    stream, said = TOOLBOX.stream(), Said("<think>Hm.</think>One moment.", (OSLO,))
    for chunk in events(said):
        stream.feed(chunk)
        turn = stream.snapshot()
        assert "One moment.".startswith(turn.text)
        assert all(call.error.kind == "truncated" for call in turn.calls)
    assert (
        turn.calls[0][:3]
        == stream.finish().calls[0][:3]
        == ("get_weather", {"city": "Oslo", "days": 2}, "call_0")
    )


def test_a_snapshot_makes_only_what_is_new():
    stream = Parser({"type": "array"}).stream()
    stream.feed(json.dumps([{"text": "x" * 1000}] * 1000)[:-1] + ",")
    first = stream.snapshot()
    tracemalloc.start()
    second = stream.snapshot()
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (first == second, size < 20_000) == (True, True)
    first[0].clear()
    stream.feed("1]")
    assert stream.finish()[0] == {"text": "x" * 1000}


@pytest.mark.parametrize("end", ["\n", " ", "\n```", "\r\n\r\nAnything else?"])
def test_a_snapshot_outlasts_what_follows_the_value(end):
    stream = fed(PARSER, ['```json\n{"label": "p'])
    stream.snapshot()
    stream.feed('os"}' + end)
    assert stream.snapshot() == {"label": "pos"}
