"""The instances and rows that Rust makes by itself are just what pydantic makes."""

import abc
import dataclasses
import io
import json
import os
import pickle
import random
import re
import uuid
from datetime import date, timedelta
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import (
    VERSION,
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    RootModel,
    TypeAdapter,
    computed_field,
    create_model,
    field_serializer,
    model_validator,
)

from fastcoerce import Parser, Toolbox
from fastcoerce._pydantic import _plain
from fastcoerce.bulk import coerce_lines, coerce_results
from support.batches import as_lines, openai, read_lines
from support.plain_classes import PARTS, published, record, spelled, state
from support.providers import Said, chat
from support.responses import outcome

COUNT = int(os.environ.get("FASTCOERCE_EXAMPLES", 300))


def mutable_parts(value):
    if isinstance(value, BaseModel):
        return [value, value.model_fields_set, *mutable_parts(vars(value))]
    if dataclasses.is_dataclass(value):
        return [
            value,
            *(part for own in dataclasses.fields(value) for part in mutable_parts(getattr(value, own.name))),
        ]
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [
        *[value] * isinstance(value, dict | list),
        *(part for child in children for part in mutable_parts(child)),
    ]


def compare(kind, usual, edges):
    """Gives how many of the values the plain rules have taken."""
    parser, adapter, rows = Parser(kind), TypeAdapter(kind), {}
    for value, is_ascii in ((value, is_ascii) for value in usual + edges for is_ascii in (True, False)):
        text = spelled(value, ascii=is_ascii)
        made = parser._core.by_plain_rules(text)
        assert made or not any(value is own for own in usual), text
        for ours in made:
            theirs = adapter.validate_json(spelled(value, for_pydantic=True))
            assert (ours, state(ours)) == (theirs, state(theirs)), text
            assert state(pickle.loads(pickle.dumps(ours))) == state(pickle.loads(pickle.dumps(theirs)))
            assert state(adapter.dump_python(ours, warnings=False)) == state(
                adapter.dump_python(theirs, warnings=False)
            )
            again = parser.parse(f"Here it is: {text}" if is_ascii else text)
            assert state(again) == state(theirs)
            assert not set(map(id, mutable_parts(ours))) & set(map(id, mutable_parts(again)))
            rows[text] = adapter.dump_json(theirs, by_alias=True, warnings=False)
    lines = io.BytesIO()
    coerce_lines(io.BytesIO(as_lines(rows)), lines, parser, extract=True, compact=True)
    assert lines.getvalue().splitlines() == list(rows.values())
    return len(rows)


@pytest.mark.parametrize("config", [{}, {"strict": True}], ids=["lax", "strict"])
@pytest.mark.parametrize("part", PARTS.values(), ids=PARTS)
def test_each_part(part, config):
    kind = published(create_model("Holder", __config__=ConfigDict(**config), it=(part.kind, part.default)))
    usual = [{"it": value} for value in part.usual] + [{}] * (part.default is not ...)
    assert compare(kind, usual, [{"it": value} for value in part.edges])


def test_random_classes():
    assert sum(compare(*record(rng)[:3]) for rng in map(random.Random, range(COUNT))) > 3 * COUNT


@pytest.mark.parametrize(("kind", "value"), [(float | int, 1), (int | bool, True), (float | bool, True)])
def test_a_union_of_numbers_inside_another_union(kind, value):
    """The default is no float, so pydantic writes the whole branch by looser rules."""
    inner = published(create_model("Inner", it=(kind, ...), price=(float, 0)))
    outer = published(create_model("Outer", it=(inner | str, ...)))
    assert compare(outer, [{"it": {"it": value}}], []) == 1


class Tree(BaseModel):
    name: str
    children: list["Tree"] = []


def test_a_class_that_refers_to_itself():
    def tree(depth):
        return {"name": "a", "children": [tree(depth - 1)]} if depth else {"name": "leaf"}

    assert compare(Tree, [tree(0), tree(8)], []) == 2
    assert Parser(Tree).parse(json.dumps(tree(60))) == Tree(**tree(60))


def model(kind=int, default=..., **config):
    return create_model("Odd", __config__=ConfigDict(**config), it=(kind, default))


class Hooked(BaseModel):
    it: int

    def model_post_init(self, _):
        self.it += 1


class Private(BaseModel):
    it: int
    _seen: list = PrivateAttr(default_factory=list)


class Built(BaseModel):
    it: int

    def __init__(self, **fields):
        super().__init__(it=fields["it"] + 1)


class New(BaseModel):
    it: int

    def __new__(cls, *_, **__):
        return super().__new__(cls)


class Finalized(BaseModel):
    it: int

    def __del__(self):
        pass


class Checked(BaseModel):
    it: int

    @model_validator(mode="after")
    def doubled(self):
        self.it *= 2
        return self


@dataclasses.dataclass
class Finished:
    it: int

    def __post_init__(self):
        self.it += 1


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        *(
            (kind, '{"it": 1}')
            for kind in [Hooked, Private, Built, New, Finalized, Checked, Finished, RootModel[dict[str, int]]]
        ),
        (model(extra="allow"), '{"it": 1}'),
        (model(Annotated[int, AfterValidator(lambda it: -it)]), '{"it": 1}'),
        (model(Annotated[int, BeforeValidator(lambda it: it + 1)]), '{"it": 1}'),
        (model(Annotated[int, Field(multiple_of=2)]), '{"it": 2}'),
        (model(Annotated[date, Field(gt=date(2000, 1, 1))]), '{"it": "2026-03-03"}'),
        # Pydantic 2.7 keeps only the pattern's text.
        *[(model(Annotated[str, Field(pattern=re.compile("^a$"))]), '{"it": "a"}')]
        * (not VERSION.startswith("2.7.")),
        (model(str, str_to_upper=True), '{"it": "a"}'),
        (model(PARTS["enum"].kind, use_enum_values=True), '{"it": "glad"}'),
        (model(int, "1", validate_default=True), "{}"),
        (model(list[list[int]], [[1]]), "{}"),
        (model(int, Field(default_factory=lambda: 7)), "{}"),
        (model(set[int]), '{"it": [1]}'),
        (model(dict[int, int]), '{"it": {"1": 1}}'),
        (model(uuid.UUID), '{"it": "a3bb189e8bf938889912ace4e6543002"}'),
        (model(timedelta), '{"it": "PT1S"}'),
        (model(str | date), '{"it": "2026-03-03"}'),
        (model(Annotated[int, Field(gt=5)] | float), '{"it": 1}'),
        (model(model() | model(float, 0)), '{"it": {"it": 1}}'),
        (model(Annotated[float | int, Field(union_mode="left_to_right")]), '{"it": 1}'),
        (TypeAdapter(dict[str, str], config=ConfigDict(str_strip_whitespace=True)), '{"it": " a"}'),
    ],
)
def test_pydantic_decides_any_other_class(kind, text):
    parser, adapter = Parser(kind), kind if isinstance(kind, TypeAdapter) else TypeAdapter(kind)
    assert parser._core.by_plain_rules(text) == []
    assert state(parser.parse(text)) == state(adapter.validate_json(text))


def test_an_abstract_class_has_no_instance():
    class Shape(BaseModel, abc.ABC):
        @abc.abstractmethod
        def area(self): ...

    with pytest.raises(TypeError, match="abstract"):
        Parser(Shape).parse("{}")


def test_pydantic_decides_in_a_version_that_is_not_tested(monkeypatch):
    monkeypatch.setattr(_plain, "VERSION", "2.99.0")
    parser = Parser(Tree)
    assert (parser._core.by_plain_rules('{"name": "a"}'), parser.parse('{"name": "a"}')) == (
        [],
        Tree(name="a"),
    )


def test_a_validator_does_not_lift_our_own_rules():
    calls = []

    class Reading(BaseModel):
        level: Annotated[float, AfterValidator(lambda it: calls.append(it) or it)] = Field(0, le=9)
        price: Decimal = Decimal(0)
        code: uuid.UUID | float = 0
        count: Annotated[int, AfterValidator(lambda it: calls.append(it) or 1 // it)] = 1

    parser = Parser(Reading, extra="refuse")
    assert str(parser.parse('{"price": 19.90}').price) == "19.90"
    for text in ['{"level": "NaN"}', '{"code": "NaN"}', '{"level": 1, "other": 1}']:
        assert outcome(parser.parse, text) == "<invalid>"
    assert outcome(parser.parse, '{"level": 1, "level": 2}') == "<ambiguous>"
    calls.clear()
    with pytest.raises(ZeroDivisionError):
        parser.parse(' {"count": 0} ')
    assert calls == [0]


def test_a_serializer_writes_the_row():
    class Priced(BaseModel):
        cents: int
        secret: str = Field("", exclude=True)

        @field_serializer("cents")
        def as_text(self, cents):
            return f"{cents}c"

        @computed_field
        def euros(self) -> float:
            return self.cents / 100

    rows = io.BytesIO()
    coerce_results(io.BytesIO(as_lines([openai("a", Said('{"cents": 50, "secret": "x"}'))])), rows, Priced)
    assert read_lines(rows.getvalue()) == [{"custom_id": "a", "cents": "50c", "euros": 0.5}]


def test_a_plain_class_on_several_threads():
    replies = [
        '{"name": "a"}',
        '{"name": 7}',
        'So: {"name": "b", "children": "[]"}',
        '{"name": []}',
        '```json\n{"name": "c"}\n```',
    ]
    results, outputs = as_lines(openai(str(at), Said(replies[at % 5])) for at in range(5000)), []
    for jobs in (1, 3):
        outputs.append(rows := io.BytesIO())
        assert coerce_results(io.BytesIO(results), rows, Tree, jobs=jobs)["written"] == 4000
    assert outputs[0].getvalue() == outputs[1].getvalue()


def test_the_rules_about_replies_still_hold():
    clean, parser = '{"name": "a"}', Parser(Tree)
    assert outcome(parser.parse, chat(Said(clean, stop="length"))) == "<truncated>"
    assert outcome(parser.parse, chat(Said(clean, [("f", '{"name": "b"}')]))) == "<ambiguous>"
    assert (
        outcome(parser.parse, f"```json\n{clean[:-1]}")
        == outcome(Parser(Tree, reasoning_open=True).parse, clean)
        == "<truncated>"
    )
    assert outcome(Parser(Tree, tool="g").parse, chat(Said(calls=[("f", clean)]))) == "<no_value>"
    assert outcome(Parser(Tree, max_size=5).parse, clean) == "<too_large>"
    assert Toolbox([Tree]).check("Tree", '{"name": "a</parameter><parameter name=\\"children\\">[]"}').error
