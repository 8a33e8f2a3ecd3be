"""Reads the parts of a pipeline's YAML, noting each problem and going on."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from fastcoerce._wording import excerpt, unknown
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._diagnostics import Diagnostic
from fastcoerce.pipelines._type_syntax import Named, Type, parse_type
from fastcoerce.pipelines._yaml import Node


class Reader:
    """Each method takes a node that may be absent, and gives nothing for one of the wrong shape."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.diagnostics: list[Diagnostic] = []
        # Custom types whose definition failed, in lower case. Using one is no further problem.
        self.undefined: set[str] = set()

    def report(self, line: int, message: str, **details: Any) -> None:
        self.diagnostics.append(Diagnostic(message, line, **details))

    def mapping(
        self,
        node: Node | None,
        what: str,
        keys: Collection[str] | None = None,
        required: Collection[str] = (),
    ) -> dict[str, Node]:
        if (
            node is None
            or (node.value is None and not required)
            or not self._is(node, dict, what, "a mapping")
        ):
            return {}
        entries: dict[str, Node] = node.value
        for key in entries:
            if keys is not None and key not in keys:
                self.report(entries[key].line, f"{what}: {unknown('key', key, keys)}")
        for key in required:
            if key not in entries:
                self.report(node.line, f"{what} needs the key {key!r}")
        return entries

    def items(self, node: Node | None, what: str) -> list[Node]:
        return node.value if node and node.value is not None and self._is(node, list, what, "a list") else []

    def text(self, node: Node | None, what: str) -> str | None:
        if node and node.text is not None:
            return node.text
        return node.value if node and self._is(node, str, what, "text") else None

    def flag(self, node: Node | None, what: str) -> bool:
        return bool(node and self._is(node, bool, what, "true or false") and node.value)

    def type(self, node: Node | None) -> Type | None:
        source = self.text(node, "a type (quote one that starts with a brace)")
        if node is None or source is None:
            return None
        used = set()

        def resolve(name: str) -> Named:
            used.add(name.lower())
            return Named(name) if name.lower() in self.undefined else self.catalogue.resolve(name)

        try:
            type = parse_type(source, resolve)
        except ValueError as error:
            self.report(node.line, str(error))
            return None
        return type if used.isdisjoint(self.undefined) else None

    def _is(self, node: Node, kind: Any, what: str, expected: str) -> bool:
        if not isinstance(node.value, kind):
            self.report(node.line, f"{what} must be {expected}, not {excerpt(node.plain())}")
        return isinstance(node.value, kind)
