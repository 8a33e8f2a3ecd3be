"""A pipeline's YAML, loaded and checked."""

from __future__ import annotations

import copy
import inspect
from collections import ChainMap
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from fastcoerce._wording import excerpt
from fastcoerce.pipelines import _yaml
from fastcoerce.pipelines._custom_types import define_types
from fastcoerce.pipelines._declaration_syntax import read_declaration
from fastcoerce.pipelines._declarations import Declaration, conform_all
from fastcoerce.pipelines._diagnostics import Diagnostic, raise_any
from fastcoerce.pipelines._linking import Linker, Scope
from fastcoerce.pipelines._plan import Group, Step
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._references import Typed
from fastcoerce.pipelines._registry import Registry
from fastcoerce.pipelines._results import Run
from fastcoerce.pipelines._running import MOST_THREADS, Functions, Runner
from fastcoerce.pipelines._stages import Stages

_SECTIONS = ("name", "description", "version", "types", "operations", "inputs", "stages")


@dataclass(frozen=True)
class Pipeline:
    """What `load_pipeline` found."""

    diagnostics: tuple[Diagnostic, ...]
    """Every error and warning, by line."""
    types: Mapping[str, str]
    """The type of each input and each output."""
    steps: tuple[Step, ...] = field(repr=False)
    """The steps, in an order in which they can run."""
    registry: Registry = field(repr=False, compare=False)
    """A copy of the registry that was given, with the pipeline's own types."""
    _inputs: Mapping[str, Declaration] = field(repr=False)
    _free_names: Mapping[str, Declaration] = field(default_factory=dict, repr=False, compare=False)
    _plan: Group = field(default=Group(), repr=False, compare=False)

    def raise_for_errors(self) -> None:
        """Raise one `TypeValidationError` for all the errors, if there are any. Warnings pass."""
        raise_any([problem for problem in self.diagnostics if problem.severity == "error"])

    def coerce_inputs(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return `values` as the inputs are declared: text converted, defaults filled in, all checked.

        Raises one `TypeValidationError` for all the problems.
        """
        if not isinstance(values, Mapping):
            raise TypeError(f"values must be a mapping, not {excerpt(values)}")
        result, problems = conform_all(self.registry._catalogue, values, self._inputs)
        raise_any(problems)
        return result

    def run(
        self, functions: Functions, inputs: Mapping[str, Any] | None = None, *, lossy: bool | None = None
    ) -> Run:
        """Run the steps, converting and checking each value on its way. Parallel ones run on threads.

        Before any step runs, raises `TypeValidationError` for the pipeline's errors, a missing function or
        a bad input. A step that fails raises `RunError`.

        `lossy=False` refuses every conversion that loses something. `lossy=True` also allows the one that is
        otherwise refused: taking the first element of a longer list.
        """
        runner = self._runner(functions, inputs, lossy, may_await=False)
        with runner.keeping_values():
            runner.run(self._plan, runner.values)
        return runner.result()

    async def arun(
        self, functions: Functions, inputs: Mapping[str, Any] | None = None, *, lossy: bool | None = None
    ) -> Run:
        """The same, for functions that may be `async`. Plain ones run on threads."""
        runner, threads = (
            self._runner(functions, inputs, lossy, may_await=True),
            ThreadPoolExecutor(MOST_THREADS),
        )
        try:
            with runner.keeping_values():
                await runner.arun(self._plan, runner.values, threads)
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        return runner.result()

    def _runner(
        self, functions: Functions, inputs: Mapping[str, Any] | None, lossy: bool | None, *, may_await: bool
    ) -> Runner:
        self.raise_for_errors()
        inputs, declarations = {} if inputs is None else inputs, {**self._free_names, **self._inputs}
        if not isinstance(functions, Mapping) or not isinstance(inputs, Mapping):
            raise TypeError("functions and inputs must be mappings")
        values, problems = conform_all(self.registry._catalogue, inputs, declarations)
        for name, line in {step.operation: step.line for step in reversed(self.steps)}.items():
            if not callable(functions.get(name)):
                problems.append(Diagnostic(f"there is no function for {name!r}", line, operation=name))
            elif inspect.iscoroutinefunction(functions[name]) and not may_await:
                problems.append(
                    Diagnostic(f"the function for {name!r} is async, so use arun", line, operation=name)
                )
        raise_any(sorted(problems, key=lambda problem: problem.line or 0))
        typed = {name: Typed(value, declarations[name].type) for name, value in values.items()}
        return Runner(self.registry, functions, typed, lossy)


def load_pipeline(yaml_text: str, registry: Registry | None = None) -> Pipeline:
    """Parse and link a pipeline. Its problems, bad YAML included, are in `diagnostics`.

    `registry` defaults to the standard one, and is not changed.
    """
    if not isinstance(yaml_text, str):
        raise TypeError(f"yaml_text must be the YAML as a str, not {excerpt(yaml_text)}")
    registry = Registry.standard() if registry is None else copy.copy(registry)
    try:
        root = _yaml.load(yaml_text)
    except _yaml.YamlError as error:
        return Pipeline((Diagnostic(str(error), error.line),), {}, (), registry, {})

    reader = Reader(registry._catalogue)
    linker = Linker(reader, registry)
    stages = Stages(reader, linker)
    scope: Scope = ChainMap()
    inputs, plan = {}, Group()
    if isinstance(root.value, list):
        plan = stages.sequence(root.value, scope)
    elif root.value is None:
        reader.report(1, "the pipeline is empty")
    else:
        sections = reader.mapping(root, "the pipeline", _SECTIONS)
        define_types(reader, registry, sections.get("types"))
        _add_operations(reader, registry, sections.get("operations"))
        inputs = _read_inputs(reader, sections.get("inputs"), scope)
        linker.optional_names |= {
            name
            for name, declared in inputs.items()
            if not declared.required and declared.defaults in ((), (None,))
        }
        plan = Group(
            tuple(stages.group(stage, scope) for stage in reader.items(sections.get("stages"), "stages"))
        )
    diagnostics = sorted(dict.fromkeys(reader.diagnostics), key=lambda problem: problem.line or 0)
    types = {name: str(type) for name, type in scope.items() if type is not None}
    return Pipeline(tuple(diagnostics), types, tuple(linker.steps), registry, inputs, linker.free_names, plan)


def _add_operations(reader: Reader, registry: Registry, section: _yaml.Node | None) -> None:
    for node in reader.items(section, "operations"):
        batch = False
        if isinstance(node.value, dict) and len(node.value) == 1 and "signature" not in node.value:
            # Without quotes, YAML reads `name: (Input) -> Result` as a mapping.
            [(name, rest)] = node.value.items()
            signature = (text := reader.text(rest, "a signature")) and f"{name}: {text}"
        elif isinstance(node.value, dict):
            entries = reader.mapping(
                node, "an operation", ("signature", "batch", "description"), ["signature"]
            )
            signature, batch = (
                reader.text(entries.get("signature"), "a signature"),
                reader.flag(entries.get("batch"), "batch"),
            )
        else:
            signature = reader.text(node, "a signature")
        try:
            if signature is not None:
                registry.add_operation(signature, batch=batch)
        except ValueError as error:
            reader.report(node.line, str(error))


def _read_inputs(reader: Reader, section: _yaml.Node | None, scope: Scope) -> dict[str, Declaration]:
    inputs = {}
    for node in reader.items(section, "inputs"):
        name = reader.text(reader.mapping(node, "an input", required=["name"]).get("name"), "an input's name")
        if name is None:
            continue
        if name in scope:
            reader.report(node.line, f"the input {name!r} is declared twice")
        declaration = read_declaration(reader, name, node, ("name",))
        scope[name] = declaration.type if declaration else None
        if declaration:
            inputs[name] = declaration
    return inputs
