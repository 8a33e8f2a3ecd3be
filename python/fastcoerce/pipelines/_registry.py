"""The public face of types, conversions and operations."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from fastcoerce._core import Condition
from fastcoerce._errors import CoercionError
from fastcoerce._wording import LONGEST_LINE, clip, unknown
from fastcoerce.pipelines import _binding
from fastcoerce.pipelines._catalogue import Catalogue, Custom
from fastcoerce.pipelines._conversions import Conversions
from fastcoerce.pipelines._diagnostics import UnconvertibleError, raise_any
from fastcoerce.pipelines._operations import STANDARD, Chain, advice, shortest_chain
from fastcoerce.pipelines._type_syntax import Operation, Type, parse_signature


@dataclass(frozen=True)
class Compatibility:
    """How one type connects to another."""

    kind: Literal["exact", "implicit", "explicit", "none"]
    lost: str | None = None
    """What the connection loses, if anything."""
    operations: tuple[str, ...] = ()
    """For an explicit one, the operations to insert."""


class Registry:
    """Types, and the signatures of operations. A new one has the built-in types and no operations."""

    def __init__(self) -> None:
        self.__setstate__((Catalogue(), {}))

    @classmethod
    def standard(cls) -> Registry:
        """A new registry with the standard operations."""
        registry = cls()
        for signature, batch in STANDARD.items():
            registry.add_operation(signature, batch=batch)
        registry._operations["chunk"] = replace(registry._operations["chunk"], joins=True)
        return registry

    def define(
        self, name: str, *, base: str, constraints: Iterable[str] = (), coerce_from: Iterable[str] = ()
    ) -> None:
        """Add a type whose values have type `base` and meet each constraint.

        A value of a type in `coerce_from` converts to it implicitly, and is checked on the way.
        """
        custom = Custom(
            self._catalogue.parse(base),
            tuple(map(Condition, _several(constraints))),
            tuple(map(self._catalogue.parse, _several(coerce_from))),
        )
        for origin in custom.coerce_from:
            if self._conversions.between(origin, custom.base) is None:
                raise ValueError(
                    f"{name} cannot be coerced from {origin}, as it does not convert to its base"
                )
        self._catalogue.add(name, custom)

    def add_operation(self, signature: str, *, batch: bool = False) -> None:
        """Add or replace an operation, such as `chunk: (Text, {size?: int}) -> Chunk[]`.

        With `batch`, it maps over a list of its input type.
        """
        operation = parse_signature(signature, self._catalogue.resolve, batch=batch)
        self._operations[operation.name] = operation

    def compatibility(self, source: str, target: str) -> Compatibility:
        """How values of type `source` can become values of type `target`."""
        types = self._catalogue.parse(source), self._catalogue.parse(target)
        if conversion := self._conversions.between(*types):
            return Compatibility("implicit" if conversion.steps else "exact", conversion.lost)
        chain = self._chain(*types)
        return Compatibility("explicit", chain.lost, chain.operations) if chain else Compatibility("none")

    def validate(self, value: object, type: str) -> None:
        """Raise `TypeValidationError` unless `value` has `type`."""
        raise_any(self._catalogue.problems(value, self._catalogue.parse(type)))

    def coerce(self, value: object, source: str, target: str, *, lossy: bool | None = None) -> Any:
        """Convert `value` implicitly, or raise `CoercionError`. Operations are never run.

        `lossy=False` refuses every conversion that loses something. `lossy=True` also allows the one that is
        otherwise refused: taking the first element of a longer list.
        """
        old, new = self._catalogue.parse(source), self._catalogue.parse(target)

        def refusal(reason: object) -> CoercionError:
            return CoercionError(
                clip(f"Cannot coerce {old} to {new}: {reason}", LONGEST_LINE),
                source=str(old),
                target=str(new),
            )

        conversion = (self._taking_first if lossy else self._conversions).between(old, new)
        if conversion is None:
            raise refusal(advice(self._chain(old, new)))
        if conversion.lost and not lossy and lossy is not None:
            raise refusal(f"it would lose {conversion.lost}, and lossy is False")
        if mismatch := self._catalogue.mismatch(value, old):
            raise refusal(mismatch)
        try:
            converted = conversion.apply(value)
        except UnconvertibleError as error:
            raise refusal(error) from None
        if mismatch := self._catalogue.mismatch(converted, new):
            raise refusal(mismatch)
        return converted

    def bind(self, operation: str, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap `function(input, **parameters)` in the operation's checks and auto-batching."""
        return _binding.bind(self._catalogue, self._operation(operation), function)

    def _operation(self, name: str) -> Operation:
        if name not in self._operations:
            raise ValueError(unknown("operation", name, self._operations))
        return self._operations[name]

    def _chain(self, source: Type, target: Type) -> Chain | None:
        return shortest_chain(self._conversions, self._operations.values(), source, target)

    # A copy or a pickle is independent of its original, and finds its conversions anew.
    def __getstate__(self) -> tuple[Catalogue, dict[str, Operation]]:
        return self._catalogue.copy(), dict(self._operations)

    def __setstate__(self, state: tuple[Catalogue, dict[str, Operation]]) -> None:
        self._catalogue, self._operations = state
        self._conversions = Conversions(self._catalogue, takes_first=False)
        self._taking_first = Conversions(self._catalogue, takes_first=True)

    def __repr__(self) -> str:
        types, operations = len(self._catalogue.custom), len(self._operations)
        return f"<Registry with {types} custom types and {operations} operations>"


def _several(texts: Iterable[str]) -> Iterable[str]:
    return [texts] if isinstance(texts, str) else texts
