"""Implicit coercion: the rules, and how they combine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fastcoerce._core import html_to_text, opens_container
from fastcoerce._fields import field_of
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._diagnostics import LongListError, UnconvertibleError
from fastcoerce.pipelines._from_text import from_text
from fastcoerce.pipelines._markup import markdown_to_text
from fastcoerce.pipelines._type_syntax import JSON, OBJECT, STRING, TEXT, Array, Named, Object, Type, Union


def _same(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Conversion:
    apply: Callable[[Any], Any] = _same
    # How many rules it takes; none if the types are the same.
    steps: int = 1
    lost: str | None = None
    drops_elements: bool = False

    @property
    def cost(self) -> tuple[bool, bool, int]:
        return self.drops_elements, self.lost is not None, self.steps


EXACT = Conversion(steps=0)


def _first(items: Sequence[Any]) -> Any:
    if not items:
        raise UnconvertibleError("the list is empty, so it has no first element")
    return items[0]


def _only(items: Sequence[Any]) -> Any:
    if len(items) > 1:
        raise LongListError(len(items))
    return _first(items)


def _entity_line(entity: object) -> str:
    kind = field_of(entity, "type")
    return f"- {field_of(entity, 'text')}" + (f" ({kind})" if isinstance(kind, str) else "")


_WRAP = Conversion(lambda value: [value])
_FIRST = Conversion(_first, lost="every element but the first", drops_elements=True)
_ONLY = replace(_FIRST, apply=_only)
_FLOATS, _VECTOR = Array(Named("float")), Named("Vector")

_RULES: dict[tuple[Type, Type], Conversion] = {
    (Named("Markdown"), TEXT): Conversion(markdown_to_text, lost="formatting"),
    (Named("Html"), TEXT): Conversion(html_to_text, lost="HTML structure and links"),
    (Array(Named("Chunk")), TEXT): Conversion(
        lambda chunks: "\n".join(field_of(chunk, "text") for chunk in chunks), lost="chunk boundaries"
    ),
    (Array(Named("Entity")), TEXT): Conversion(
        lambda entities: "\n".join(map(_entity_line, entities)), lost="every field but the text and the type"
    ),
    # These leave the value as it is. Whoever converts checks it against the target.
    **{(Named(name), STRING): Conversion() for name in ("Url", "Query", "Text")},
    **{(STRING, Named(name)): Conversion() for name in ("Url", "Query", "Text", "Html", "Markdown", "Json")},
    (Named("int"), Named("float")): Conversion(),
    (_FLOATS, _VECTOR): Conversion(),
    (_VECTOR, _FLOATS): Conversion(list),
}


def _chain(first: Conversion | None, second: Conversion | None) -> Conversion | None:
    """One after the other, unless both lose something."""
    if first is None or second is None or (first.lost and second.lost):
        return None
    return Conversion(
        lambda value: second.apply(first.apply(value)),
        first.steps + second.steps,
        first.lost or second.lost,
        first.drops_elements or second.drops_elements,
    )


def _together(conversions: Iterable[Conversion], apply: Callable[[Any], Any]) -> Conversion:
    """A conversion that does each of `conversions` to a different value or part."""
    parts = list(conversions)
    steps = max((part.steps for part in parts), default=0)
    lost = "; ".join(dict.fromkeys(part.lost for part in parts if part.lost))
    return (
        Conversion(apply, steps, lost or None, any(part.drops_elements for part in parts)) if steps else EXACT
    )


class Conversions:
    """Finds the best conversion between two types of one catalogue."""

    def __init__(self, catalogue: Catalogue, *, takes_first: bool) -> None:
        self._catalogue, self._element = catalogue, _FIRST if takes_first else _ONLY
        self._known: dict[tuple[Type, Type], Conversion | None] = {}

    def between(self, source: Type, target: Type) -> Conversion | None:
        if (source, target) not in self._known:
            candidates = [EXACT] if source == target else filter(None, self._candidates(source, target))
            self._known[source, target] = min(
                candidates, key=lambda conversion: conversion.cost, default=None
            )
        return self._known[source, target]

    def element_type(self, type: Type) -> Type | None:
        """What `type` is a list of, if it is one."""
        underlying = self._catalogue.underlying(type)
        return underlying.item if isinstance(underlying, Array) else None

    def _candidates(self, source: Type, target: Type) -> Iterator[Conversion | None]:
        custom = self._catalogue.custom
        if isinstance(source, Union):
            yield self._from_union(source, target)
            return
        yield _RULES.get((source, target))
        if source in custom:
            yield _chain(Conversion(), self.between(custom[source].base, target))
        if target in custom:
            for origin in custom[target].coerce_from:
                if (given := self.between(source, origin)) and given.steps == 0:
                    yield _chain(self.between(origin, custom[target].base), Conversion())
        if isinstance(target, Union):
            yield from (self.between(source, member) for member in target.members)
        if isinstance(source, Object):
            yield EXACT if target == OBJECT else self._by_field(source, target)
        if isinstance(source, Array):
            yield _chain(self._element, self.between(source.item, target))
            yield _RULES.get((Array(self._catalogue.underlying(source.item)), target))
        if isinstance(target, Array):
            if (whole := self.between(source, target.item)) and not whole.drops_elements:
                yield _chain(whole, _WRAP)
            if isinstance(source, Array):
                yield self._by_element(source, target)
        shape = self._catalogue.underlying(target)
        if source == JSON and (shape == OBJECT or isinstance(shape, Object | Array)):
            yield Conversion(lambda text: self._from_json(text, target))

    def _from_json(self, text: str, target: Type) -> Any:
        if not opens_container(text):
            raise UnconvertibleError("the text holds no object or list")
        return from_text(self._catalogue, text, target)

    def _by_element(self, source: Array, target: Array) -> Conversion | None:
        each = self.between(source.item, target.item)
        if each is None or each.steps == 0:
            return each
        return replace(each, apply=lambda items: [each.apply(item) for item in items])

    def _from_union(self, source: Union, target: Type) -> Conversion | None:
        routes = {member: found for member in source.members if (found := self.between(member, target))}
        if len(routes) < len(source.members):
            return None
        # A value that has several of the types takes the way that loses least.
        ordered = sorted(routes.items(), key=lambda route: route[1].cost)

        def apply(value: Any) -> Any:
            fitting = (found for member, found in ordered if self._catalogue.mismatch(value, member) is None)
            return next(fitting, EXACT).apply(value)

        return _together(routes.values(), apply)

    def _by_field(self, source: Object, target: Type) -> Conversion | None:
        if not isinstance(target, Object):
            return None
        given, routes = source.by_name(), {}
        for field in target.fields:
            own = given.get(field.name)
            if field.required and not (own and own.required):
                return None
            if own:
                if (found := self.between(own.type, field.type)) is None:
                    return None
                routes[field.name] = found
        return _together(
            routes.values(),
            lambda value: {key: routes.get(key, EXACT).apply(item) for key, item in value.items()},
        )
