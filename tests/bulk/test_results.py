"""`coerce_results`."""

import gzip
import io
import json
from collections import Counter
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from fastcoerce import CoercionError, Error, Parser
from fastcoerce.bulk import coerce_results
from support.batches import SHAPES, as_lines, failed, openai, read_lines, request
from support.providers import Said, chat
from support.responses import LABEL, PARSER

GOOD = Said('{"label": "pos", "score": 7}')


def run(values, schema=LABEL, **options):
    """The rows, the rejects and the report."""
    rows, rejects = io.BytesIO(), io.BytesIO()
    source = io.BytesIO(values if isinstance(values, bytes) else as_lines(values))
    report = coerce_results(source, rows, schema, rejects=rejects, **options)
    return read_lines(rows.getvalue()), read_lines(rejects.getvalue()), report


def row_of(value, schema, **options):
    rows, rejects, _ = run([openai("a", Said(json.dumps(value)))], schema, **options)
    return rows[0] if rows else f"<{rejects[0]['kind']}>"


TEXTS = [
    '{"label": "pos", "score": 7}',
    "So é: {'label': 'NEG', 'score': '8',}",
    '{"label": "pos"}',
    '{"label": "po',
    "",
    "No.",
    '{"label": "neg", "score": 1, "x": [1.5]}',
]
replies = st.builds(
    Said,
    st.sampled_from(TEXTS),
    st.lists(st.tuples(st.just("t"), st.sampled_from(TEXTS)), max_size=2),
    st.sampled_from(TEXTS),
    st.sampled_from(["normal"] * 4 + ["length", "filter"]),
)
lines = st.builds(
    lambda shape, id, said: (id, shape(id, said)),
    st.sampled_from(list(SHAPES.values())),
    st.sampled_from(["a", "b", "é", *"0123456789"]),
    replies,
)


@settings(max_examples=60)
@given(st.lists(lines, max_size=12), st.sampled_from([1, 60]), st.integers(1, 5))
def test_each_row_is_what_a_parser_gives_and_each_line_comes_out_once(lines, copies, jobs):
    lines, rows, rejects, changes = lines * copies, {}, [], Counter()
    for number, (id, line) in enumerate(lines, 1):
        try:
            value = PARSER.parse(line)
        except CoercionError as error:
            rejects.append((number, id, error.kind, error.code, line))
            continue
        if id in rows:
            rejects.append((number, id, "duplicate", None, line))
        else:
            rows[id] = {"custom_id": id, **value}
            changes.update(change.rule for change in PARSER.explain(line).changes)
    written, rejected, report = run([line for _, line in lines], jobs=jobs)
    assert written == list(rows.values())
    assert [
        (one["line"], one["custom_id"], one["kind"], one["code"], json.loads(one["text"])) for one in rejected
    ] == rejects
    assert (report["lines"], report["written"], report["changes"]) == (len(lines), len(rows), changes)
    assert report["rejected"] == Counter(reject[2] for reject in rejects)
    assert report["tokens"] == {"input": 20 * len(lines), "output": 7 * len(lines)}


def test_the_first_good_line_wins_over_all_files_and_the_rest_is_retried(tmp_path):
    first = [
        openai("a", Said("No.")),
        openai("b", GOOD),
        openai("c", Said('{"label": "pos", "score": "x"}')),
        failed("d", 500),
    ]
    second = [
        openai("a", Said('{"label": "neg", "score": "1"}')),
        openai("b", Said('{"label": "neg", "score": 2}')),
    ]
    requests = [json.dumps(request(id), separators=(" ,", ":  ")).encode() + b"\n" for id in "abcdee"]
    for name, data in {
        "1": as_lines(first),
        "2": gzip.compress(as_lines(second)),
        "requests": b"".join(requests),
    }.items():
        (tmp_path / name).write_bytes(data)
    outputs = {name: tmp_path / name for name in ("rejects", "retry", "report")}
    report = coerce_results(
        [tmp_path / "1", tmp_path / "2"], tmp_path / "rows", LABEL, requests=tmp_path / "requests", **outputs
    )
    assert read_lines(tmp_path / "rows") == [
        {"custom_id": "b", "label": "pos", "score": 7},
        {"custom_id": "a", "label": "neg", "score": 1},
    ]
    assert outputs["retry"].read_bytes() == b"".join(requests[2:5])
    assert read_lines(outputs["rejects"])[2] == {
        "file": str(tmp_path / "1"), "line": 4, "custom_id": "d", "kind": "provider_error", "code": 500,
        "error": "The request failed (500): No.", "text": json.dumps(first[3]),
    }  # fmt: skip
    assert report == json.loads(outputs["report"].read_text()) == {
        "lines": 6, "written": 2, "rejected": {"duplicate": 1, "invalid": 1, "no_value": 1, "provider_error": 1}, "missing": 1, "retry": 3,
        "ids": {"ok": 2, "invalid": 1, "missing": 1, "provider_error": 1}, "unexpected": 0,
        "faults": {"/score": 1}, "changes": {"type": 1}, "tokens": {"input": 100, "output": 35},
    }  # fmt: skip


def retried(lines, **options):
    retry = io.BytesIO()
    run(lines, requests=[io.BytesIO(as_lines([request("a")]))], retry=retry, **options)
    return bool(retry.getvalue())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *((failed("a", status, type="invalid_request_error"), True) for status in (408, 409, 429, 500, 503)),
        *((failed("a", status), False) for status in (400, "400", 401, 404, 413, 422)),
        ({"id": "b", "custom_id": "a", "error": {"code": "batch_expired"}}, True),
        (
            {"id": "b", "custom_id": "a", "error": {"code": "too_long", "type": "invalid_request_error"}},
            False,
        ),
        (
            {
                "custom_id": "a",
                "result": {"type": "errored", "error": {"error": {"type": "invalid_request_error"}}},
            },
            False,
        ),
        (
            {
                "custom_id": "a",
                "result": {"type": "errored", "error": {"error": {"type": "overloaded_error"}}},
            },
            True,
        ),
        ({"key": "a", "error": {"code": 3, "message": "Bad."}}, False),
        ({"key": "a", "error": {"code": 14, "message": "Away."}}, True),
        ({"recordId": "a", "error": {"errorCode": "400"}}, False),
        (openai("a", Said("{", stop="length")), False),
        (openai("a", Said(stop="filter")), False),
        (openai("a", Said("{a}")), True),
        (openai("a", GOOD), False),
    ],
)
def test_what_is_worth_retrying(line, expected):
    assert retried([line]) == expected


def test_the_caller_may_name_the_kinds_to_retry():
    cut, wrong = openai("a", Said(stop="length")), openai("a", Said("No."))
    assert [
        retried(lines, retry_kinds=["truncated"])
        for lines in ([cut], [wrong], [wrong, cut], [cut, openai("a", GOOD)], [])
    ] == [True, False, True, False, True]
    assert not retried([cut, wrong], retry_kinds=["truncated"])
    with pytest.raises(ValueError, match="did you mean 'truncated'"):
        retried([], retry_kinds=["truncate"])


def test_keys_with_escapes_and_keys_that_come_twice_are_read_as_json_loads_would():
    line = (
        as_lines([openai("a", GOOD)])
        .replace(b'"choices"', b'"\\u0063hoices"')
        .replace(b'"id": "b"', b'"custom_id": "b"')
    )
    assert run(line)[0] == [{"custom_id": "a", "label": "pos", "score": 7}]


def test_ids():
    lines = as_lines(
        [
            chat(GOOD),
            chat(GOOD),
            openai("", GOOD),
            openai("", GOOD),
            openai(7, GOOD),
            openai("7", GOOD),
            openai("é", GOOD),
        ]
    )
    rows, rejects, _ = run(lines + json.dumps(openai("é", GOOD)).encode())
    assert [row["custom_id"] for row in rows] == [None] * 4 + [7, "é"]
    assert [(reject["custom_id"], reject["kind"]) for reject in rejects] == [
        ("7", "duplicate"),
        ("é", "duplicate"),
    ]


def without(key, line):
    return {name: value for name, value in line.items() if name != key}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (openai(None, GOOD), {"label": "pos", "score": 7}),
        (without("custom_id", openai(None, GOOD)), {"label": "pos", "score": 7}),
        (without("key", SHAPES["gemini"](None, GOOD)) | {"id": "b"}, {"label": "pos", "score": 7}),
        ({"id": "b", "response": chat(GOOD)}, {"label": "pos", "score": 7}),
        (failed(None, 500), "provider_error"),
        ({"custom_id": None, "response": None, "error": "No."}, "provider_error"),
        ({"id": "b", "custom_id": None, "response": None, "error": None}, "provider_error"),
        ({"id": "b", "key": None, "error": {"code": 13}}, "provider_error"),
        ({"id": "b", "custom_id": None, "response": None, "error": {"code": "expired"}}, "provider_error"),
    ],
)
def test_a_line_that_lacks_an_id_or_other_parts_is_not_taken_for_the_value(line, expected):
    schema = {"type": "object", "properties": {"id": {"type": "string"}, "label": {"type": "string"}}}
    rows, rejects, _ = run([line], schema)
    assert (without("custom_id", rows[0]) if rows else rejects[0]["kind"]) == expected
    report = Parser(schema).explain(line)
    assert (report.value if report.ok else report.errors[0].kind) == expected


@pytest.mark.parametrize("body", ["Hello", {"choices": ["a"]}, {"error": {"message": "No."}}])
def test_a_record_of_any_other_http_response_is_the_callers_own(body):
    record = {"id": "b", "response": {"status_code": 404, "body": body}}
    assert run([record], {"type": "object", "properties": {"id": {}}})[0] == [{"custom_id": None, **record}]


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: list[str] = Field(default_factory=list)


class Home(BaseModel, populate_by_name=True):
    pets: list[Cat | Dog]
    note: str | None = None
    rooms: int = Field(1, alias="roomCount")


def test_defaults_are_filled_in_by_the_branch_that_fits():
    value = {"pets": [{"kind": "dog"}, {"kind": "cat"}], "note": "a"}
    assert row_of(value, Home) == {"custom_id": "a", **Home(**value).model_dump(by_alias=True)}
    assert row_of({"pets": [], "rooms": 3}, Home)["roomCount"] == 3
    schema = {
        "properties": {
            "a": {"type": "integer", "default": "5"},
            "b": {"type": "integer", "default": "none"},
            "c": {},
        }
    }
    assert row_of({"c": 1}, schema) == {"custom_id": "a", "c": 1, "a": 5}


def test_the_fields_of_a_row():
    assert row_of([1, "2"], list[int]) == {"custom_id": "a", "value": [1, 2]}
    assert row_of("2026-02-30", {"type": "string", "format": "date"}) == "<invalid>"
    keep = {"model": "response.body.model", "gone": "response.nothing"}
    value = {"label": "pos", "score": 1, "custom_id": "mine", "model": 2, "extra": 3, "other": 4}
    assert row_of(value, LABEL, keep=keep) == {
        "custom_id": "a", "model": "m", "gone": None, "label": "pos", "score": 1, "other": 4, "extra": {"custom_id": "mine", "model": 2, "extra": 3},
    }  # fmt: skip
    assert row_of({"extra": 1, "custom_id": 2}, {"properties": {"extra": {}}}) == {
        "custom_id": "a",
        "extra": 1,
        "extra_": {"custom_id": 2},
    }


@pytest.mark.parametrize(
    ("schema", "keep"),
    [
        (LABEL, {"score": "id"}),
        (LABEL, {"custom_id": "id"}),
        ({"properties": {"custom_id": {}}}, {}),
        (int, {"value": "id"}),
    ],
)
def test_two_fields_of_one_name_are_refused_before_the_job_starts(schema, keep, tmp_path):
    with pytest.raises(Error, match=r"two fields|already"):
        coerce_results(io.BytesIO(), tmp_path / "rows", schema, keep=keep)
    assert list(tmp_path.iterdir()) == []


def test_lines_that_are_no_results():
    optional = {"properties": {"n": {"type": "integer", "default": 0}}}
    data = as_lines(
        [
            {"key": "k", "n": "1"},
            {"key": "k", "n": 2},
            "So: {n: 3}",
            {"custom_id": "a", "reply": "{}"},
            None,
            5,
            request("b"),
        ]
    )
    data += (
        b'\n \n{"custom_id": "c", "respo\n{"n": 1, "n": 2}\n{"n": \xff}\n{"n": "' + b"x" * 1_000_000 + b'"}'
    )
    rows, rejects, report = run(data, optional, max_size=1000)
    assert [row["n"] for row in rows] == [1, 2, 3]
    assert [(reject["line"], reject["kind"]) for reject in rejects] == [
        *((line, "no_value") for line in (4, 5, 6, 7)), (10, "truncated"), (11, "ambiguous"), (12, "syntax"), (13, "too_large"),
    ]  # fmt: skip
    assert (report["lines"], rejects[3]["error"]) == (11, "this is a request, and not its result")


@pytest.mark.parametrize(
    "line",
    [
        request("a"),
        {"custom_id": "a", "params": {"messages": []}},
        {"key": "a", "request": {"contents": []}},
        {"recordId": "a", "modelInput": {}},
    ],
)
def test_requests_given_as_results(line):
    with pytest.raises(Error, match="holds a batch's requests"):
        run([line], {"type": "object"})
    assert run([], requests=io.BytesIO(as_lines([line])))[2]["missing"] == 1


@pytest.mark.parametrize("line", [openai("a", GOOD), {"request": {"contents": []}}])
def test_a_request_must_be_one_and_have_an_id(line):
    with pytest.raises(Error, match="line 2: this is no request"):
        run([], requests=io.BytesIO(as_lines([request("a"), line])))
    with pytest.raises(ValueError, match="give them as `requests`"):
        run([], retry=io.BytesIO())


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_people_save_them(codec):
    def outcome(save):
        retry, lines = io.BytesIO(), [openai("é", GOOD), failed("ü", 500)]
        results = run(
            save(as_lines(lines)), requests=io.BytesIO(save(as_lines(map(request, "üé")))), retry=retry
        )
        return results, retry.getvalue()

    assert outcome(lambda data: (data.decode().replace("\n", "\r\n") + "\r\n").encode(codec)) == outcome(
        bytes
    )


def test_a_job_that_stops_leaves_every_old_output(tmp_path):
    data = as_lines(openai(str(number), GOOD) for number in range(2000))
    outputs = {name: tmp_path / name for name in ("destination", "rejects", "retry", "report")}
    for path in outputs.values():
        path.write_text("old")

    def interrupt(_):
        raise KeyboardInterrupt

    for source, progress, stop in [
        (gzip.compress(data)[:-50], None, Error),
        (data, interrupt, KeyboardInterrupt),
    ]:
        with pytest.raises(stop):
            coerce_results(
                [io.BytesIO(data), io.BytesIO(source)],
                schema=LABEL,
                requests=io.BytesIO(),
                progress=progress,
                **outputs,
            )
        assert {path.name: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(outputs, "old")
    with pytest.raises(Error, match="also an input"):
        coerce_results(io.BytesIO(), io.BytesIO(), LABEL, requests=outputs["retry"], retry=outputs["retry"])
