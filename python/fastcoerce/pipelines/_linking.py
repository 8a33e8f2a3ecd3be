"""Follows types through one step of a pipeline, checking each of its connections."""

from __future__ import annotations

import functools
from collections import ChainMap
from dataclasses import replace
from typing import Any

from fastcoerce._core import Condition, Params, has_templates, is_simple_template
from fastcoerce._errors import TemplateError
from fastcoerce._wording import unknown
from fastcoerce.pipelines._binding import name_problems
from fastcoerce.pipelines._conversions import Conversion
from fastcoerce.pipelines._declaration_syntax import read_declaration
from fastcoerce.pipelines._declarations import Declaration
from fastcoerce.pipelines._operations import advice, feed
from fastcoerce.pipelines._plan import Action, Declared, Source, Step, Written
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._references import Path, lone_path, parse_path, type_at, under
from fastcoerce.pipelines._registry import Registry
from fastcoerce.pipelines._type_syntax import (
    JSON,
    OBJECT,
    STRING,
    TEXT,
    VOID,
    Array,
    Named,
    Object,
    Operation,
    Type,
    Union,
)
from fastcoerce.pipelines._yaml import Node

LABELS = ("name", "description")

# The type of each name; None where an earlier problem hides it.
Scope = ChainMap[str, Type | None]


class Linker:
    def __init__(self, reader: Reader, registry: Registry) -> None:
        self._reader = reader
        self._registry = registry
        self.steps: list[Step] = []
        # What steps take by name, though no input or earlier step has that name. A run's inputs give it.
        self.free_names: dict[str, Declaration] = {}
        # The inputs that need not be given, and the outputs of steps that have a `when`.
        self.optional_names: set[str] = set()
        # An alias may repeat a long condition many times.
        self._compiled = functools.cache(Condition)
        # For each parallel group that is being linked, the outputs of its earlier members.
        self.siblings: list[dict[str, Type | None]] = []

    def link(self, node: Node, scope: Scope, stage: str | None) -> Action | None:
        reader = self._reader
        keys = ("op", "input", "output", "params", "when", "filter", *LABELS)
        entries = reader.mapping(node, "a step", keys, ["op"])
        operation = self._operation(entries.get("op"))
        params = dict(reader.mapping(entries.get("params"), "params"))
        when = self._when(entries.get("when"), scope)
        action = result = None
        if operation is None:
            self._reference(entries.get("input"), scope)
        else:
            values = {
                name: _given_value(node, self._is_declaration(operation, name, node))
                for name, node in params.items()
            }
            written = {name: given[0] for name, given in values.items() if given}
            step = Step(operation.name, node.line, stage, written, when=when.expression if when else None)
            action = Action(step, operation, when=when)
            result = self._input(action, entries, params, scope)
            self._parameters(action, params, scope)
        output, declared = self._endpoint(entries.get("output"), "output", "name")
        if operation and result and declared:
            self._connect(operation, "output", "its result", result, declared, entries["output"].line)
        result = declared or result
        if output is not None:
            # If the step is skipped, the name keeps what it had.
            if not when:
                self.optional_names.discard(output)
            elif output not in scope:
                self.optional_names.add(output)
            scope[output] = _either(scope[output], result) if when and output in scope else result
        if action:
            action.step = replace(action.step, output=output, output_type=_written(result))
            action.declared_output = declared
            self.steps.append(action.step)
        return action

    def _operation(self, node: Node | None) -> Operation | None:
        name = self._reader.text(node, "op")
        try:
            return None if name is None else self._registry._operation(name)
        except ValueError as error:
            self._reader.report(node.line if node else 1, str(error), operation=name)
            return None

    def _endpoint(self, node: Node | None, what: str, key: str) -> tuple[str | None, Type | None]:
        """The name and declared type in `input:` or `output:`."""
        declared = None
        if node and isinstance(node.value, dict):
            entries = self._reader.mapping(node, what, (key, "type"), [key])
            node, declared = entries.get(key), self._reader.type(entries.get("type"))
        return self._reader.text(node, what), declared

    def _reference(self, node: Node | None, scope: Scope) -> tuple[str | None, Type | None, Type | None]:
        """What `input:` names, the type of that, and the type that it declares."""
        name, declared = self._endpoint(node, "input", "from")
        if node is None or name is None:
            return None, None, declared
        line = node.value["from"].line if isinstance(node.value, dict) else node.line
        return name, self._type_of(parse_path(name, scope), scope, line), declared

    def _type_of(self, path: Path, scope: Scope, line: int) -> Type | None:
        self._check_known(str(path[0]), scope, line)
        return self._type_inside(scope.get(str(path[0])), path[1:], repr(path[0]), line)

    def _type_inside(self, type: Type | None, steps: Path, subject: str, line: int) -> Type | None:
        try:
            return type_at(self._reader.catalogue, type, steps)
        except ValueError as error:
            self._reader.report(line, f"{subject}: {error}")
            return None

    def _condition(self, node: Node | None, what: str) -> Condition | None:
        expression = self._reader.text(node, what)
        try:
            return None if expression is None else self._compiled(expression)
        except ValueError as error:
            self._reader.report(node.line if node else 1, f"{what}: {error}")
            return None

    def _when(self, node: Node | None, scope: Scope) -> Condition | None:
        if node and (condition := self._condition(node, "when")):
            for path in _paths_of(condition):
                if own := under(path, scope):
                    self._check_use(condition, path, self._type_of(own, scope, node.line), node.line)
            return condition
        return None

    def _filter(self, action: Action, node: Node | None, source: Type | None) -> None:
        if not (node and (condition := self._condition(node, "filter"))):
            return
        action.filter, action.step = condition, replace(action.step, filter=condition.expression)
        catalogue, element = (
            self._reader.catalogue,
            source and self._registry._conversions.element_type(source),
        )
        if source and element is None and not isinstance(catalogue.underlying(source), Union):
            self._reader.report(node.line, f"filter needs a list, but the input has type {source}")
        shape = element and catalogue.underlying(element)
        fields = shape.by_name() if isinstance(shape, Object) else ()
        for path in _paths_of(condition):
            own = () if path in (("text",), ("url",)) and not fields else under(path, fields)
            if shape in (STRING, TEXT) and own == path:
                self._reader.report(node.line, f"filter: a value of type {element} has no field {path[0]!r}")
            self._check_use(condition, path, self._type_inside(element, own, "filter", node.line), node.line)

    def _check_use(self, condition: Condition, path: Path, type: Type | None, line: int) -> None:
        if (
            type
            and self._reader.catalogue.underlying(type) == JSON
            and path in (it.path for it in condition._texts())
        ):
            message = (
                f"{path[0]!r} is Json, so a condition sees its value and not its text: "
                "test a field or len() of it, or declare it as a string"
            )
            self._reader.report(line, message, severity="warning")

    def _check_known(self, name: str, scope: Scope, line: int) -> None:
        if name in scope:
            return
        if any(name in outputs for outputs in self.siblings):
            self._reader.report(line, f"{name!r} is written by a parallel step, so it is not there yet")
        else:
            self._reader.report(line, f"{unknown('name', name, scope)}: no input or earlier step gives it")

    def _input(
        self, action: Action, entries: dict[str, Node], params: dict[str, Node], scope: Scope
    ) -> Type | None:
        """Fills in the step's input, and gives the type of its result."""
        operation, node, own_name = action.operation, entries.get("input"), action.operation.input_name
        name, source, declared = self._reference(node, scope)
        line = node.line if node else action.step.line
        if name is not None:
            action.input = parse_path(name, scope)
        elif node is None and own_name in params:
            given = params.pop(own_name)
            many = (
                operation.batch and isinstance(given.value, list) and not isinstance(operation.input, Array)
            )
            expected = Array(operation.input) if many else operation.input
            (action.input, source), line = (
                self._source(operation, own_name, given, expected, scope),
                given.line,
            )
        elif node is None and operation.input != VOID:
            action.input = (own_name,)
            if own_name in scope:
                name, source = own_name, scope[own_name]
            else:
                self.free_names[own_name] = Declaration(line, operation.input, required=True)
                message = f"{operation.name!r} has neither 'input' nor the parameter {own_name!r}"
                self._reader.report(
                    line, message, severity="warning", operation=operation.name, field="input"
                )
        action.step, action.declared_input = (
            replace(action.step, input=name, input_type=_written(source)),
            declared,
        )
        self._filter(action, entries.get("filter"), declared or source or (None if action.input else VOID))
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
            return None if operation.batch and not operation.joins and (node or source) else operation.result
        if before and before.lost and fed.conversion.lost:
            message = (
                f"{operation.name!r}: two lossy conversions do not chain; convert {subject} with an operation"
            )
            self._reader.report(line, message, operation=operation.name, field="input")
        lost = fed.conversion.lost or (before.lost if before else None)
        action.step = replace(action.step, takes=str(fed.takes), batched=fed.batched, lost=lost)
        return fed.result

    def _parameters(self, action: Action, params: dict[str, Node], scope: Scope) -> None:
        operation, lines = action.operation, {name: node.line for name, node in params.items()}
        self._reader.diagnostics += name_problems(operation, lines, action.step.line)
        for field in operation.parameters.fields:
            if node := params.get(field.name):
                action.params[field.name], source = self._source(
                    operation, field.name, node, field.type, scope
                )
                if source:
                    self._connect(operation, field.name, "its value", source, field.type, node.line)
                if not field.required:
                    self._check_given(action, field.name, node.line)

    def _check_given(self, action: Action, name: str, line: int) -> None:
        """Warns of a value that may be absent inside an optional parameter, which is then not left out."""
        source, guarded = (
            action.params[name],
            {path[0] for path in _paths_of(action.when)} if action.when else set(),
        )
        if not isinstance(source, Written) or source.is_whole or "??" in str(source.value):
            return
        for absent in sorted(source.needs & self.optional_names - guarded):
            message = (
                f"parameter {name!r} reads {absent!r}, and the step fails if that has no value: "
                f'write ${{{absent} ?? "..."}}, or give {absent!r} a default'
            )
            self._reader.report(
                line, message, severity="warning", operation=action.operation.name, field=name
            )

    def _is_declaration(self, operation: Operation, name: str, node: Node) -> bool:
        field = operation.parameters.by_name().get(name)
        type = self._reader.catalogue.underlying(field.type if field else operation.input)
        return (
            isinstance(node.value, dict)
            and "type" in node.value
            and not (type == OBJECT or isinstance(type, Object))
        )

    def _source(
        self, operation: Operation, name: str, node: Node, expected: Type, scope: Scope
    ) -> tuple[Source, Type | None]:
        """Where a parameter's value comes from, and its type."""
        if not self._is_declaration(operation, name, node):
            written = self._written(operation, name, node, expected, scope)
            return written, written.type
        if (declaration := read_declaration(self._reader, name, node)) is None:
            return Written(name, None, None), None
        if name not in scope:
            field = operation.parameters.by_name().get(name)
            is_needed = (declaration.required or field is None or field.required) and not declaration.defaults
            if is_needed or name not in self.free_names:
                self.free_names[name] = replace(declaration, required=is_needed, defaults=())
        return Declared(name, declaration), declaration.type

    def _written(self, operation: Operation, name: str, node: Node, expected: Type, scope: Scope) -> Written:
        """A parameter that is written out, and may hold templates."""
        value = node.plain_that(lambda value: not self._reader.catalogue.mismatch(value, expected))
        try:
            is_text = isinstance(
                shape := self._reader.catalogue.underlying(expected), Named
            ) and shape not in (JSON, OBJECT)
            params = (Params if is_text else Params._converted_later)({name: value})
        except TemplateError as error:
            self._reader.report(node.line, error.message, operation=operation.name, field=name)
            return Written(name, value, None)
        if not has_templates(value, extended=True):
            return Written(name, value, self._literal_type(operation, name, Node(value, node.line), expected))
        needs = frozenset(path[0] for path in _paths_of(params))
        for used in sorted(needs):
            self._check_known(used, scope, node.line)
        is_whole = isinstance(value, str) and is_simple_template(value, extended=True)
        type: Type | None = None
        if path := lone_path(value):
            try:
                type = type_at(self._reader.catalogue, scope.get(path[0]), path[1:])
            except ValueError as error:
                # A record may have more fields than its type lists, and any text may hold JSON.
                self._reader.report(node.line, f"{path[0]!r}: {error}", severity="warning")
        elif isinstance(value, str) and not is_whole and expected not in self._reader.catalogue.custom:
            type = STRING
        return Written(name, value, type, params, needs, is_whole)

    def _literal_type(self, operation: Operation, name: str, node: Node, expected: Type) -> Type:
        value, catalogue = node.value, self._reader.catalogue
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
            outcome = f"converting it loses {conversion.lost}"
            if conversion.drops_elements:
                outcome += f", so a longer list is refused: {_how_to_take_one(subject)}"
            self._reader.report(line, f"{mismatch}: {outcome}", severity="warning", **details)


def _how_to_take_one(subject: str) -> str:
    name = subject.strip("'") if subject.startswith("'") else "name"
    return f"write {name}[0] for the first"


def _either(first: Type | None, second: Type | None) -> Type | None:
    if first is None or second is None:
        return None
    members = dict.fromkeys(
        member for type in (first, second) for member in (type.members if isinstance(type, Union) else [type])
    )
    return Union(tuple(members)) if len(members) > 1 else first


def _written(type: Type | None) -> str | None:
    return None if type is None else str(type)


def _given_value(node: Node, is_declaration: bool) -> tuple[Any, ...]:
    if not is_declaration:
        return (node.plain(),)
    return (node.value["default"].plain(),) if "default" in node.value else ()


def _paths_of(reader: Condition | Params) -> list[Path]:
    return list(dict.fromkeys(reference.path for reference in reader.references))
