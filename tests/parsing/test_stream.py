"""`JsonStream`: `finish` is `json.loads`, and no snapshot shows what the final value contradicts."""

import copy
import gc
import json
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcoerce import Error, JsonStream
from support.helpers import assert_same, flatten
from support.strategies import DOCUMENTS, damaged_documents


def fed(*chunks, **options):
    stream = JsonStream(**options)
    for chunk in chunks:
        stream.feed(chunk)
    return stream


@pytest.mark.parametrize(
    ("text", "snapshot", "pointer"),
    [
        (" ", None, None),
        ("12", None, None),
        ('"ab', "ab", ""),
        ('{"a', {}, None),
        ('{"a": ', {}, None),
        ('{"a": 12', {}, None),
        ('{"a": 12,', {"a": 12}, None),
        ('{"a": tru', {}, None),
        ('{"a": true', {"a": True}, None),
        ('{"a": "', {"a": ""}, "/a"),
        ('{"a/~\\n": [1, {"b": "x\\', {"a/~\n": [1, {"b": "x"}]}, "/a~1~0\n/1/b"),
        ('["x\\u00e', ["x"], "/0"),
        ('["x\\ud83d', ["x"], "/0"),
        ('["x\\ud83d\\ude0', ["x"], "/0"),
        ('["x\\ud83d\\ude00', ["x\U0001f600"], "/0"),
        ('["x\\ud83d y', ["x\ud83d y"], "/0"),
        (b'["x\xf0\x9f\x98', ["x"], "/0"),
        ("[[], [[", [[], [[]]], None),
    ],
    ids=ascii,
)
def test_a_text_that_is_not_whole_yet(text, snapshot, pointer):
    for stream in (fed(text), fed(*(text[at : at + 1] for at in range(len(text))))):
        assert (stream.snapshot(), stream.open_pointer, stream.done, stream.problem) == (
            snapshot,
            pointer,
            False,
            None,
        )


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [
        ([], "blank"),
        (['{"a": "rm -r bu'], "cut off at line 1, column 16"),
        (["1", "e"], "cut off"),
        (["[1]\n", "x"], "extra data after the value at line 2, column 1"),
        (["[1,", "]"], "expected a JSON value"),
        ([b'"\xe9', b'x"'], "not UTF-8"),
        ([b'"\xc3', 'x"'], "not UTF-8"),
        ([b"1 \xc3"], "cut off"),
        (["[" * 1025], "deeper than 1024"),
        (["1" * 4301, " "], "digits"),
    ],
    ids=range(10),
)
def test_finish_names_the_cause(chunks, cause):
    with pytest.raises(Error, match=cause):
        fed(*chunks).finish()


def test_a_broken_stream_says_so_at_once_and_stays_broken():
    stream = fed("[1, 02", ", 3]")
    assert (stream.problem.kind, stream.problem.column, stream.done, stream.snapshot()) == (
        "syntax",
        6,
        False,
        [1],
    )


def test_limits():
    assert fed('"\xe9\xe9', '"', max_size=4).finish() == "\xe9\xe9"
    assert fed('"abc', '"', max_size=4).problem.kind == "too_large"
    assert fed("[" * 1024, "]" * 1024).done
    with pytest.raises(TypeError, match="str or bytes, not NoneType"):
        fed(None)


def test_bytes_may_start_with_a_byte_order_mark():
    assert fed(b"\xef", b"\xbb", bytearray(b"\xbf[1]")).finish() == [1]


def test_changing_a_snapshot_does_not_reach_finish():
    stream = fed('{"a": [1], "b": [2, ')
    first = stream.snapshot()
    first["a"].clear()
    first["b"].clear()
    assert stream.snapshot()["b"] == [2]
    stream.feed("3]}")
    stream.snapshot().clear()
    stream.finish().clear()
    assert stream.finish() == {"a": [1], "b": [2, 3]}


def test_finished_parts_are_read_once():
    stream = fed('[{"a": 1}, ')
    first = stream.snapshot()
    stream.feed('{"a": 2}, ')
    assert stream.snapshot()[0] is first[0]


def test_a_cycle_through_a_snapshot_is_collected():
    stream, marker = fed("[[], "), set()
    stream.snapshot()[0].extend([stream, marker])
    alive = weakref.ref(marker)
    del stream, marker
    gc.collect()
    assert alive() is None


def is_start_of(part, whole):
    if type(part) is not type(whole) or not isinstance(part, str | list | dict):
        return flatten(part) == flatten(whole)
    if isinstance(part, str):
        return whole.startswith(part)
    if isinstance(part, dict):
        return list(part) == list(whole)[: len(part)] and is_start_of([*part.values()], [*whole.values()])
    last = len(part) - 1
    return not part or (
        flatten(part[:last]) == flatten(whole[:last]) and is_start_of(part[last], whole[last])
    )


@settings(max_examples=600)
@given(
    DOCUMENTS | damaged_documents(), st.booleans(), st.lists(st.integers(1, 9), min_size=1), st.integers(1, 3)
)
def test_any_text_in_any_chunks(text, as_bytes, sizes, every):
    data = text.encode(errors="surrogatepass") if as_bytes and "\0" not in text else text
    stream, at, snapshots, duplicates = JsonStream(), 0, [], []
    for turn in range(len(data)):
        size = sizes[turn % len(sizes)]
        stream.feed(data[at : at + size])
        if turn % every == 0:
            snapshots.append((snapshot := stream.snapshot(), copy.deepcopy(snapshot)))
        if (at := at + size) >= len(data):
            break
    try:
        expected = json.loads(
            data, object_pairs_hook=lambda it: duplicates.append(len(it) > len(dict(it))) or dict(it)
        )
    except ValueError:
        assert not stream.done or stream.problem
        with pytest.raises(Error):
            stream.finish()
        return
    assert_same(stream.finish(), expected)
    stream.feed(" ")
    assert stream.done
    assert_same(stream.snapshot(), expected)
    for snapshot, as_it_was in snapshots:
        assert_same(snapshot, as_it_was)
        assert snapshot is None or any(duplicates) or is_start_of(snapshot, expected)


def test_a_whole_value_stays_done_when_prose_follows():
    stream = JsonStream()
    for chunk in ('{"a": 1}', "\nI hope that helps."):
        stream.feed(chunk)
        assert stream.done
    assert (stream.snapshot(), stream.problem.kind) == ({"a": 1}, "extra_data")
