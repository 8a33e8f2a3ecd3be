"""Declared values, such as a pipeline's inputs, and holding a value to its declaration."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fastcoerce._core import diagnose_json, opens_container
from fastcoerce._fields import MISSING, field_of
from fastcoerce._wording import unknown
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._diagnostics import Diagnostic
from fastcoerce.pipelines._from_text import from_text
from fastcoerce.pipelines._type_syntax import OBJECT, Type
from fastcoerce.pipelines._values import is_number


@dataclass(frozen=True)
class Declaration:
    line: int
    type: Type
    required: bool = False
    # The default, if there is one.
    defaults: tuple[Any, ...] = ()
    bounds: tuple[float, float] | None = None
    fields: Mapping[str, Declaration] | None = None


def conform_all(
    catalogue: Catalogue,
    values: Mapping[str, Any],
    declarations: Mapping[str, Declaration],
    prefix: str = "",
    role: str = "input",
) -> tuple[dict[str, Any], list[Diagnostic]]:
    """`values` as they are declared, with defaults filled in, and every problem."""
    result = {}
    problems = [
        Diagnostic(
            unknown("input", f"{prefix}{name}", [prefix + known for known in declarations]),
            field=f"{prefix}{name}",
        )
        for name in values
        if name not in declarations
    ]
    for name, declared in declarations.items():
        value = field_of(values, name)
        if declared.defaults and (value is MISSING or value is declared.defaults[0] is None):
            result[name] = copy.deepcopy(declared.defaults[0])
        elif value is not MISSING:
            result[name], own = conform(catalogue, prefix + name, value, declared, role)
            problems += own
        elif declared.required:
            message = f"{role} {prefix + name!r} ({declared.type}) is required"
            problems.append(
                Diagnostic(message, declared.line, field=prefix + name, expected=str(declared.type))
            )
        elif declared.fields:
            filled, missing = conform_all(catalogue, {}, declared.fields)
            if filled and not missing:
                result[name] = filled
    return result, problems


def conform(
    catalogue: Catalogue, name: str, value: Any, declared: Declaration, role: str
) -> tuple[Any, list[Diagnostic]]:
    """One value as it is declared, and every problem."""
    subject = f"{role} {name!r}"
    type = declared.type if declared.fields is None else OBJECT
    value = from_text(catalogue, value, type)
    if problems := catalogue.problems(value, type, subject, field=name, line=declared.line):
        if opens_container(value) and (why := diagnose_json(value)):
            problems = [replace(problems[0], message=f"{problems[0].message}; as JSON: {why}")]
        return value, problems
    if declared.fields is not None:
        value, problems = conform_all(catalogue, value, declared.fields, f"{name}.", role)
        return value, [replace(problem, line=problem.line or declared.line) for problem in problems]
    if declared.bounds and not _is_within(value, *declared.bounds):
        expected = f"{declared.type} in the range {list(declared.bounds)}"
        message = f"{subject}: expected {expected}"
        return value, [
            Diagnostic(message, declared.line, field=name, expected=expected, actual=value.__class__.__name__)
        ]
    return value, []


def _is_within(value: Any, lowest: float, highest: float) -> bool:
    if isinstance(value, list | tuple):
        return all(_is_within(item, lowest, highest) for item in value)
    return not is_number(value) or lowest <= value <= highest
