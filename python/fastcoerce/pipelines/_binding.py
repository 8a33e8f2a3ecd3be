"""A host's function, wrapped in its operation's checks and in auto-batching."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from fastcoerce._fields import MISSING
from fastcoerce._wording import unknown
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._diagnostics import Diagnostic, raise_any
from fastcoerce.pipelines._type_syntax import VOID, Array, Operation


def bind(catalogue: Catalogue, operation: Operation, function: Callable[..., Any]) -> Callable[..., Any]:
    if not callable(function):
        raise TypeError(
            f"the function for {operation.name!r} must be callable, not {type(function).__name__}"
        )

    def bound(input: Any = MISSING, **parameters: Any) -> Any:
        calls = Calls(catalogue, operation, input, parameters)
        return calls.result([calls.checked(function(*args, **parameters)) for args in calls.arguments])

    async def bound_async(input: Any = MISSING, **parameters: Any) -> Any:
        calls = Calls(catalogue, operation, input, parameters)
        return calls.result([calls.checked(await function(*args, **parameters)) for args in calls.arguments])

    return functools.wraps(function)(bound_async if inspect.iscoroutinefunction(function) else bound)


class Calls:
    """The calls of a function that one use of its operation takes."""

    def __init__(
        self, catalogue: Catalogue, operation: Operation, input: Any, parameters: dict[str, Any]
    ) -> None:
        self._catalogue, self._operation, self.parameters = catalogue, operation, parameters
        self.arguments, self._batched = _calls(catalogue, operation, input, parameters)

    def checked(self, result: Any) -> Any:
        name, type = self._operation.name, self._operation.result
        raise_any(
            self._catalogue.problems(result, type, f"the result of {name!r}", operation=name, field="output")
        )
        return result

    def result(self, results: list[Any]) -> Any:
        if not self._batched:
            return results[0]
        return [element for result in results for element in result] if self._operation.joins else results


def _calls(
    catalogue: Catalogue, operation: Operation, input: Any, parameters: dict[str, Any]
) -> tuple[list[tuple[Any, ...]], bool]:
    """The positional arguments of each call, and whether their results form a list.

    Everything is checked before the first call. An input that was given by name leaves `parameters`.
    """
    if input is MISSING:
        input = parameters.pop(operation.input_name, None)
    expected, batched = operation.input, False
    if catalogue.mismatch(input, expected):
        if isinstance(input, list | tuple):
            batched = operation.batch
        elif isinstance(expected, Array) and not catalogue.mismatch(input, expected.item):
            input = [input]
    subject = f"the input of {operation.name!r}"
    problems = catalogue.problems(
        input, Array(expected) if batched else expected, subject, operation=operation.name, field="input"
    )
    raise_any(problems + _parameter_problems(catalogue, operation, parameters))
    return [() if expected == VOID else (item,) for item in (input if batched else [input])], batched


def _parameter_problems(
    catalogue: Catalogue, operation: Operation, given: Mapping[str, Any]
) -> list[Diagnostic]:
    problems = name_problems(operation, dict.fromkeys(given), None)
    for field in operation.parameters.fields:
        if field.name in given:
            subject = f"parameter {field.name!r} of {operation.name!r}"
            problems += catalogue.problems(
                given[field.name], field.type, subject, operation=operation.name, field=field.name
            )
    return problems


def name_problems(
    operation: Operation, lines: Mapping[str, int | None], line: int | None
) -> list[Diagnostic]:
    """The parameters that are unknown, each at its own line, and those that are missing, at `line`."""
    fields = operation.parameters.by_name()
    problems = [
        Diagnostic(
            f"{operation.name!r}: {unknown('parameter', name, fields)}",
            own_line,
            operation=operation.name,
            field=name,
        )
        for name, own_line in lines.items()
        if name not in fields
    ]
    return problems + [
        Diagnostic(
            f"{operation.name!r} needs the parameter {name!r} ({field.type})",
            line,
            operation=operation.name,
            field=name,
        )
        for name, field in fields.items()
        if field.required and name not in lines
    ]
