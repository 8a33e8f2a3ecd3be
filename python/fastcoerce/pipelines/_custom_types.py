"""The `types:` section, whose entries may refer to each other in any order."""

from __future__ import annotations

import contextlib
import graphlib

from fastcoerce._core import Condition
from fastcoerce._wording import clip
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._registry import Registry
from fastcoerce.pipelines._type_syntax import Named, parse_type
from fastcoerce.pipelines._yaml import Node


def define_types(reader: Reader, registry: Registry, section: Node | None) -> None:
    nodes = reader.mapping(section, "types")
    keys = ("base", "constraints", "coerce_from", "description")
    entries = {
        name: {"base": node}
        if isinstance(node.value, str)
        else reader.mapping(node, f"type {name!r}", keys, ["base"])
        for name, node in nodes.items()
    }
    spellings = {name.lower(): name for name in entries}
    needs = {
        name: {
            spellings[used] for used in _names_in(entry) if used in spellings and used not in reader.catalogue
        }
        for name, entry in entries.items()
    }
    order = graphlib.TopologicalSorter(needs)
    try:
        order.prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        reader.report(nodes[cycle[0]].line, f"the types are cyclic: {clip(' -> '.join(cycle))}")
    # Whatever does not depend on a cycle still comes out.
    while ready := order.get_ready():
        for name in ready:
            _define(reader, registry, name, entries[name], nodes[name].line)
        order.done(*ready)
    for name, needed in needs.items():
        if any(other not in reader.catalogue for other in needed):
            reader.undefined.add(name.lower())


def _one_or_more(node: Node | None) -> list[Node]:
    if node is None or node.value is None:
        return []
    return node.value if isinstance(node.value, list) else [node]


def _names_in(entry: dict[str, Node]) -> set[str]:
    names = set()

    def note(name: str) -> Named:
        names.add(name.lower())
        return Named(name)

    for node in _one_or_more(entry.get("base")) + _one_or_more(entry.get("coerce_from")):
        # A bad expression is reported when the type is defined.
        with contextlib.suppress(ValueError, TypeError):
            parse_type(node.value, note)
    return names


def _define(reader: Reader, registry: Registry, name: str, entry: dict[str, Node], line: int) -> None:
    base = reader.type(entry.get("base"))
    origins = [str(type) for type in map(reader.type, _one_or_more(entry.get("coerce_from"))) if type]
    constraints = []
    for node in _one_or_more(entry.get("constraints")):
        try:
            constraints.append(Condition(node.value).expression)
        except (ValueError, TypeError) as error:
            reader.report(node.line, f"type {name!r}: {error}")
    try:
        if base is not None:
            registry.define(name, base=str(base), constraints=constraints, coerce_from=origins)
            return
    except ValueError as error:
        reader.report(line, str(error))
    if name not in reader.catalogue:
        reader.undefined.add(name.lower())
