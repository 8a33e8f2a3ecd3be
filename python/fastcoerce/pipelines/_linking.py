"""Follows types through one step of a pipeline, checking each of its connections."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fastcoerce._core import extract_variables, is_simple_template
from fastcoerce._wording import unknown
from fastcoerce.pipelines._binding import name_problems
from fastcoerce.pipelines._conversions import Conversion
from fastcoerce.pipelines._declaration_syntax import read_declaration
from fastcoerce.pipelines._operations import advice, feed
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._registry import Registry
from fastcoerce.pipelines._type_syntax import OBJECT, STRING, VOID, Array, Object, Operation, Type
from fastcoerce.pipelines._yaml import Node

LABELS = ("name", "description")

# The type of each name; None where an earlier problem hides it.
Scope = ChainMap[str, Type | None]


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


class Linker:
    def __init__(self, reader: Reader, registry: Registry) -> None:
        self._reader = reader
        self._registry = registry
        self.steps: list[Step] = []
        # For each parallel group that is being linked, the outputs of its earlier members.
        self.siblings: list[dict[str, Type | None]] = []

    def link(self, node: Node, scope: Scope, stage: str | None) -> None:
        reader = self._reader
        entries = reader.mapping(node, "a step", ("op", "input", "output", "params", *LABELS), ["op"])
        operation = self._operation(entries.get("op"))
        params = dict(reader.mapping(entries.get("params"), "params"))
        step = Step(operation.name if operation else "", node.line, stage, {})
        result = None
        if operation is None:
            self._endpoint(entries.get("input"), "input", "from", scope)
        else:
            values = {
                name: _given_value(node, self._is_declaration(operation, name, node))
                for name, node in params.items()
            }
            step = replace(step, params={name: given[0] for name, given in values.items() if given})
            step, result = self._input(step, operation, entries.get("input"), params, scope)
            self._parameters(operation, params, node.line, scope)
        output, declared = self._endpoint(entries.get("output"), "output", "name")
        if operation and result and declared:
            self._connect(operation, "output", "its result", result, declared, entries["output"].line)
        result = declared or result
        if output is not None:
            scope[output] = result
        if operation:
            self.steps.append(replace(step, output=output, output_type=_written(result)))

    def _operation(self, node: Node | None) -> Operation | None:
        name = self._reader.text(node, "op")
        try:
            return None if name is None else self._registry._operation(name)
        except ValueError as error:
            self._reader.report(node.line if node else 1, str(error), operation=name)
            return None

    def _endpoint(
        self, node: Node | None, what: str, key: str, scope: Scope | None = None
    ) -> tuple[str | None, Type | None]:
        """The name and declared type in `input:` or `output:`. With a `scope`, the name must be in it."""
        declared = None
        if node and isinstance(node.value, dict):
            entries = self._reader.mapping(node, what, (key, "type"), [key])
            node, declared = entries.get(key), self._reader.type(entries.get("type"))
        name = self._reader.text(node, what)
        if node and name is not None and scope is not None:
            self._check_known(name, scope, node.line)
        return name, declared

    def _check_known(self, name: str, scope: Scope, line: int) -> None:
        if name in scope:
            return
        if any(name in outputs for outputs in self.siblings):
            self._reader.report(line, f"{name!r} is written by a parallel step, so it is not there yet")
        else:
            self._reader.report(line, f"{unknown('name', name, scope)}: no input or earlier step gives it")

    def _input(
        self, step: Step, operation: Operation, node: Node | None, params: dict[str, Node], scope: Scope
    ) -> tuple[Step, Type | None]:
        """The step with its input filled in, and the type of its result."""
        name, declared = self._endpoint(node, "input", "from", scope)
        line = node.line if node else step.line
        source = scope.get(name) if name is not None else None
        if node is None and operation.input_name in params:
            given = params.pop(operation.input_name)
            many = (
                operation.batch and isinstance(given.value, list) and not isinstance(operation.input, Array)
            )
            expected = Array(operation.input) if many else operation.input
            source, line = (
                self._value_type(operation, operation.input_name, given, expected, scope),
                given.line,
            )
        elif node is None and operation.input != VOID:
            if operation.input_name in scope:
                name, source = operation.input_name, scope[operation.input_name]
            else:
                message = f"{operation.name!r} has neither 'input' nor the parameter {operation.input_name!r}"
                self._reader.report(
                    line, message, severity="warning", operation=operation.name, field="input"
                )
        step = replace(step, input=name, input_type=_written(source))
        subject = "its input" if name is None else repr(name)
        before = (
            self._connect(operation, "input", subject, source, declared, line)
            if source and declared
            else None
        )
        source = declared or source
        fed = feed(self._registry._conversions, source, operation) if source else None
        if source:
            self._judge(
                operation, "input", subject, source, operation.input, fed.conversion if fed else None, line
            )
        if fed is None:
            # Without an input, whether it maps over a list is open.
            return step, None if operation.batch and (node or source) else operation.result
        if before and before.lost and fed.conversion.lost:
            message = (
                f"{operation.name!r}: two lossy conversions do not chain; convert {subject} with an operation"
            )
            self._reader.report(line, message, operation=operation.name, field="input")
        lost = fed.conversion.lost or (before.lost if before else None)
        return replace(step, takes=str(fed.takes), batched=fed.batched, lost=lost), fed.result

    def _parameters(self, operation: Operation, params: dict[str, Node], line: int, scope: Scope) -> None:
        self._reader.diagnostics += name_problems(
            operation, {name: node.line for name, node in params.items()}, line
        )
        for field in operation.parameters.fields:
            node = params.get(field.name)
            if node and (source := self._value_type(operation, field.name, node, field.type, scope)):
                self._connect(operation, field.name, "its value", source, field.type, node.line)

    def _is_declaration(self, operation: Operation, name: str, node: Node) -> bool:
        field = operation.parameters.by_name().get(name)
        type = self._reader.catalogue.underlying(field.type if field else operation.input)
        return (
            isinstance(node.value, dict)
            and "type" in node.value
            and not (type == OBJECT or isinstance(type, Object))
        )

    def _value_type(
        self, operation: Operation, name: str, node: Node, expected: Type, scope: Scope
    ) -> Type | None:
        """The type of a parameter that is declared, refers to a name, or is written out."""
        if self._is_declaration(operation, name, node):
            declaration = read_declaration(self._reader, name, node)
            return declaration.type if declaration else None
        if paths := _paths_in(node):
            for path in sorted(paths):
                self._check_known(path.replace("[", ".").partition(".")[0], scope, node.line)
            if not isinstance(node.value, str):
                return None
            return scope.get(node.value.strip()[2:-1]) if is_simple_template(node.value) else STRING
        value, catalogue = node.plain(), self._reader.catalogue
        if (
            name == operation.input_name
            and isinstance(expected, Array)
            and not catalogue.mismatch(value, expected.item)
        ):
            return expected.item
        subject = f"parameter {name!r} of {operation.name!r}"
        self._reader.diagnostics += catalogue.problems(
            value, expected, subject, line=node.line, operation=operation.name, field=name
        )
        return expected

    def _connect(
        self, operation: Operation, field: str, subject: str, source: Type, target: Type, line: int
    ) -> Conversion | None:
        conversion = self._registry._conversions.between(source, target)
        self._judge(operation, field, subject, source, target, conversion, line)
        return conversion

    def _judge(
        self,
        operation: Operation,
        field: str,
        subject: str,
        source: Type,
        target: Type,
        conversion: Conversion | None,
        line: int,
    ) -> None:
        """Reports a connection that is impossible or loses something."""
        details = {
            "operation": operation.name,
            "field": field,
            "expected": str(target),
            "actual": str(source),
        }
        mismatch = f"{operation.name!r} expects {target} as {field}, but {subject} has type {source}"
        if conversion is None:
            self._reader.report(
                line, f"{mismatch}: {advice(self._registry._chain(source, target))}", **details
            )
        elif conversion.lost:
            self._reader.report(
                line, f"{mismatch}: converting it loses {conversion.lost}", severity="warning", **details
            )


def _written(type: Type | None) -> str | None:
    return None if type is None else str(type)


def _given_value(node: Node, is_declaration: bool) -> tuple[Any, ...]:
    if not is_declaration:
        return (node.plain(),)
    return (node.value["default"].plain(),) if "default" in node.value else ()


def _paths_in(node: Node) -> set[str]:
    if isinstance(node.value, str):
        return extract_variables(node.value)
    children = (
        node.value.values()
        if isinstance(node.value, dict)
        else node.value
        if isinstance(node.value, list)
        else ()
    )
    return {path for child in children for path in _paths_in(child)}
