"""Problems with a pipeline or its values, one at a time and as an exception."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fastcoerce._errors import Error
from fastcoerce._wording import LONGEST_LINE, clip, lines_within_limit


@dataclass(frozen=True)
class Diagnostic:
    """One problem. `line` counts from 1 in the pipeline's YAML; what does not apply is `None`."""

    message: str
    line: int | None = None
    severity: Literal["error", "warning"] = "error"
    operation: str | None = None
    field: str | None = None
    expected: str | None = None
    actual: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", clip(self.message, LONGEST_LINE))

    def __str__(self) -> str:
        return self.message if self.line is None else f"line {self.line}: {self.message}"


class TypeValidationError(Error):
    """A value or a connection has the wrong type.

    `diagnostics` has every problem, and `message` the first few. The other attributes describe the first
    that is a mismatch of types.
    """

    __module__ = "fastcoerce.pipelines"

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)
        first = min(
            self.diagnostics, key=lambda problem: problem.expected is None, default=Diagnostic(message)
        )
        self.operation = first.operation
        self.field = first.field
        self.expected = first.expected
        self.actual = first.actual


class UnconvertibleError(Exception):
    """The types connect, but this value cannot make the trip."""


class LongListError(UnconvertibleError):
    """One value is wanted, and a list has several."""

    def __init__(self, length: int) -> None:
        super().__init__(length)
        self.length, self.name = length, "name"

    def __str__(self) -> str:
        return f"one value is wanted, and the list has {self.length}: write {self.name}[0] to take the first"


def raise_any(problems: Sequence[Diagnostic]) -> None:
    """Raises one error for all of `problems`, if there are any."""
    if problems:
        raise TypeValidationError(lines_within_limit(problems), problems)
