"""`coerce_results` accounts for each id."""

import io
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastcoerce import Error, Parser
from fastcoerce.bulk import coerce_results
from support.batches import SHAPES, as_lines, failed, openai, read_lines, request
from support.providers import Said

COUNT = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
GOOD = Said('{"n": 1}')
# Each outcome's line, its status, and whether the same request may do better.
OUTCOMES = {
    "good": (lambda id: openai(id, GOOD), "ok", False),
    "wrong": (lambda id: openai(id, Said('{"n": "x"}')), "invalid", True),
    "unclosed": (lambda id: openai(id, Said('{"n": 1')), "truncated", True),
    "cut": (lambda id: openai(id, Said('{"n', stop="length")), "truncated", False),
    "filtered": (lambda id: openai(id, Said(stop="filter")), "declined", False),
    "down": (lambda id: failed(id, 500), "provider_error", True),
    "refused": (lambda id: failed(id, 400), "provider_error", False),
    "unknown": (lambda id: {"custom_id": id, "n": 1, "answer": {"n": 2}}, "no_value", False),
}


def file(lines):
    return io.BytesIO(lines if isinstance(lines, bytes) else as_lines(lines))


def job(*rounds, requests=None, schema=COUNT, **options):
    """The report, and the lines of each output."""
    outputs = {
        name: io.BytesIO() for name in ["destination", "rejects", "status"] + ["retry"] * bool(requests)
    }
    asked = file(requests) if requests else ()
    report = coerce_results(map(file, rounds), schema=schema, requests=asked, **outputs, **options)
    return report, {name: read_lines(output.getvalue()) for name, output in outputs.items()}


@settings(max_examples=150)
@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from("abcdefz"), st.sampled_from(list(OUTCOMES))), max_size=8),
        max_size=4,
    ),
    st.sampled_from([None, 1, 2, 3]),
    st.booleans(),
)
def test_each_id_is_in_one_state_and_the_outputs_agree(rounds, max_attempts, raises_limit):
    report, files = job(
        *([OUTCOMES[outcome][0](id) for id, outcome in lines] for lines in rounds),
        requests=map(request, "abcdefa"),
        max_attempts=max_attempts,
        retry_set={"body.max_tokens": 9} if raises_limit else None,
    )
    history = {id: [] for id in "abcdef"}
    for id, outcome in (line for lines in rounds for line in lines):
        history.setdefault(id, []).append(outcome)
    expected = {}
    for id, outcomes in history.items():
        _, status, may_help = (
            OUTCOMES["good" if "good" in outcomes else outcomes[-1]] if outcomes else (0, "missing", True)
        )
        may_help = may_help or (raises_limit and status == "truncated")
        expected[id] = status, len(outcomes), may_help and id != "z" and len(outcomes) < (max_attempts or 99)
    statuses = files["status"]
    assert sorted(
        (row["custom_id"], (row["status"], row["attempts"], row["retry"])) for row in statuses
    ) == sorted(expected.items())
    with_rows = sorted(row["custom_id"] for row in files["destination"])
    retried = [row["custom_id"] for row in files["retry"]]
    assert with_rows == sorted(id for id in expected if expected[id][0] == "ok")
    assert retried == [id for id in "abcdef" if expected[id][2]]
    assert not set(with_rows) & set(retried)
    assert report["ids"] == Counter(row["status"] for row in statuses)
    assert (report["written"], report["retry"], report["unexpected"]) == (
        len(with_rows),
        len(retried),
        "z" in history,
    )
    assert (
        report["lines"] == len(with_rows) + len(files["rejects"]) == sum(row["attempts"] for row in statuses)
    )
    assert report["tokens"] == {
        side: sum(row[f"{side}_tokens"] for row in statuses) for side in ("input", "output")
    }


def test_a_status_has_the_deciding_code_and_all_the_tokens():
    _, files = job([openai("a", Said("No.")), failed(7, 503), openai("a", GOOD), failed("a", 500)])
    assert files["status"] == [
        {"custom_id": "a", "status": "ok", "code": None, "attempts": 3, "retry": False, "model": "m", "input_tokens": 40, "output_tokens": 14},
        {"custom_id": 7, "status": "provider_error", "code": 503, "attempts": 1, "retry": False, "model": None, "input_tokens": 0, "output_tokens": 0},
    ]  # fmt: skip


def test_more_statuses_than_one_piece_holds():
    _, files = job([], requests=map(request, range(20_000)))
    assert [row["custom_id"] for row in files["status"]] == list(range(20_000))


@pytest.mark.parametrize(
    ("most", "passes"), [(2, True), (1, False), (0.5, True), (0.49, False), (1.0, True), (0, False)]
)
@pytest.mark.parametrize("last", [failed("d", 500), "no id"])
def test_too_many_failures_replace_no_file(most, passes, last, tmp_path):
    outputs = {name: tmp_path / name for name in ("destination", "rejects", "status", "report")}
    for path in outputs.values():
        path.write_text("old")
    lines = file([openai("a", GOOD), failed("b", 500), failed("c", 500), openai("b", GOOD), last])
    if passes:
        coerce_results(lines, schema=COUNT, max_failed=most, **outputs)
    else:
        with pytest.raises(Error, match="2 of 4 ids have no row") as refusal:
            coerce_results(lines, schema=COUNT, max_failed=most, **outputs)
        assert refusal.value.report["written"] == 2
    assert [path.read_text() != "old" for path in tmp_path.iterdir()] == [passes] * 4


@pytest.mark.parametrize(
    "options",
    [
        {"max_failed": -1},
        {"max_failed": 1.5},
        {"max_failed": float("nan")},
        {"max_attempts": 0},
        {"retry_set": {"a": float("nan")}},
    ],
)
def test_a_limit_that_means_nothing(options):
    with pytest.raises(ValueError, match=r"must be|not JSON"):
        job([], **options)


def test_a_setting_changes_only_its_field():
    asked = b'{"key": "a", "request": {"contents": [{"text": "${x}"}], "seed": 123456789012345678901.10}}\n'
    retry, settings = io.BytesIO(), {"request.config.most": 9, "request.contents[0].role": "user"}
    coerce_results([], io.BytesIO(), COUNT, requests=file(asked), retry=retry, retry_set=settings)
    assert retry.getvalue() == asked.replace(b'"}]', b'", "role": "user"}]').replace(
        b"10}", b'10, "config": {"most": 9}}'
    )


@pytest.mark.parametrize("path", ["bdy.max_tokens", "url.x", "body.messages[3]", "body.messages[*].x", ""])
def test_a_setting_without_a_place_stops_the_job(path):
    with pytest.raises(Error, match="line 1: the request has no place for"):
        job([], requests=[request("a")], retry_set={path: 1})


def test_an_id_anywhere():
    asked = [{"request": {"contents": [], "labels": {"row": id}}} for id in "ab"]
    line = SHAPES["vertex"]("other", GOOD) | asked[0]
    _, files = job([line], requests=asked, id="request.labels.row")
    assert (files["destination"], files["retry"]) == ([{"custom_id": "a", "n": 1}], asked[1:])


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_prefix(shape):
    _, files = job([shape("a", Said('"n": 1} Done.')), shape("b", Said('{"n": 1}'))], prefix="{")
    assert files["destination"] == [{"custom_id": "a", "n": 1}]


def test_a_prefix_is_the_parsers():
    parser = Parser({"type": "array"}, prefix="[")
    assert parser.parse("[1], [2]]") == parser.parse(b"[1], [2]]") == [[1], [2]]
    assert not parser.explain("[1]").ok
    stream, shown = parser.stream(), []
    for chunk in ['"é", ', '"b"]']:
        stream.feed(chunk), shown.append(stream.snapshot())
    assert (shown, stream.finish()) == ([["é"], ["é", "b"]], ["é", "b"])
    assert Parser(COUNT, prefix="{").parse(openai("a", Said(calls=[("t", '{"n": 1}')]))) == {"n": 1}


@pytest.mark.parametrize(
    "padding", ["x" * 2000, "x" * 400_000, json.loads("[" * 600 + "]" * 600)], ids=["large", "huge", "deep"]
)
def test_a_line_that_is_too_large_keeps_its_id(padding):
    line = {"note": 'a \\" }, "custom_id": "b",'} | openai("a", GOOD) | {"more": padding}
    text = as_lines([line]).replace(b"[" * 600, b"[" * 20_000).replace(b"]" * 600, b"]" * 20_000)
    report, files = job(text, requests=[request("a")], max_size=1000 if isinstance(padding, str) else 10**6)
    assert (report["ids"], files["retry"], files["rejects"][0]["custom_id"]) == ({"too_large": 1}, [], "a")


WHOLE = as_lines([openai("a", GOOD), openai("b", Said("é"))])
OLD_REJECT = {"line": 1, "error": "not JSON", "text": '{"n": 1}'}


@pytest.mark.parametrize(
    ("results", "requests", "words"),
    [
        (WHOLE[:-9], "ab", "cut off in its last line, line 2"),
        (WHOLE[:-9] + b"\r\n\r\n", "ab", "cut off in its last line, line 2"),
        (WHOLE[: WHOLE.index("é".encode()) + 1], "ab", "cut off in its last line, line 2"),
        (WHOLE.decode().encode("utf-16")[:-31], "ab", "cut off in its last line, line 2"),
        (WHOLE[:-30] + bytes(500), "ab", "cut off in its last line, line 2"),
        (WHOLE + bytes(500), "ab", "cut off in its last line, line 3"),
        (WHOLE[:30], "ab", "cut off in its last line, line 1"),
        (b"id,text\n1,late\n", "ab", "looks like CSV"),
        (b'"id";"text"\n"1";"late"\n', "ab", "looks like CSV"),
        (b"id\n1\n2\n", "ab", "not JSON Lines"),
        (b"<Error>Access denied</Error>", "ab", "not JSON Lines"),
        ([OLD_REJECT], "ab", "an earlier job's rejects"),
        (
            [{"file": "f", "custom_id": "a", "kind": "syntax", "code": None} | OLD_REJECT],
            "ab",
            "an earlier job's rejects",
        ),
        ([openai(None, GOOD)], "ab", "line 1: this result has no id"),
        ([{"more": "x" * 400_000} | openai("a", GOOD)], "ab", "too large to find its id"),
        (
            WHOLE,
            [request("a"), request("a") | {"url": "/other"}],
            'line 2: an earlier request has the id "a" too',
        ),
    ],
    ids=range(16),
)
def test_a_wrong_file_stops_the_job_and_the_old_outputs_stay(results, requests, words, tmp_path):
    outputs = {name: tmp_path / name for name in ("destination", "rejects", "retry", "status")}
    for path in outputs.values():
        path.write_text("old")
    asked = file(map(request, requests) if isinstance(requests, str) else requests)
    with pytest.raises(Error, match=words):
        coerce_results(file(results), schema=COUNT, requests=asked, max_size=1000, **outputs)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 4


def test_a_cut_line_that_is_not_the_last_is_a_reject():
    # Wherever a chunk ends, it is with such a line.
    report, files = job(
        as_lines([openai("a", GOOD)]) + (WHOLE[:200] + b"\n") * 3000 + as_lines([openai("b", GOOD)]), jobs=2
    )
    assert (report["written"], [reject["line"] for reject in files["rejects"]]) == (2, list(range(2, 3002)))


def test_a_line_of_ones_own_is_a_row_if_each_key_is_known():
    line = {"custom_id": "a", "n": 1, "source": {"name": "x"}}
    [row] = job([line], keep={"from": "source.name"})[1]["destination"]
    assert (row["custom_id"], row["from"], row["n"]) == ("a", "x", 1)
    assert 'no key "source"' in job([line])[1]["rejects"][0]["error"]


def test_rejects_are_kept_once_rows_have_gone_out(tmp_path):
    lines = as_lines([failed("c", 500)]) + WHOLE[:-9]
    with pytest.raises(Error, match="cut off"):
        coerce_results(file(lines), io.BytesIO(), COUNT, rejects=tmp_path / "bad", status=tmp_path / "status")
    assert [[reject["custom_id"] for reject in read_lines(path)] for path in tmp_path.iterdir()] == [["c"]]
