"""`ReplyStream.items`."""

import dataclasses
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, RootModel, field_validator, model_validator

from fastcoerce import CoercionError, Parser
from support.providers import PROVIDERS, Said

LINE = {"type": "object", "properties": {"qty": {"type": "integer", "minimum": 1}}, "required": ["qty"]}
LINES = {
    "properties": {"lines": {"type": "array", "items": {"$ref": "#/$defs/line"}}, "n": {"type": "integer"}},
    "$defs": {"line": LINE},
}
NUMBERS = Parser({"type": "array", "items": {"type": "integer"}})


class Line(BaseModel):
    qty: int = Field(ge=1)
    price: Decimal = Decimal(0)


class Order(BaseModel):
    rows: list[Line] | None = Field(None, alias="lines")
    n: int = 0

    @model_validator(mode="after")
    def is_counted(self):
        assert self.n >= 0
        return self


def batches(stream, chunks, at=""):
    return [stream.feed(chunk) or stream.items(at) for chunk in chunks]


@pytest.mark.parametrize(("wanted", "line"), [(LINES, dict), (Order, Line)])
def test_each_element_comes_once_when_it_is_whole(wanted, line):
    stream = Parser(wanted).stream()
    chunks = [
        '<think>{"lines": [{"qty": 9}]}</think>{"n": 1, "lines": [{"qty": "1',
        '"}, {"Qty": 2}',
        ', {"qty": 3}]}',
    ]
    assert batches(stream, chunks, "/lines") == [[], [line(qty=1), line(qty=2)], [line(qty=3)]]
    stream.finish()
    assert stream.items("/lines") == []


def test_a_number_is_whole_only_once_something_follows():
    assert batches(NUMBERS.stream(), ["[1", "2", ", 3", "]"]) == [[], [], [12], [3]]


def test_a_decimal_keeps_its_digits():
    (line,) = batches(Parser(list[Line]).stream(), ['[{"qty": 1, "price": 19.90},'])[0]
    assert str(line.price) == "19.90"


@pytest.mark.parametrize("wanted", [LINES, Order])
@pytest.mark.parametrize("bad", ['{"qty": 0}', '{"qty": 1, "qty": 2}', '{"qty": 1, "other": 2}', "{}"])
def test_they_stop_at_one_that_does_not_fit(wanted, bad):
    stream = Parser(wanted, extra="refuse").stream()
    given = batches(stream, ['{"lines": [{"qty": 1}, ' + bad, ', {"qty": 3}]}'], "/lines")
    assert list(map(len, given)) == [1, 0]
    with pytest.raises(CoercionError):
        stream.finish()
    assert stream.items("/lines") == []


class Doubling(BaseModel):
    lines: list[int]

    @field_validator("lines", mode="before")
    @classmethod
    def double(cls, value):
        return [2 * item for item in value]


@dataclasses.dataclass
class Groups:
    by_name: dict[str, list[tuple[int, ...]]]


class Stripped(RootModel[list[str]]):
    model_config = ConfigDict(str_strip_whitespace=True)


@pytest.mark.parametrize(
    ("wanted", "at", "text", "early", "late"),
    [
        (list[int], "", "[1, '2', 3]", [1], [2, 3]),
        (LINES, "/lines", '{"Lines": [{"qty": 1}]}', [], [{"qty": 1}]),
        (Order, "/lines", '{"lines": "[{\\"qty\\": 1}]"}', [], [Line(qty=1)]),
        (Order, "/lines", '{"lines": null}', [], []),
        (Doubling, "/lines", '{"lines": [1]}', [], [2]),
        (list[int] | list[str], "", '["1", "a"]', [], ["1", "a"]),
        (
            {"anyOf": [{"items": {"type": "integer"}}, {"items": {"type": "string"}}], "type": "array"},
            "",
            '["1", "a"]',
            [],
            ["1", "a"],
        ),
        (Groups, "/by_name/a~1b/1", '{"by_name": {"a/b": [[1], ["2", 3]]}}', [2, 3], []),
        (Stripped, "", '[" a "]', ["a"], []),
        (list[Line], "", '[{"qty": 1}] as in [1, 2, 3]', [Line(qty=1)], []),
        (list[int], "", "[10, 20, 30] again [10,20,30]", [10, 20, 30], []),
    ],
)
def test_what_is_held_back_comes_after_the_end(wanted, at, text, early, late):
    stream = Parser(wanted).stream()
    assert [item for batch in batches(stream, text, at) for item in batch] == early
    stream.finish()
    assert (stream.items(at), stream.items(at)) == (late, [])


def test_a_snapshot_never_goes_back_to_none():
    stream = NUMBERS.stream()
    assert [stream.feed(chunk) or stream.snapshot() for chunk in ["So", " [1, 2]", "</think>", "[3]"]] == [
        None,
        [1, 2],
        [1, 2],
        [3],
    ]


def test_a_list_that_is_taken_back_is_an_error():
    stream = NUMBERS.stream()
    assert batches(stream, ["Perhaps [1, 2]", "</think>"]) == [[1, 2], []]
    with pytest.raises(CoercionError, match="second list"):
        batches(stream, ["[3, 4]"])


@pytest.mark.parametrize("events", [events for _, events in PROVIDERS.values()], ids=PROVIDERS)
@pytest.mark.parametrize(
    "said",
    [Said('{"lines": [{"qty": 1}, {"qty": 2}]}'), Said(calls=[("f", '{"lines": [{"qty": 1}, {"qty": 2}]}')])],
)
def test_from_any_provider(events, said):
    given = batches(Parser(Order).stream(), events(said), "/lines")
    assert [line.qty for batch in given for line in batch] == [1, 2]


@pytest.mark.parametrize("wanted", [LINES, Order])
@pytest.mark.parametrize("at", ["lines", "/line", "/n", None])
def test_a_pointer_to_no_list(wanted, at):
    with pytest.raises(ValueError, match=r"JSON Pointer|no list at"):
        Parser(wanted).stream().items(at)


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"],é', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abé"), inner, max_size=3),
    max_leaves=8,
)


@given(st.lists(VALUES, max_size=5), VALUES, VALUES, st.sampled_from([None, 1]), st.integers(1, 30))
def test_any_list_in_any_chunks(items, before, after, indent, size):
    text = json.dumps(
        {"a": before, "é": [before, {"b": before, "a": items}, after], "b": after}, indent=indent
    )
    given = batches(
        Parser({"type": "object"}).stream(),
        [text[at : at + size] for at in range(0, len(text), size)],
        "/é/1/a",
    )
    assert [item for batch in given for item in batch] == items
