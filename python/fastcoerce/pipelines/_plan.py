"""What linking leaves behind: steps to look at, and a plan to run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fastcoerce._core import Condition, Params
from fastcoerce.pipelines._declarations import Declaration
from fastcoerce.pipelines._references import Path
from fastcoerce.pipelines._type_syntax import Operation, Type


@dataclass(frozen=True)
class Step:
    """One use of an operation, with what linking found out. What is absent or unknown is `None`."""

    operation: str
    line: int
    stage: str | None
    params: Mapping[str, Any]
    """Each parameter's value as written, or the default of a declared one."""
    input: str | None = None
    """The name that it reads."""
    input_type: str | None = None
    """The type of that name."""
    takes: str | None = None
    """The type to coerce the input to, before calling the bound function."""
    batched: bool = False
    lost: str | None = None
    """What that coercion loses."""
    output: str | None = None
    output_type: str | None = None
    when: str | None = None
    """The condition under which it runs."""
    filter: str | None = None
    """The condition that the elements of its input must meet."""


@dataclass(frozen=True)
class Written:
    """A value in the YAML, whose strings may be templates."""

    name: str
    value: Any
    type: Type | None
    params: Params | None = None
    """It compiled as the parameter `name`, if it has a `${`."""
    needs: frozenset[str] = frozenset()
    """The names that its templates read, which a skipped step may have left without a value."""
    is_whole: bool = False
    """Whether it is one `${...}` and nothing else."""


@dataclass(frozen=True)
class Declared:
    """A parameter that takes the value of its name, or else its default."""

    name: str
    declaration: Declaration


Source = Path | Written | Declared


@dataclass
class Action:
    """All that it takes to run a step. The linker fills it in."""

    step: Step
    operation: Operation
    input: Source | None = None
    declared_input: Type | None = None
    params: dict[str, Source] = field(default_factory=dict)
    declared_output: Type | None = None
    when: Condition | None = None
    filter: Condition | None = None


@dataclass(frozen=True)
class Group:
    members: tuple[Action | Group, ...] = ()
    is_parallel: bool = False
