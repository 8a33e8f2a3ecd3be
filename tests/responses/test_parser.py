"""`Parser`, with JSON Schemas and with classes."""

import copy
import dataclasses
import datetime
import enum
import gc
import pickle
import weakref
from decimal import Decimal
from typing import Annotated, Any, Literal

import pytest
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

from fastcoerce import CoercionError, Parser, SchemaError
from support.helpers import run_script
from support.providers import Said, chat
from support.responses import LABEL, PARSER, outcome


class Mood(enum.Enum):
    GLAD = "glad"
    SAD = "sad"


class Line(BaseModel):
    qty: int = Field(ge=1)
    zip: str = "00000"


class Point(TypedDict):
    x: int


@dataclasses.dataclass
class Span:
    start: int


class Card(BaseModel):
    method: Literal["card"]
    card: str = "visa"
    last4: str

    @field_validator("last4")
    @classmethod
    def only_digits(cls, value):
        if not value.isdigit():
            raise ValueError("digits only")
        return value


class Cash(BaseModel):
    method: Literal["cash"]


class Bill(BaseModel):
    payments: list[Annotated[Card | Cash, Field(discriminator="method")]]


@pytest.mark.parametrize(
    ("wanted", "reply", "expected"),
    [
        (Line, "Sure!\n```json\n{'qty': '2', 'zip': 10115,}\n```", Line(qty=2, zip="10115")),
        (Line, b'{"qty": 2}', Line(qty=2)),
        (Line, {"qty": "2"}, Line(qty=2)),
        (Line, chat(Said('{"Qty": 2}')), Line(qty=2)),
        (list[Line], 'As [1] says: [{"qty": 1}]', [Line(qty=1)]),
        (TypeAdapter(tuple[int, str]), '["1", "1"]', (1, "1")),
        (Point, '{"x": "1"}', {"x": 1}),
        (Span, '{"start": "1"}', Span(1)),
        (Card | Cash, '{"method": "cash"}', Cash(method="cash")),
        (Line | None, "null", None),
        (int, " 42\n", 42),
        (bool, "true", True),
        (str, "007", "007"),
        (datetime.date, "2026-02-28", datetime.date(2026, 2, 28)),
        (Mood, '"Glad."', Mood.GLAD),
        (Literal["yes", "no"], "<think>no?</think>'YES'.", "yes"),
        (Annotated[int, Field(gt=0)], "0", "<invalid>"),
        (Mood, "not glad", "<invalid>"),
        (Mood, "glad?", "<invalid>"),
        (Literal["us", "US"], "Us.", "<invalid>"),
        (Line, '{"qty": 1', "<truncated>"),
        (Line, '{"qty": 1, "qty": 2}', "<ambiguous>"),
        (Line, '{"qty": "48.000"}', "<ambiguous>"),
        (Line, '{"qty": 1} or {"qty": 2}', "<ambiguous>"),
        (Line, '{"qty": }', "<syntax>"),
        (Line, "I do not know.", "<no_value>"),
        (Line, "", "<no_value>"),
        (Line | None, None, "<no_value>"),
        (Line, b'{"qty": 1, "zip": "\xff"}', "<syntax>"),
        (Line, {"qty": object()}, "<invalid>"),
    ],
)
def test_a_type(wanted, reply, expected):
    actual = outcome(Parser(wanted).parse, reply)
    assert (actual, type(actual)) == (expected, type(expected))


def test_the_class_has_the_last_word():
    class Order(BaseModel):
        model_config = ConfigDict(extra="forbid")
        name: str = Field(validation_alias=AliasChoices("title", AliasPath("about", "name")))
        tags: list[str]
        price: float

        @field_validator("tags", "price", mode="before")
        @classmethod
        def read_text(cls, value):
            return (
                (value[1:] if value.startswith("$") else value.split(","))
                if isinstance(value, str)
                else value
            )

    text = '{"about": {"name": "a"}, "tags": "x,y", "price": "$5"}'
    assert Parser(Order).parse(f"Here: {text}") == Order.model_validate_json(text)


def test_a_strict_class_gets_converted_values():
    class Visit(BaseModel, strict=True):
        day: datetime.date
        guests: int

    assert Parser(Visit).parse({"day": "2026-01-02", "guests": "2"}) == Visit(
        day=datetime.date(2026, 1, 2), guests=2
    )


def test_a_decimal_keeps_its_digits():
    class Sum(BaseModel):
        parts: list[Decimal]

    parts = Parser(Sum).parse('{"parts": [1.10, 0.12345678901234567890123, "2.50", 3]}').parts
    assert list(map(str, parts)) == ["1.10", "0.12345678901234567890123", "2.50", "3"]


@pytest.mark.parametrize(
    ("payment", "pointer", "words"),
    [
        ({"method": "card", "card": "amex", "last4": "x"}, "/payments/1/last4", "digits only"),
        ({"method": "card"}, "/payments/1/last4", "required"),
    ],
)
def test_the_classs_errors_have_pointers(payment, pointer, words):
    with pytest.raises(CoercionError, match=words) as raised:
        Parser(Bill).parse({"payments": [{"method": "cash"}, payment]})
    assert (raised.value.kind, [fault.pointer for fault in raised.value.errors]) == ("invalid", [pointer])


def test_validators_run_once_and_only_on_an_answer():
    seen = []

    class Noted(Line):
        @model_validator(mode="after")
        def note(self):
            seen.append(self.qty)
            return self

    Parser(Noted).parse('As [1] and {"other": 1} say: {"qty": "3"}')
    assert seen == [3]


def test_a_validator_that_crashes_is_not_blamed_on_the_reply():
    class Crashing(Line):
        @model_validator(mode="after")
        def crash(self):
            return 1 / 0

    with pytest.raises(ZeroDivisionError):
        Parser(Crashing).explain('{"qty": 1}')


def test_formats_are_checked_unless_switched_off():
    day = {"type": "string", "format": "date"}
    assert outcome(Parser(day).parse, "2026-02-30") == "<invalid>"
    assert Parser(day, formats=False).parse("2026-02-30") == "2026-02-30"


def test_reasoning_that_the_prompt_opened():
    parser, draft = Parser(Line, reasoning_open=True), '{"qty": 1}'
    assert outcome(parser.parse, draft) == "<truncated>"
    assert parser.parse(draft + '</think>{"qty": 2}').qty == 2
    assert parser.parse(chat(Said(draft, reasoning="The server has set this apart."))).qty == 1


def test_explain():
    report = Parser(Line).explain("{'qty': '2', 'note': 1}")
    assert (report.ok, report.value, report.repairs, report.undeclared) == (
        True,
        Line(qty=2),
        ("single_quotes",),
        ("/note",),
    )
    assert [(change.pointer, change.rule) for change in report.changes] == [
        ("", "repair_syntax"),
        ("/qty", "type"),
    ]
    for reply, kind in [(None, "no_value"), ("{", "truncated"), (b"\xff", "syntax"), ([object()], "invalid")]:
        report = PARSER.explain(reply)
        assert (report.ok, report.value, report.errors[0].kind) == (False, reply, kind)


def test_the_schema_is_the_types_own():
    assert Parser(Bill).schema == Bill.model_json_schema()
    assert Parser(list[int]).schema == {"type": "array", "items": {"type": "integer"}}
    assert PARSER.schema == LABEL
    assert PARSER.schema["properties"] is not LABEL["properties"]


def test_what_is_no_type():
    with pytest.raises(TypeError, match="as a dict"):
        Parser('{"type": "object"}')
    with pytest.raises(SchemaError, match="pydantic cannot validate"):
        Parser(type("Plain", (), {}))
    with pytest.raises(SchemaError):
        Parser({"type": "no such type"})
    with pytest.raises(ValueError, match="unknown lenient option"):
        Parser(Line, lenient=["guess"])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda parser: pickle.loads(pickle.dumps(parser))])
def test_a_copy_keeps_its_options(clone):
    parser = clone(Parser(Line, lenient=(), max_size=20))
    assert [outcome(parser.parse, text) for text in ('{"qty": "1"}', '{"Qty": 1}', "[" * 21)] == [
        Line(qty=1),
        "<invalid>",
        "<too_large>",
    ]
    assert repr(parser) == "Parser(Line)"


def test_a_class_that_holds_its_parser_is_collected():
    class Own(BaseModel):
        value: Any

    type.__setattr__(Own, "parser", Parser(Own))
    own = weakref.ref(Own)
    del Own
    gc.collect()
    assert own() is None


def test_a_schema_needs_no_pydantic_and_a_class_says_that_it_does():
    output = run_script("""
        import sys; sys.modules["pydantic"] = None
        from fastcoerce import Parser, Toolbox
        print(Parser({"type": "integer"}).parse("1"), Toolbox([{"name": "a"}]).check("a", "").arguments)
        try:
            Parser(int)
        except ImportError as error:
            print(error)
    """)
    assert output == "1 {}\nreading into a class needs pydantic: pip install 'fastcoerce[pydantic]'\n"
