"""Walks a pipeline's stages, giving each step the names that it can see."""

from __future__ import annotations

from fastcoerce.pipelines._linking import LABELS, Linker, Scope
from fastcoerce.pipelines._plan import Group
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._type_syntax import Type
from fastcoerce.pipelines._yaml import Node

_GROUPS = ("sequential", "parallel")


class Stages:
    def __init__(self, reader: Reader, linker: Linker) -> None:
        self._reader = reader
        self._linker = linker

    def sequence(self, nodes: list[Node], scope: Scope, stage: str | None = None) -> Group:
        members = (
            self.group(node, scope, stage) if _is_group(node) else self._linker.link(node, scope, stage)
            for node in nodes
        )
        return Group(tuple(filter(None, members)))

    def group(self, node: Node, scope: Scope, stage: str | None = None) -> Group:
        entries = self._reader.mapping(node, "a stage", LABELS + _GROUPS)
        stage = str(entries["name"].plain()) if "name" in entries else stage
        if sum(kind in entries for kind in _GROUPS) != 1:
            self._reader.report(node.line, "a stage needs either 'sequential' or 'parallel'")
        in_turn, at_once = (
            self.sequence(self._reader.items(entries.get("sequential"), "sequential"), scope, stage),
            [],
        )
        outputs: dict[str, Type | None] = {}
        self._linker.siblings.append(outputs)
        for member in self._reader.items(entries.get("parallel"), "parallel"):
            own = scope.new_child()
            at_once.append(self.sequence([member], own, stage))
            for name in own.maps[0].keys() & outputs.keys():
                self._reader.report(member.line, f"two parallel steps both write {name!r}")
            outputs |= own.maps[0]
        self._linker.siblings.pop()
        scope.update(outputs)
        return Group(tuple(at_once), is_parallel=True) if at_once else in_turn


def _is_group(node: Node) -> bool:
    return (
        isinstance(node.value, dict) and "op" not in node.value and not node.value.keys().isdisjoint(_GROUPS)
    )
