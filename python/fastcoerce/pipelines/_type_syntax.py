"""Type expressions and operations' signatures, as trees."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fastcoerce._wording import excerpt

MAX_NESTING = 32
MAX_LENGTH = 10_000

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_TOKEN = re.compile(r"[A-Za-z_](?:[A-Za-z0-9_.]|-(?!>))*|->|\S")


@dataclass(frozen=True)
class Named:
    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Array:
    item: Type

    def __str__(self) -> str:
        return f"({self.item})[]" if isinstance(self.item, Union) else f"{self.item}[]"


@dataclass(frozen=True)
class Union:
    members: tuple[Type, ...]

    def __str__(self) -> str:
        return " | ".join(map(str, self.members))


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    required: bool


@dataclass(frozen=True)
class Object:
    fields: tuple[Field, ...] = ()

    def __str__(self) -> str:
        fields = (f"{field.name}{'' if field.required else '?'}: {field.type}" for field in self.fields)
        return "{" + ", ".join(fields) + "}"

    def by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}


Type = Named | Array | Union | Object
VOID, STRING, TEXT, OBJECT, JSON = map(Named, ["void", "string", "Text", "object", "Json"])


@dataclass(frozen=True)
class Operation:
    name: str
    input: Type
    parameters: Object
    result: Type
    batch: bool
    joins: bool = False
    """Whether mapping it over a list gives one list of all the results' elements."""

    @property
    def batch_result(self) -> Type:
        return self.result if self.joins else Array(self.result)

    @property
    def input_name(self) -> str:
        """The parameter that may stand in for the input: `url` for a Url, `urls` for a Url[]."""
        item, plural = (self.input.item, "s") if isinstance(self.input, Array) else (self.input, "")
        name = f"{item}{plural}".lower()
        return name if isinstance(item, Named) and name not in self.parameters.by_name() else "input"


def parts(type: Type) -> Iterable[Type]:
    """The types that `type` is directly made of."""
    match type:
        case Array(item):
            return (item,)
        case Union(members):
            return members
        case Object(fields):
            return [field.type for field in fields]
    return ()


def parse_type(source: str, resolve: Callable[[str], Named]) -> Type:
    """Reads a type expression. `resolve` gives each name its one spelling, or raises."""
    parser = _Parser(source, "type", resolve)
    type, _ = parser.union(0)
    parser.expect("")
    return type


def parse_signature(source: str, resolve: Callable[[str], Named], *, batch: bool) -> Operation:
    """Reads `name: (Input, {parameter?: Type}) -> Result`."""
    parser = _Parser(source, "signature", resolve)
    name = parser.name()
    parser.expect(":")
    parser.expect("(")
    input = VOID if parser.peek() == ")" else parser.union(0)[0]
    parameters = parser.object(0)[0] if parser.accept(",") else Object()
    parser.expect(")")
    parser.expect("->")
    result, _ = parser.union(0)
    parser.expect("")
    return Operation(name, input, parameters, result, batch)


class _Parser:
    """Recursive descent. Each rule takes how deep it stands, and returns a type with its height."""

    def __init__(self, source: str, what: str, resolve: Callable[[str], Named]) -> None:
        if not isinstance(source, str):
            raise TypeError(f"a {what} is written as a str, not {excerpt(source)}")
        if len(source) > MAX_LENGTH:
            raise ValueError(f"a {what} may have at most {MAX_LENGTH} characters")
        self._source, self._what, self._resolve = source, what, resolve
        self._tokens = [
            ("", len(source)),
            *reversed([(token.group(), token.start()) for token in _TOKEN.finditer(source)]),
        ]

    def union(self, depth: int) -> tuple[Type, int]:
        alternatives = [self._array(depth)]
        while self.accept("|"):
            alternatives.append(self._array(depth))
        flat = (
            member
            for type, _ in alternatives
            for member in (type.members if isinstance(type, Union) else (type,))
        )
        members = tuple(dict.fromkeys(flat))
        return members[0] if len(members) == 1 else Union(members), max(height for _, height in alternatives)

    def _array(self, depth: int) -> tuple[Type, int]:
        self._check_nesting(depth)
        type: Type
        if self.accept("("):
            type, height = self.union(depth + 1)
            self.expect(")")
        elif self.peek() == "{":
            type, height = self.object(depth)
        else:
            type, height = self._resolve(self.name()), 0
        while self.accept("["):
            self.expect("]")
            type, height = Array(type), height + 1
            self._check_nesting(depth + height)
        return type, height

    def object(self, depth: int) -> tuple[Object, int]:
        self.expect("{")
        fields: dict[str, Field] = {}
        height = 0
        while not self.accept("}"):
            if self.peek() in fields:
                raise self._error("a field that is not there already")
            name, optional = self.name(), self.accept("?")
            self.expect(":")
            type, own_height = self.union(depth + 1)
            fields[name], height = Field(name, type, not optional), max(height, own_height + 1)
            if self.peek() != "}":
                self.expect(",")
        return Object(tuple(fields.values())), height

    def name(self) -> str:
        if not NAME.match(self.peek()):
            raise self._error("a name")
        return self._tokens.pop()[0]

    def peek(self) -> str:
        return self._tokens[-1][0]

    def accept(self, token: str) -> bool:
        found = self.peek() == token
        if found:
            self._tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self._error(repr(token) if token else "the end")

    def _check_nesting(self, levels: int) -> None:
        if levels > MAX_NESTING:
            raise self._error(f"at most {MAX_NESTING} levels of nesting")

    def _error(self, expected: str) -> ValueError:
        found, offset = self._tokens[-1]
        return ValueError(
            f"bad {self._what} {excerpt(self._source)}: expected {expected} at column {offset + 1}, "
            f"found {excerpt(found) if found else 'the end'}"
        )
