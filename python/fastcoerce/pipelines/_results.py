"""What a run gives, or raises."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from fastcoerce._errors import Error
from fastcoerce.pipelines._plan import Step


@dataclass(frozen=True)
class Loss:
    """A conversion that dropped something."""

    step: Step
    field: str
    """`input`, `output` or a parameter's name."""
    lost: str

    def __str__(self) -> str:
        return f"line {self.step.line}: {self.step.operation!r}: converting its {self.field} lost {self.lost}"


@dataclass(frozen=True)
class Run:
    values: dict[str, Any]
    """The inputs and the outputs, by name."""
    skipped: tuple[Step, ...]
    losses: tuple[Loss, ...]


class RunError(Error):
    """A step failed. `__cause__` is why, and `values` has all that was made until then."""

    __module__ = "fastcoerce.pipelines"

    def __init__(self, message: str, step: Step | None = None) -> None:
        super().__init__(message)
        self.step, self.line = step, step.line if step else None
        self.values: dict[str, Any] = {}
