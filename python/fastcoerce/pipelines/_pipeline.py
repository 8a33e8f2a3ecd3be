"""A pipeline's YAML, loaded and checked."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fastcoerce._wording import excerpt
from fastcoerce.pipelines import _yaml
from fastcoerce.pipelines._custom_types import define_types
from fastcoerce.pipelines._declaration_syntax import read_declaration
from fastcoerce.pipelines._declarations import Declaration, conform_all
from fastcoerce.pipelines._diagnostics import Diagnostic, raise_any
from fastcoerce.pipelines._linking import Linker, Scope, Step
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._registry import Registry
from fastcoerce.pipelines._stages import Stages

_SECTIONS = ("name", "description", "version", "types", "inputs", "stages")


@dataclass(frozen=True)
class Pipeline:
    """What `load_pipeline` found. The host runs it."""

    diagnostics: tuple[Diagnostic, ...]
    """Every error and warning, by line."""
    types: Mapping[str, str]
    """The type of each input and each output."""
    steps: tuple[Step, ...] = field(repr=False)
    """The steps, in an order in which they can run."""
    registry: Registry = field(repr=False, compare=False)
    """A copy of the registry that was given, with the pipeline's own types."""
    _inputs: Mapping[str, Declaration] = field(repr=False)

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
    inputs = {}
    if isinstance(root.value, list):
        stages.sequence(root.value, scope)
    elif root.value is None:
        reader.report(1, "the pipeline is empty")
    else:
        sections = reader.mapping(root, "the pipeline", _SECTIONS)
        define_types(reader, registry, sections.get("types"))
        inputs = _read_inputs(reader, sections.get("inputs"), scope)
        for stage in reader.items(sections.get("stages"), "stages"):
            stages.group(stage, scope)
    diagnostics = sorted(dict.fromkeys(reader.diagnostics), key=lambda problem: problem.line or 0)
    types = {name: str(type) for name, type in scope.items() if type is not None}
    return Pipeline(tuple(diagnostics), types, tuple(linker.steps), registry, inputs)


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
