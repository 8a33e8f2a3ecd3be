"""Random pydantic classes, each with values that it may accept, may need mended, or must refuse."""

import dataclasses
import enum
import json
import random
import uuid
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, Optional, Union

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    WrapValidator,
    create_model,
)


class Raw(str):
    """JSON text, such as a number with its own digits."""


def spelled(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)}: {spelled(child)}" for key, child in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(spelled, value)) + "]"
    return value if isinstance(value, Raw) else json.dumps(value)


class Sample(NamedTuple):
    kind: Any
    value: Any
    """A function of a `Random`, which mostly gives what `kind` accepts."""


class Mood(enum.Enum):
    GLAD = "glad"
    SAD = "sad"


def cents(value):
    return int(Decimal(value) * 100) if isinstance(value, str) and value.isdigit() else value


def european(value):
    return value.replace(".", "").replace(",", ".") if isinstance(value, str) else value


def commas(value):
    return value.split(",") if isinstance(value, str) else value


LONG = Raw("1.234567890123456789")
# What pydantic may take, and we may refuse.
GUESSES = ["NaN", "20260303", "48.000", LONG]
ODD = [
    None,
    "",
    "null",
    "yes",
    -5,
    "-5",
    10115,
    "007",
    Raw("2.50"),
    True,
    [],
    [1],
    "[1, 2]",
    "a,b",
    {},
    *GUESSES,
]
LEAVES = [
    (int, [3, "12", Raw("2.0")]),
    (Annotated[int, Field(gt=0)], [1, "7"]),
    (Annotated[int, Field(strict=True)], [4]),
    (float, [1, Raw("0.50"), "1.5"]),
    (bool, [True, "false", "1"]),
    (str, ["a", "007", "1.50"]),
    (Annotated[str, Field(pattern="^[a-z]+$")], ["abc"]),
    (Decimal, [Raw("19.90"), "1.10", 3, LONG]),
    (Annotated[Decimal, Field(gt=0, decimal_places=2)], [Raw("5.50"), "1.25"]),
    (date, ["2026-03-03"]),
    (datetime, ["2026-03-03T09:30:00Z", "2026-03-03T09:30:00+02:00", 1700000000]),
    (timedelta, [90, "PT1.5S", Raw("1.50")]),
    (uuid.UUID, ["a3bb189e8bf938889912ace4e6543002"]),
    (Mood, ["glad"]),
    (Literal["a", "b", 1], ["a", 1]),
    (Any, [Raw("1.50"), "12", [1]]),
    (Annotated[int, BeforeValidator(cents)], ["12", 12]),
    (Annotated[Decimal, BeforeValidator(european)], ["1.234,50", Raw("19.90")]),
    (Annotated[list[str], BeforeValidator(commas)], ["a,b", ["c"]]),
    (Annotated[int, WrapValidator(lambda value, read: read(cents(value)))], ["3", 3]),
    (Annotated[str, AfterValidator(str.upper)], ["a"]),
]


def sample(rng, depth=0):
    shape = rng.choice(
        ["leaf"] * 5
        + ["optional", "union", "list", "dict", "model", "tagged", "models", "dataclass"] * (depth < 2)
    )
    if shape == "leaf":
        kind, values = rng.choice(LEAVES)
        return Sample(kind, lambda rng: rng.choice(values))
    if shape == "model":
        return model(rng, depth + 1)
    one, other = sample(rng, depth + 1), sample(rng, depth + 1)
    if shape in ("tagged", "models"):
        one, other = (model(rng, depth + 1, tag if shape == "tagged" else None) for tag in "xy")
    either = Union[one.kind, other.kind]  # noqa: UP007
    return {
        "optional": lambda: Sample(Optional[one.kind], lambda rng: rng.choice([None, one.value(rng)])),  # noqa: UP045
        "list": lambda: Sample(list[one.kind], lambda rng: [one.value(rng) for _ in range(rng.randrange(3))]),
        "dict": lambda: Sample(dict[str, one.kind], lambda rng: {"k": one.value(rng)}),
        "dataclass": lambda: Sample(
            dataclasses.make_dataclass("Data", [("d", one.kind)]), lambda rng: {"d": one.value(rng)}
        ),
        "tagged": lambda: Sample(
            Annotated[either, Field(discriminator="tag")], lambda rng: rng.choice([one, other]).value(rng)
        ),
    }.get(shape, lambda: Sample(either, lambda rng: rng.choice([one, other]).value(rng)))()


def model(rng, depth=0, tag=None):
    fields, makers = {"tag": (Literal[tag], ...)} if tag else {}, {}
    for name in rng.sample(["unit_price", "qty", "due_at", "note"], rng.randint(1, 3)):
        kind, value = sample(rng, depth)
        camel = name.title().replace("_", "")
        key, info = rng.choice(
            [
                (name, {}),
                (name, {}),
                (camel, {"alias": camel}),
                (f"{name}2", {"validation_alias": AliasChoices(name, f"{name}2")}),
            ]
        )
        fields[name], makers[key] = (kind, Field(**info)), value
    kind = create_model(
        "Row", __config__=ConfigDict(extra=rng.choice(["ignore", "ignore", "forbid"])), **fields
    )
    return Sample(
        kind, lambda rng: ({"tag": tag} if tag else {}) | {key: make(rng) for key, make in makers.items()}
    )


def with_mistake(rng, value):
    """`value`, with one place in it written as a model might."""
    if isinstance(value, dict) and value and rng.random() < 0.6:
        key = rng.choice(list(value))
        return value | {key: with_mistake(rng, value[key])}
    if isinstance(value, list) and value and rng.random() < 0.6:
        return [with_mistake(rng, value[0]), *value[1:]]
    return (
        rng.choice([rng.choice(ODD), rng.choice(ODD), str(spelled(value))[:], [value]])
        if not isinstance(value, Raw)
        else rng.choice(ODD)
    )


def cases(count):
    """A class, a value for it, one of its keys, and the value with a mistake under that key."""
    for rng in map(random.Random, range(count)):
        kind, make = model(rng)
        rounds = []
        for value in (make(rng) for _ in range(8)):
            key = rng.choice(list(value))
            rounds.append((value, key, value | {key: with_mistake(rng, value[key])}))
        yield kind, rounds
