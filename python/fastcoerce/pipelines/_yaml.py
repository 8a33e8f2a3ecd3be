"""YAML as a tree whose every node knows its line."""

from __future__ import annotations

import collections
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode
from ruamel.yaml.reader import ReaderError

from fastcoerce._wording import clip, excerpt

MAX_CHARACTERS = 1024 * 1024
MAX_DEPTH = 64
# What aliases may expand to. Each node, character and template is checked wherever it stands.
MAX_ALIASED = {"nodes": 30_000, "characters": 16 * 1024 * 1024, "templates": 100_000}

MAX_INTEGER_BITS = 14_000

_NOT_IN_CORE_SCHEMA = re.compile(r"[0-9]{4}-[0-9]|[-+]?0b|[-+.0-9][^_]*_")
_STANDARD_TAG = "tag:yaml.org,2002:"


class YamlError(Exception):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Node:
    """A scalar, a list of nodes or a dict of nodes. A mapping's value has the line of its key."""

    value: Any
    line: int
    text: str | None = None
    """The text of a scalar that only YAML 1.1 reads as something else, such as a date or `1_000`."""

    def plain(self, *, as_text: bool = False) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain(as_text=as_text) for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.plain(as_text=as_text) for node in self.value]
        return self.text if as_text and self.text is not None else self.value

    def plain_that(self, fits: Callable[[Any], bool]) -> Any:
        """Its value, with such scalars as text if only then it `fits`."""
        value, as_text = self.plain(), self.plain(as_text=True)
        return as_text if as_text != value and not fits(value) and fits(as_text) else value


def load(text: str) -> Node:
    if len(text) > MAX_CHARACTERS:
        raise YamlError(f"the pipeline has {len(text)} characters; the limit is {MAX_CHARACTERS}", 1)
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH
    yaml.composer.warn_double_anchors = False
    try:
        root = yaml.compose(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        reason = "; ".join(filter(None, [error.context, error.problem]))
        if isinstance(error, MaxDepthExceededError):
            reason = f"nested deeper than {MAX_DEPTH} levels"
        raise YamlError(f"invalid YAML: {clip(reason)}", mark.line + 1 if mark else 1) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise YamlError(f"invalid YAML: the character U+{error.character:04X} is not allowed", line) from None
    except (YAMLError, ValueError, AssertionError, OverflowError) as error:
        raise YamlError(f"invalid YAML: {clip(str(error))}", 1) from None
    return Node(None, 1) if root is None else _Builder(yaml).build(root)


class _Builder:
    """Writes aliases out, within a budget."""

    def __init__(self, yaml: YAML) -> None:
        self._constructor = yaml.constructor
        self._open: list[int] = []
        self._seen: set[int] = set()
        self._aliased = collections.Counter[str]()

    def build(self, source: Any) -> Node:
        line = source.start_mark.line + 1
        if id(source) in self._open:
            raise YamlError("a YAML alias is cyclic: it refers to a node that contains it", line)
        if id(source) in self._seen:
            self._count_alias(source.value if isinstance(source, ScalarNode) else "", line)
        self._seen.add(id(source))
        if len(self._open) > MAX_DEPTH:
            raise YamlError(f"YAML aliases nest deeper than {MAX_DEPTH} levels", line)
        if isinstance(source, ScalarNode):
            is_text_too = source.style is None and _NOT_IN_CORE_SCHEMA.match(source.value)
            return Node(self._scalar(source, line), line, source.value if is_text_too else None)
        if source.tag not in (f"{_STANDARD_TAG}map", f"{_STANDARD_TAG}seq"):
            raise YamlError(f"the YAML tag {excerpt(source.tag)} is not supported", line)
        self._open.append(id(source))
        value = (
            self._mapping(source) if isinstance(source, MappingNode) else list(map(self.build, source.value))
        )
        self._open.pop()
        return Node(value, line)

    def _count_alias(self, text: str, line: int) -> None:
        self._aliased.update(nodes=1, characters=len(text), templates=text.count("${"))
        for what, limit in MAX_ALIASED.items():
            if self._aliased[what] > limit:
                raise YamlError(f"YAML aliases expand to more than {limit} {what}", line)

    def _scalar(self, source: ScalarNode, line: int) -> object:
        if source.tag == f"{_STANDARD_TAG}value":
            return source.value
        try:
            value = self._constructor.construct_object(source, deep=True)
        except (YAMLError, ValueError, LookupError, AttributeError, OverflowError):
            if source.style is None and _NOT_IN_CORE_SCHEMA.match(source.value):
                return source.value
            kind = str(source.tag).removeprefix(_STANDARD_TAG)
            raise YamlError(
                f"invalid YAML: cannot read {excerpt(source.value)} as {clip(kind)}", line
            ) from None
        if isinstance(value, int) and value.bit_length() > MAX_INTEGER_BITS:
            raise YamlError(
                f"the integer {excerpt(source.value)} has more than {MAX_INTEGER_BITS} bits", line
            )
        return _with_pairs_joined(value) if isinstance(value, str) else value

    def _mapping(self, source: MappingNode) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in source.value:
            line, built = key.start_mark.line + 1, self.build(value)
            if not isinstance(key, ScalarNode):
                raise YamlError("a key must be a name", line)
            if key.tag == f"{_STANDARD_TAG}merge":
                for mapping in built.value if isinstance(built.value, list) else [built]:
                    if not isinstance(mapping.value, dict):
                        raise YamlError("only mappings can be merged with <<", line)
                    merged.update({name: node for name, node in mapping.value.items() if name not in merged})
            elif (name := _with_pairs_joined(key.value)) in own:
                raise YamlError(f"the key {excerpt(name)} appears twice", line)
            else:
                own[name] = replace(built, line=line)
        return merged | own


def _with_pairs_joined(text: str) -> str:
    """JSON, which is YAML too, escapes an emoji as two surrogates."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    )
