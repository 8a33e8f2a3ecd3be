"""Classes as people write them, each with a value that fits, and a way to make one that does not."""

import enum
import itertools
import json
import random
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from inputs import words


class Case(NamedTuple):
    model: type[BaseModel]
    value: Callable[[random.Random], dict[str, Any]]
    spoil: Callable[[dict[str, Any]], None]
    """Puts one value out of its bounds."""


class Line(BaseModel):
    sku: str = Field(pattern="^[A-Z]{2}-[0-9]{4}$")
    title: str = Field(min_length=1, max_length=200)
    qty: int = Field(ge=1)
    price: float = Field(gt=0)
    note: str | None = None


class Card(BaseModel):
    method: Literal["card"]
    last4: str = Field(min_length=4, max_length=4)


class Transfer(BaseModel):
    method: Literal["transfer"]
    days: int = Field(30, ge=0, le=90)


class Invoice(BaseModel):
    """Bounds, a pattern, optional fields and a tagged union."""

    number: str
    status: Literal["draft", "sent", "paid"]
    discount: Annotated[float, Field(ge=0, le=1)] | None = None
    payment: Card | Transfer = Field(discriminator="method")
    lines: list[Line] = Field(min_length=1)


def invoice(rng):
    lines = [
        {
            "sku": f"AB-{rng.randrange(10_000):04d}",
            "title": words(rng, 5),
            "qty": rng.randrange(1, 40),
            "price": rng.randrange(1, 9999) / 100,
            "note": rng.choice([None, words(rng, 3)]),
        }
        for _ in range(8)
    ]
    payment = {"method": "transfer", "days": 14}
    return {"number": "000001", "status": "sent", "discount": 0.1, "payment": payment, "lines": lines}


class Order(enum.Enum):
    NEWEST = "newest"
    OLDEST = "oldest"
    RELEVANCE = "relevance"


class Search(BaseModel):
    """A small, flat tool call that takes no other keys."""

    model_config = ConfigDict(extra="forbid")
    query: str = Field(min_length=1, max_length=256)
    order: Order = Order.RELEVANCE
    page: int = Field(1, ge=1)
    per_page: int = Field(30, ge=1, le=100)
    labels: list[str] = Field([], max_length=10)
    archived: bool | None = None


def search(rng):
    labels = [words(rng, 1) for _ in range(3)]
    return {
        "query": words(rng, 6),
        "order": "newest",
        "page": 2,
        "per_page": 50,
        "labels": labels,
        "archived": False,
    }


class Click(BaseModel):
    action: Literal["click"]
    x: int = Field(ge=0, le=4096)
    y: int = Field(ge=0, le=4096)


class Write(BaseModel):
    action: Literal["write"]
    text: str = Field(max_length=500)


class Wait(BaseModel):
    action: Literal["wait"]
    seconds: float = Field(gt=0, le=60)


class Script(BaseModel):
    """A list of tagged unions, as an agent's plan is."""

    goal: str
    steps: list[Annotated[Click | Write | Wait, Field(discriminator="action")]] = Field(max_length=50)


def script(rng):
    def step():
        click = {"action": "click", "x": rng.randrange(1920), "y": rng.randrange(1080)}
        wait = {"action": "wait", "seconds": rng.randrange(1, 99) / 10}
        return rng.choice([click, {"action": "write", "text": words(rng, 4)}, wait])

    return {
        "goal": words(rng, 8),
        "steps": [*(step() for _ in range(15)), {"action": "click", "x": 1, "y": 2}],
    }


class Person(BaseModel):
    name: str
    email: str | None = Field(pattern=r"^[^@\s]+@[^@\s]+$")


class Company(BaseModel):
    company: str
    employees: int = Field(ge=0)


class Mention(BaseModel):
    who: Person | Company
    quote: str
    span: tuple[int, int]
    confidence: float = Field(ge=0, le=1)


class Article(BaseModel):
    """An extraction: a union without a tag, tuples, a map, and text beyond ASCII."""

    summary: str = Field(max_length=2000)
    mentions: list[Mention]
    topics: dict[str, float]


def article(rng):
    def mention(start):
        person = {"name": words(rng, 2), "email": f"{words(rng, 1)}@example.com"}
        who = rng.choice([person, {"company": words(rng, 2), "employees": rng.randrange(9000)}])
        confidence = rng.randrange(1, 99) / 100
        return {"who": who, "quote": words(rng, 9), "span": [start, start + 40], "confidence": confidence}

    return {
        "summary": f"Caf\xe9 \u201c{words(rng, 3)}\u201d.\n{words(rng, 40)}",
        "mentions": [mention(start) for start in range(0, 600, 100)],
        "topics": {words(rng, 1): rng.randrange(1, 99) / 100 for _ in range(4)},
    }


CASES = {
    "invoice": Case(Invoice, invoice, lambda value: value["lines"][4].update(qty=0)),
    "search": Case(Search, search, lambda value: value.update(per_page=500)),
    "script": Case(Script, script, lambda value: value["steps"][-1].update(x=-1)),
    "article": Case(Article, article, lambda value: value["mentions"][2].update(confidence=85)),
}


def sample(name: str) -> dict[str, Any]:
    return CASES[name].value(random.Random(1))


def as_text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def with_numbers_as_text(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_int=str, parse_float=str)


_serial = itertools.count()


def unseen_schema(schema: dict[str, Any]) -> dict[str, Any]:
    """A schema like this one that no cache has met."""
    return schema | {"description": f"Version {next(_serial)}"}
