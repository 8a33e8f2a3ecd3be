"""The manual's short statements that no larger test pins."""

import datetime
import io
import json

import pytest

from fastcoerce import Coercer, CoercionError, Condition, Params, Parser, TemplateError, Toolbox, resolve
from fastcoerce.bulk import coerce_column, coerce_results
from support.batches import as_lines, openai, read_lines
from support.providers import Said, chat, chat_events, responses
from support.responses import LABEL, PARSER

GOOD = Said('{"label": "pos", "score": 7}')


@pytest.mark.parametrize("encode", [str, str.encode])
def test_raw_events_are_refused_and_a_whole_body_is_read(encode):
    events = "".join(f"data: {json.dumps(event)}\n\n" for event in chat_events(GOOD))
    with pytest.raises(CoercionError, match="decode each event") as caught:
        PARSER.parse(encode(events))
    assert caught.value.kind == "provider_error"
    assert PARSER.parse(encode(json.dumps(chat(GOOD)))) == {"label": "pos", "score": 7}


def test_a_request_to_approve_an_mcp_call_is_not_listed():
    response = responses(Said("May I?"))
    asking = {"type": "mcp_approval_request", "id": "a", "name": "f", "arguments": "{}", "server_label": "s"}
    assert Toolbox({"f": {}}).read(response | {"output": [*response["output"], asking]}).calls == ()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda it: {"type": "function", "function": {"name": "f", "parameters": it}},
        lambda it: {"type": "function", "name": "f", "parameters": it},
        lambda it: {"type": "json_schema", "json_schema": {"name": "f", "schema": it}},
        lambda it: {"format": {"type": "json_schema", "schema": it}},
        lambda it: {"name": "f", "input_schema": it},
        lambda it: {"name": "f", "parametersJsonSchema": it},
        lambda it: {"responseMimeType": "application/json", "responseSchema": it},
        lambda it: {"toolSpec": {"name": "f", "inputSchema": {"json": it}}},
        lambda it: {"name": "f", "inputSchema": it},
    ],
)
def test_a_schema_in_each_providers_wrapper(wrap):
    assert Coercer(wrap(LABEL)).coerce({"label": "pos", "score": "7"}) == {"label": "pos", "score": 7}


@pytest.mark.parametrize(("older", "newer"), [("v1.9.0", "v1.10.0"), ("2.0rc1", "2.0"), ("1.99", "2.0rc1")])
def test_versions_are_ordered(older, newer):
    is_newer = Condition("version(a) > version(b)")
    assert (is_newer({"a": newer, "b": older}), is_newer({"a": older, "b": newer})) == (True, False)


def test_resolve_lists_a_value_that_no_quoting_makes_safe():
    template = "echo `${a | shell}`"
    assert resolve(template, {"a": "b"}, extended=True).issues == {"${a | shell}"}
    with pytest.raises(TemplateError):
        Params({"run": template})


def test_a_time_without_a_zone_has_its_own_column():
    pyarrow = pytest.importorskip("pyarrow")
    schema = {"properties": {"at": {"type": "string", "format": "date-time-local"}}}
    table = pyarrow.table(coerce_column(['{"at": "2026-03-03T09:30:00"}'], Parser(schema)))
    assert table["value"].to_pylist() == [{"at": datetime.datetime(2026, 3, 3, 9, 30)}]


def test_an_undeclared_key_with_a_rows_own_name_goes_under_extra():
    def row(properties):
        rows, reply = io.BytesIO(), Said('{"n": 1, "custom_id": "own"}')
        coerce_results(io.BytesIO(as_lines([openai("a", reply)])), rows, {"properties": properties})
        return read_lines(rows.getvalue())[0]

    assert row({"n": {}}) == {"custom_id": "a", "n": 1, "extra": {"custom_id": "own"}}
    assert row({"n": {}, "extra": {}}) == {"custom_id": "a", "n": 1, "extra_": {"custom_id": "own"}}


def test_the_statuses_of_odd_ids_fit_a_table(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    lines = b"".join(json.dumps(openai(id, GOOD)).encode() + b"\n" for id in (7, "é", "\ud800"))
    coerce_results(io.BytesIO(lines), io.BytesIO(), LABEL, status=tmp_path / "status.parquet")
    assert parquet.read_table(tmp_path / "status.parquet")["custom_id"].to_pylist() == ["7", "é", '"\\ud800"']
