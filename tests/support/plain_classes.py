"""Random classes of every part that is on the plain list, with values at the edges of each part's rules."""

import dataclasses
import enum
import itertools
import json
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple, Optional, Union

import pydantic
from pydantic import AliasChoices, AwareDatetime, BaseModel, ConfigDict, Field, NaiveDatetime, create_model
from typing_extensions import NotRequired, TypedDict


class Raw(str):
    """JSON text."""


class Digits(Raw):
    """A number for a decimal. Pydantic keeps its digits only if it is in quotes."""


def spelled(value, for_pydantic=False, ascii=True):
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(
                f"{json.dumps(key, ensure_ascii=ascii)}:{spelled(own, for_pydantic, ascii)}"
                for key, own in value.items()
            )
            + "\n}"
        )
    if isinstance(value, list):
        return "[ " + ",".join(spelled(own, for_pydantic, ascii) for own in value) + "]"
    is_raw = isinstance(value, Raw) and not (for_pydantic and isinstance(value, Digits))
    return value if is_raw else json.dumps(value, ensure_ascii=ascii)


class Mood(enum.Enum):
    GLAD = "glad"
    ODD = "é"


class Size(str, enum.Enum):
    SMALL = "small"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 10


class Part(NamedTuple):
    kind: Any
    usual: list
    """The plain rules take each of these."""
    edges: list
    """They may take these, if pydantic does."""
    default: Any = ...


def raw(text, kind=Raw):
    return list(map(kind, text.split()))


INTEGERS = raw("-0 2.0 1e2 9223372036854775808 -9223372036854775809")
FLOATS = raw(
    "-0 -0.0 0.0 1E2 1e-7 0.00001 0.000009 1e15 999999999999999.9 9007199254740993 1e400 NaN 0.1234567890123456789 1.10"
)
DECIMALS = raw(
    "0 0.00 -0.0 0.000001 0.0000001 0.0000000 100 999.99 1000.00 0.001 1.500 0.5 10 10.00 10.01 123456",
    Digits,
)
DECIMALS += [*map(str, DECIMALS), "1e3", " 1", "+1", "01", "1.", ".5", "-0", "NaN", "1_0", "", "1" * 40]
TEXTS = ["", "abc", "abcd", "é", "中文字", "😀😀", "\ud800", "\n", "\0", "a\n", "AB-12\n", "AB-\u0661", 1]
DATES = [
    "0000-01-01",
    "0001-01-01",
    "2026-02-29",
    "2024-02-29",
    "2026-13-01",
    "2026-1-1",
    "2026-03-03T00:00:00",
    "20260303",
]
MOMENTS = [
    f"2026-03-03{rest}"
    for rest in [
        "", "T09:30", " 09:30:00", "t09:30:00z", "T24:00:00", "T23:59:60", "T09:30:00.5", "T09:30:00.000Z", "T09:30:00.1234567Z", "T09:30:00.",
        "T09:30:00+00:00", "T09:30:00-00:00", "T09:30:00-00:30", "T09:30:00+23:59", "T09:30:00+24:00", "T09:30:00+0200", "T09:30:00+02:60",
    ]
]  # fmt: skip
PARTS = {
    "any": Part(Any, [None, 1, 2.5, "a", [True, {"k": []}]], [*FLOATS, *INTEGERS, *TEXTS]),
    "none": Part(type(None), [None], [0], None),
    "bool": Part(bool, [True, False], [1, "true"], False),
    "int": Part(int, [0, -7, 2**63 - 1], [*INTEGERS, True, "1"], 3),
    "bounded int": Part(Annotated[int, Field(gt=0, le=9)], [1, 9], [0, 10]),
    "other bounds": Part(Annotated[int, Field(ge=0, lt=9, strict=True)], [0, 8], [-1, 9]),
    "float": Part(float, [0.5, -3, 0.1 + 0.2], FLOATS, 0),
    "bounded float": Part(
        Annotated[float, Field(gt=0, le=0.3, allow_inf_nan=False)], [0.3], [0, 0.1 + 0.2, *FLOATS]
    ),
    "decimal": Part(Decimal, [Digits("19.90"), "-1.10", 3], DECIMALS, Decimal("1.0")),
    "money": Part(Annotated[Decimal, Field(max_digits=5, decimal_places=2)], [Digits("1.50")], DECIMALS),
    "few digits": Part(Annotated[Decimal, Field(max_digits=2)], ["1.5"], DECIMALS),
    "fraction": Part(Annotated[Decimal, Field(max_digits=2, decimal_places=2)], ["0.5"], DECIMALS),
    "bounded decimal": Part(Annotated[Decimal, Field(gt=Decimal("0.5"), le=10)], ["10.0"], DECIMALS),
    "str": Part(str, ["a", "é\t😀"], TEXTS, "x"),
    "short str": Part(Annotated[str, Field(min_length=1, max_length=3)], ["中文字"], TEXTS),
    "runs": Part(Annotated[str, Field(pattern=r"^[A-Z]{2}-\d+$")], ["AB-12"], TEXTS),
    "pattern": Part(Annotated[str, Field(pattern=r"b(c|x)\b")], ["a bc d"], TEXTS),
    "literal": Part(Literal["a", "é", 1, None], ["a", "é", 1, None], ["b", "1", True, 10, *raw("1.0 1e0")]),
    "flag": Part(Literal[True, 0], [True, 0], [False, 1, Raw("-0")]),
    "member": Part(Literal[Size.SMALL, "big"], ["small", "big"], ["SMALL"]),
    "enum": Part(Mood, ["glad", "é"], ["GLAD"], Mood.GLAD),
    "str enum": Part(Size, ["small"], [1], Size.SMALL),
    "int enum": Part(Level, [1, 10], [2, "1", True, Raw("1.0")]),
    "date": Part(date, ["2026-03-03", "9999-12-31"], DATES, date(2026, 1, 1)),
    "datetime": Part(
        datetime, ["2026-03-03T09:30:00Z", "0001-01-01T00:00:00.000001"], [*MOMENTS, 1700000000]
    ),
    "aware": Part(AwareDatetime, ["2026-03-03T09:30:00-05:30"], MOMENTS),
    "naive": Part(NaiveDatetime, ["2026-03-03T09:30:00"], MOMENTS),
    "list": Part(
        Annotated[list[int], Field(min_length=1, max_length=2)], [[1], [1, 2]], [[], [1, 2, 3], ["1"]]
    ),
    "bare list": Part(list, [[], [1, "a"]], [{}], []),
    "tuple": Part(tuple[int, str], [[1, "a"]], [[1], [1, "a", 2], ["a", 1]]),
    "any tuple": Part(tuple[float, ...], [[], [1, 2.5]], [[None]], ()),
    "dict": Part(
        Annotated[dict[str, int], Field(max_length=2)],
        [{}, {"é": 1, "b": 2}],
        [dict.fromkeys("abc", 1), {"\ud800": 1}, Raw('{"a":1,"a":2}')],
    ),
    "bare dict": Part(dict, [{"a": {}}], [[]], {}),
    "numbers": Part(float | int | str | None, [1, 1.0, "1", None], [*INTEGERS, *FLOATS, "NaN", True]),
    "scalars": Part(bool | float | list[str], [True, 1, ["a"]], ["true", "1", 0]),
    "word or number": Part(Union[int, Literal["1", "auto"]], [1, "1", "auto"], ["2", Raw("1.0")]),  # noqa: UP007
    "date or number": Part(date | int, ["2026-03-03", 86400], DATES),
}
SERIAL = itertools.count()
CONFIGS = [
    {},
    {},
    {"extra": "forbid"},
    {"strict": True},
    {"frozen": True},
    {"populate_by_name": True},
    {"validate_assignment": True},
]


def published(cls):
    """So that pickle finds it."""
    cls.__module__, globals()[cls.__name__] = __name__, cls
    return cls


def part(rng, depth):
    shape = rng.choice(["leaf"] * 6 + ["optional", "list", "dict", "record", "tagged", "apart"] * (depth < 3))
    if shape == "leaf":
        return rng.choice(list(PARTS.values()))
    if shape == "record":
        return record(rng, depth + 1)
    if shape in ("tagged", "apart"):
        one, other = (record(rng, depth + 1, tag, has_dict=shape == "tagged") for tag in "xy")
        either = Union[one.kind, other.kind]  # noqa: UP007
        kind = Annotated[either, Field(discriminator="tag")] if shape == "tagged" else either
        return Part(kind, one.usual + other.usual, [*one.edges, *other.edges, one.usual[0] | {"tag": "y"}])
    kind, usual, edges, _ = part(rng, depth + 1)
    return {
        "optional": lambda: Part(Optional[kind], [None, *usual], edges, None),  # noqa: UP045
        "list": lambda: Part(list[kind], [[], usual], [[edge] for edge in edges], []),
        "dict": lambda: Part(
            dict[str, kind], [{"k": value} for value in usual], [{"k": edge} for edge in edges], {}
        ),
    }[shape]()


def record(rng, depth=0, tag=None, has_dict=True):
    sort = rng.choice(["model", "model", "dataclass", "slots", "pydantic dataclass", *["dict"] * has_dict])
    parts = {
        name: part(rng, depth)
        for name in rng.sample(["a", "long_name_of_a_field", "é", "qty"], rng.randint(1, 4))
    }
    parts |= {"tag": Part(Literal[tag], [tag], ["z"])} if tag else {}
    optional = {name for name, own in parts.items() if own.default is not ... and rng.random() < 0.5}
    keys, name = {name: name for name in parts}, f"Record{next(SERIAL)}"
    if sort == "model":
        fields = {}
        for key, own in parts.items():
            aliases = [
                {"alias": f"{key}2"},
                {"validation_alias": AliasChoices(f"{key}1", f"{key}2")},
                {"serialization_alias": f"{key}3"},
            ]
            alias = rng.choice([{}, {}, *aliases]) if key != "tag" else {}
            keys[key] = f"{key}2" if alias.keys() - {"serialization_alias"} else key
            fields[key] = own.kind, Field(own.default if key in optional else ..., **alias)
        kind = create_model(name, __config__=ConfigDict(**rng.choice(CONFIGS)), **fields)
    elif sort == "dict":
        kind = TypedDict(
            name, {key: NotRequired[own.kind] if key in optional else own.kind for key, own in parts.items()}
        )
    else:

        def default(value):
            return {"default_factory": type(value)} if isinstance(value, list | dict) else {"default": value}

        fields = [
            (key, own.kind, dataclasses.field(**default(own.default) if key in optional else {}))
            for key, own in parts.items()
        ]
        kind = dataclasses.make_dataclass(
            name,
            fields,
            kw_only=True,
            slots=sort == "slots",
            frozen=rng.random() < 0.3 and sort != "pydantic dataclass",
        )
        kind = pydantic.dataclasses.dataclass(kind, kw_only=True) if sort == "pydantic dataclass" else kind

    def value():
        names = [
            name for name in rng.sample(list(parts), len(parts)) if name not in optional or rng.random() < 0.5
        ]
        return {keys[name]: rng.choice(parts[name].usual) for name in names}

    edges = [
        value() | {keys[name]: edge}
        for name, own in parts.items()
        for edge in rng.sample(own.edges, min(3, len(own.edges)))
    ]
    edges += [
        dict(list(value().items())[1:]),
        value() | {"other": 1},
        value() | {name: parts[name].usual[0] for name in parts},
    ]
    return Part(published(kind), [value() for _ in range(3)], edges)


def state(value):
    """Every type and every part of its state, in order."""
    if isinstance(value, BaseModel):
        own = value.__getstate__()
        return (
            type(value),
            sorted(own.pop("__pydantic_fields_set__")),
            type(value.model_fields_set),
            state(own),
        )
    if dataclasses.is_dataclass(value):
        return (
            type(value),
            state(getattr(value, "__dict__", None)),
            [state(getattr(value, own.name)) for own in dataclasses.fields(value)],
        )
    if isinstance(value, dict | list | tuple):
        return type(value), list(map(state, value.items() if isinstance(value, dict) else value))
    return type(value), repr(value), type(getattr(value, "tzinfo", None))
