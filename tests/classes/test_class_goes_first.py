"""A class gets the value as it was written, and only what it refuses is mended."""

import dataclasses
import enum
import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    Json,
    PlainValidator,
    RootModel,
    StrictInt,
    TypeAdapter,
    WithJsonSchema,
    WrapValidator,
    create_model,
    model_validator,
)
from typing_extensions import TypedDict

from fastcoerce import Parser
from support.responses import outcome


def european(value):
    return value.replace(".", "").replace(",", ".") if isinstance(value, str) else value


Cents = Annotated[
    int, BeforeValidator(lambda value: int(Decimal(value) * 100) if isinstance(value, str) else value)
]
Stripped = Annotated[str, BeforeValidator(lambda value: value.strip())]
Positive = Annotated[int, Field(gt=0)]
LONG = "1.234567890123456789"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 48


class Line(BaseModel):
    cents: Cents


class Payment(BaseModel):
    kind: Literal["payment"] = "payment"
    value: Decimal
    to: str = ""


class Reading(BaseModel):
    kind: Literal["reading"] = "reading"
    value: float
    unit: str = ""


class Note(BaseModel):
    value: Any
    by: str = ""


class Point(NamedTuple):
    x: int
    label: str


class Span(TypedDict):
    start: date


@dataclasses.dataclass
class Box:
    size_cm: Decimal


Tagged = Annotated[Payment | Reading, Field(discriminator="kind")]


def field(kind, json, **options):
    """What a field gets, beside another that is clean, and beside one that needs mending."""
    parser = Parser(create_model("Row", it=(kind, ...), zip=(str, ...)), **options)
    clean, mended = (outcome(parser.parse, f'{{"it": {json}, "zip": {zip}}}') for zip in ('"1"', "1"))
    assert repr(clean) == repr(mended)
    return getattr(clean, "it", clean)


@pytest.mark.parametrize(
    ("kind", "json", "expected"),
    [
        (Cents, '"12"', 1200),
        (Cents, "12", 12),
        (list[Line], '"[{\\"cents\\": \\"12\\"}]"', [Line(cents=1200)]),
        (list[Line], '{"Cents": "12"}', [Line(cents=1200)]),
        (timedelta, "90", timedelta(seconds=90)),
        (str | datetime, "1700000000", TypeAdapter(datetime).validate_json("1700000000")),
        (bool, '"1"', True),
        (Json[list[int]], '"[1]"', [1]),
        (Annotated[int, WithJsonSchema({"type": "string"})], "5", 5),
        (Annotated[str, WithJsonSchema({"type": "integer"})], '"007"', "007"),
    ],
)
def test_what_it_accepts_has_pydantics_meaning(kind, json, expected):
    assert repr(field(kind, json)) == repr(expected)


@pytest.mark.parametrize(
    ("kind", "json", "expected"),
    [
        (StrictInt, '"75.0"', 75),
        (StrictInt, "2.0", 2),
        (int, '"1e3"', 1000),
        (list[str], "5", ["5"]),
        (list[str], '{"items": [1, "a"]}', ["1", "a"]),
        (set[int], '"[1]"', {1}),
        (dict[str, list[int]], "\"{'a': 1}\"", {"a": [1]}),
        (tuple[int, str], "[1, 2]", (1, "2")),
        (Point, "[1, 2]", Point(1, "2")),
        (RootModel[list[int]], '"[1]"', RootModel[list[int]]([1])),
        (Path, "2026", Path("2026")),
        (int, "[5]", 5),
        (Literal["a", 1], '"A"', "a"),
        (Literal["a", 1], '"1"', 1),
        (Box, '{"sizeCm": 1.50}', Box(Decimal("1.50"))),
        (Tagged, '{"kind": "Payment", "value": 1.10, "to": 7}', Payment(value="1.10", to="7")),
        (Payment | Reading, '{"kind": "reading", "value": 1, "unit": 7}', Reading(value=1, unit="7")),
        (Stripped, "10115", "10115"),
        (list[int], '"[1, 2"', "<truncated>"),
        (list[int], '"[1, x]"', "<syntax>"),
        (int, '"48.500"', "<ambiguous>"),
        (Stripped, "true", "<invalid>"),
        (Cents, '"some"', "<invalid>"),
    ],
)
def test_what_it_names_is_mended(kind, json, expected):
    assert repr(field(kind, json)) == repr(expected)


def refuse_text(value):
    if isinstance(value, str):
        raise ValueError("too much")
    return value


@pytest.mark.parametrize(
    ("kind", "json"),
    [
        (Positive | str, "-5"),
        (Positive | list[int], "-5"),
        (Positive | list[str], '"-5"'),
        (Annotated[Decimal, Field(gt=0)], '"-5.50"'),
        (Annotated[Cents, Field(le=1000)], '"12"'),
        (Annotated[int, BeforeValidator(refuse_text)], '"12"'),
        (Annotated[timedelta, Field(le=timedelta(seconds=60))] | list[int], "90"),
        (date | list[str], '"2026-13-45"'),
        (list[Positive] | list[str], "[1, -5]"),
        (create_model("A", n=(Positive, ...)) | create_model("B", n=(str, ...)), '{"n": -5}'),
    ],
)
def test_no_conversion_gets_round_a_constraint(kind, json):
    assert field(kind, json) == "<invalid>"


@pytest.mark.parametrize(
    ("kind", "json", "expected"),
    [
        (float, '"NaN"', "<invalid>"),
        (list[float | None], '[" -inf "]', "<invalid>"),
        (Annotated[float, AfterValidator(abs)], '"1e999"', "<invalid>"),
        (Annotated[Decimal, Field(allow_inf_nan=True)], '"Infinity"', "<invalid>"),
        (Payment | Reading | Note, '{"value": "NaN", "unit": "m"}', "<invalid>"),
        (datetime, '"20260303"', "<invalid>"),
        (Span, '{"start": "0"}', "<invalid>"),
        (datetime | int, '"2026"', "<invalid>"),
        (dict[datetime, int], '{"2026": 1}', "<invalid>"),
        (int, '"48.000"', "<ambiguous>"),
        (Level, '"48.000"', "<ambiguous>"),
        (str | float, '"NaN"', "NaN"),
        (str | datetime, '"2026"', "2026"),
        (float, '"48.000"', 48.0),
        (Decimal, '"1e999"', Decimal("1e999")),
        (Reading | Note, '{"value": "NaN", "by": "me"}', Note(value="NaN", by="me")),
        (Annotated[int, BeforeValidator(european)], '"48.000"', 48000),
        (
            Annotated[date, BeforeValidator(lambda text: datetime.strptime(text, "%Y%m%d"))],
            '"20260303"',
            date(2026, 3, 3),
        ),
    ],
)
def test_what_pydantic_would_guess_at_is_refused_unless_a_validator_reads_it(kind, json, expected):
    assert repr(field(kind, json)) == repr(expected)


@pytest.mark.parametrize(
    ("kind", "json", "expected"),
    [
        (Decimal, "19.90", Decimal("19.90")),
        (Decimal | None, LONG, Decimal(LONG)),
        (dict[str, Annotated[Decimal, AfterValidator(abs)]], '{"a": -1.10}', {"a": Decimal("1.10")}),
        (Decimal | int, LONG, Decimal(LONG)),
        (Tagged, f'{{"kind": "payment", "value": {LONG}}}', Payment(value=LONG)),
        (Tagged, f'{{"kind": "reading", "value": {LONG}}}', Reading(value=float(LONG))),
        (Payment | Note, f'{{"value": {LONG}, "to": "a"}}', Payment(value=LONG, to="a")),
        (Payment | Note, '{"value": 1.50, "by": "a"}', Note(value=1.5, by="a")),
        (Decimal | float, LONG, float(LONG)),
        (str | Decimal, "1.50", Decimal("1.5")),
        (str | Decimal, LONG, "<invalid>"),
        (Annotated[Decimal, BeforeValidator(european)], "19.90", Decimal("19.9")),
        (
            Annotated[Decimal, WrapValidator(lambda value, read: read(european(value)))],
            "19.90",
            Decimal("19.9"),
        ),
        (Annotated[Decimal, BeforeValidator(european)], LONG, "<invalid>"),
        (Annotated[Decimal, PlainValidator(lambda value: Decimal(str(value)))], LONG, "<invalid>"),
    ],
)
def test_a_decimal_gets_its_digits_and_all_else_the_number(kind, json, expected):
    assert repr(field(kind, json)) == repr(expected)


@pytest.mark.parametrize(
    "kind", [int, date, datetime, Decimal, uuid.UUID, Annotated[str, Field(pattern="^id-")]]
)
def test_words_for_nothing_are_the_same_for_every_optional_type(kind):
    parser = Parser(create_model("Row", n=(int, ...), it=(kind | None, None)))
    assert [parser.parse({"n": 1, "it": word}).it for word in ("", "null", "None")] == [None] * 3
    assert [field(kind | None, json) for json in ('""', '"null"')] == ["<invalid>", None]


def test_a_crash_mends_no_field_that_its_validator_can_read():
    class Order(BaseModel):
        cents: Cents
        zip: Stripped
        city: Stripped

    assert Parser(Order).parse('{"cents": "12", "zip": 10115, "city": 7}') == Order(
        cents=1200, zip="10115", city="7"
    )


def test_a_validator_of_the_whole_may_find_its_own_keys():
    class Person(BaseModel):
        name: str

        @model_validator(mode="before")
        @classmethod
        def unwrap(cls, given):
            return {"name": given["full_name"]} if "full_name" in given else given["data"]

    replies = ['{"full_name": "Ada"}', '{"data": {"name": "Ada"}}', '{"other": 1}']
    assert [getattr(outcome(Parser(Person).parse, reply), "name", None) for reply in replies] == [
        "Ada",
        "Ada",
        None,
    ]


@pytest.mark.parametrize(
    ("kind", "reply", "expected"),
    [
        (Cents, "12", 12),
        (Cents, '"12"', 1200),
        (Decimal, "19.90", Decimal("19.90")),
        (str, "3.10", "3.10"),
        (int, "48.000", "<ambiguous>"),
        (float, "NaN", "<invalid>"),
        (datetime, "20260303", "<invalid>"),
        (int, "The count is [12] or so.", "<no_value>"),
        (list[int], '{"values": ["1"]}', [1]),
    ],
)
def test_a_whole_reply_follows_the_same_rules(kind, reply, expected):
    assert repr(outcome(Parser(kind).parse, reply)) == repr(expected)


def test_a_long_list_is_mended_whole():
    assert Parser(list[str]).parse(str(list(range(20_000)))) == list(map(str, range(20_000)))


def test_a_class_that_names_fields_in_its_errors():
    class Place(BaseModel, loc_by_alias=False):
        zip: str = Field(alias="postCode")

    assert Parser(Place).parse('{"postCode": 10115}').zip == "10115"
