"""The types that a registry knows, and whether a value has one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from fastcoerce._core import Condition, parse_json_or_original
from fastcoerce._fields import Attributes
from fastcoerce._wording import described, excerpt, unknown
from fastcoerce.pipelines._diagnostics import Diagnostic
from fastcoerce.pipelines._type_syntax import NAME, Array, Named, Object, Type, Union, parse_type, parts
from fastcoerce.pipelines._values import BUILT_IN

# Of a type with every custom name written out. They bound the work and the recursion of each check.
MAX_EXPANDED_SIZE = 10_000
MAX_EXPANDED_DEPTH = 64


@dataclass(frozen=True)
class Custom:
    base: Type
    constraints: tuple[Condition, ...]
    coerce_from: tuple[Type, ...]


@dataclass(frozen=True)
class Mismatch:
    """The innermost part of a value that lacks its type."""

    expected: Type
    value: object
    reason: str = ""
    path: str = ""

    def __str__(self) -> str:
        place = f" at {self.path.removeprefix('.')}" if self.path else ""
        return f"expected {self.expected}{place}, got {described(self.value)}" + (
            f": {self.reason}" if self.reason else ""
        )

    def under(self, step: str) -> Mismatch:
        return replace(self, path=step + self.path)


class Catalogue:
    def __init__(self) -> None:
        self._names = {name.lower(): Named(name) for name in BUILT_IN}
        self._extents: dict[Type, tuple[int, int]] = {}
        self.custom: dict[Type, Custom] = {}

    def copy(self) -> Catalogue:
        twin = Catalogue()
        twin._names, twin._extents, twin.custom = dict(self._names), dict(self._extents), dict(self.custom)
        return twin

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._names

    def resolve(self, name: str) -> Named:
        if name not in self:
            raise ValueError(unknown("type", name, map(str, self._names.values())))
        return self._names[name.lower()]

    def parse(self, source: str) -> Type:
        return parse_type(source, self.resolve)

    def add(self, name: str, custom: Custom) -> None:
        if not NAME.fullmatch(name):
            raise ValueError(f"{excerpt(name)} cannot name a type: use letters, digits and underscores")
        if name in self:
            raise ValueError(f"the type {self._names[name.lower()]} is defined already")
        size, depth = self._extent([custom.base])
        if size > MAX_EXPANDED_SIZE or depth > MAX_EXPANDED_DEPTH:
            raise ValueError(
                f"written out, {name} has more than {MAX_EXPANDED_SIZE} parts or {MAX_EXPANDED_DEPTH} levels"
            )
        type = self._names[name.lower()] = Named(name)
        self.custom[type], self._extents[type] = custom, (size, depth)

    def _extent(self, types: Iterable[Type]) -> tuple[int, int]:
        """The size and depth of something made of `types`."""
        extents = [self._extents.get(type) or self._extent(parts(type)) for type in types]
        return 1 + sum(size for size, _ in extents), 1 + max((depth for _, depth in extents), default=0)

    def underlying(self, type: Type) -> Type:
        """`type`, or if it is a custom one, the first base that is not."""
        while type in self.custom:
            type = self.custom[type].base
        return type

    def mismatch(self, value: Any, type: Type) -> Mismatch | None:
        """Why `value` does not have `type`, or `None` if it does."""
        match type:
            case Named(name) if name in BUILT_IN:
                reason = BUILT_IN[name](value)
                return None if reason is None else Mismatch(type, value, reason)
            case Named():
                return self.mismatch(value, self.custom[type].base) or self._failed_constraint(value, type)
            case Array(item_type) if isinstance(value, list | tuple):
                mismatches = (self.mismatch(item, item_type) for item in value)
                return next(
                    (found.under(f"[{index}]") for index, found in enumerate(mismatches) if found), None
                )
            case Object(fields) if isinstance(value, Mapping):
                for field in fields:
                    if field.name in value and (found := self.mismatch(value[field.name], field.type)):
                        return found.under(f".{field.name}")
                    if field.required and field.name not in value:
                        return Mismatch(type, value, f"the field {field.name!r} is missing")
                return None
            case Union(members):
                nearest = Mismatch(type, value)
                for member in members:
                    if (found := self.mismatch(value, member)) is None:
                        return None
                    if found.path or (found.reason and not nearest.path and not nearest.reason):
                        nearest = found if found.path else replace(found, expected=type)
                return nearest
        return Mismatch(type, value)

    def problems(self, value: object, type: Type, subject: str = "", **details: Any) -> list[Diagnostic]:
        """The mismatch as a list of at most one diagnostic about `subject`."""
        if (found := self.mismatch(value, type)) is None:
            return []
        details = {"field": found.path.removeprefix(".") or None} | details
        message = f"{subject}: {found}" if subject else str(found)
        return [Diagnostic(message, expected=str(type), actual=value.__class__.__name__, **details)]

    def for_conditions(self, value: Any, type: Type | None) -> Any:
        """`value` as a condition sees it: `Json` is its value, and a record's attributes are its fields."""
        match type and self.underlying(type):
            case Named("Json"):
                return parse_json_or_original(value, max_size=math.inf)
            case Named("Chunk" | "Entity" | "GeoPoint") if not isinstance(
                value, Mapping | list | tuple | None
            ):
                return Attributes(value)
            case Array(item) if isinstance(value, list | tuple):
                return [self.for_conditions(element, item) for element in value]
            case Object(fields) if isinstance(value, Mapping):
                listed = (field for field in fields if field.name in value)
                return {
                    **value,
                    **{field.name: self.for_conditions(value[field.name], field.type) for field in listed},
                }
        return value

    def _failed_constraint(self, value: object, type: Type) -> Mismatch | None:
        for constraint in self.custom[type].constraints:
            try:
                if not constraint(self.for_conditions(value, self.custom[type].base)):
                    return Mismatch(type, value, f"it fails the constraint {constraint.expression}")
            except ValueError as error:
                return Mismatch(type, value, f"it fails a constraint ({error})")
        return None
