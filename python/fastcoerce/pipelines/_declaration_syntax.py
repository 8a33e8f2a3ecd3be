"""How a declaration is written in YAML."""

from __future__ import annotations

from dataclasses import replace

from fastcoerce._wording import excerpt
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._declarations import Declaration, conform
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._type_syntax import OBJECT, Array, Field, Named, Object, Type, Union
from fastcoerce.pipelines._values import is_number
from fastcoerce.pipelines._yaml import Node

_KEYS = ("type", "required", "default", "range", "schema", "description")


def read_declaration(
    reader: Reader, name: str, node: Node, extra_keys: tuple[str, ...] = ()
) -> Declaration | None:
    """Reads `{type: int, default: 10, range: [1, 100]}`, or just `int`."""
    entries = (
        {"type": node}
        if isinstance(node.value, str)
        else reader.mapping(node, repr(name), _KEYS + extra_keys, ["type"])
    )
    type, required = reader.type(entries.get("type")), reader.flag(entries.get("required"), "required")
    fields = None
    if "schema" in entries:
        members = reader.mapping(entries["schema"], "schema").items()
        fields = {
            key: it for key, member in members if (it := read_declaration(reader, f"{name}.{key}", member))
        }
    if type is None:
        return None
    if fields is not None and type != OBJECT:
        reader.report(
            entries["schema"].line, f"{name!r} has a schema, so its type must be object, not {type}"
        )
        fields = None
    if fields is not None:
        type = Object(
            tuple(Field(key, it.type, it.required or bool(it.defaults)) for key, it in fields.items())
        )
    declaration = Declaration(
        node.line, type, required, (), _read_bounds(reader, entries.get("range"), type), fields
    )
    if "default" not in entries:
        return declaration
    default = entries["default"].plain_that(
        lambda value: not conform(reader.catalogue, name, value, declaration, "")[1]
    )
    # `default: null` is the usual way to say that an input may be absent.
    if default is not None:
        default, problems = conform(reader.catalogue, name, default, declaration, "the default of")
        reader.diagnostics += [replace(problem, line=entries["default"].line) for problem in problems]
    return replace(declaration, defaults=(default,))


def _read_bounds(reader: Reader, node: Node | None, type: Type) -> tuple[float, float] | None:
    if node is None:
        return None
    bounds = node.plain()
    if not (
        isinstance(bounds, list)
        and len(bounds) == 2
        and all(map(is_number, bounds))
        and bounds[0] <= bounds[1]
    ):
        reader.report(node.line, f"range must be [lowest, highest], not {excerpt(bounds)}")
    elif not _holds_numbers(reader.catalogue, type):
        reader.report(node.line, f"range applies to numbers, not to {type}")
    else:
        return bounds[0], bounds[1]
    return None


def _holds_numbers(catalogue: Catalogue, type: Type) -> bool:
    match catalogue.underlying(type):
        case Array(item):
            return _holds_numbers(catalogue, item)
        case Union(members):
            return any(_holds_numbers(catalogue, member) for member in members)
        case other:
            return other in (Named("int"), Named("float"), Named("Vector"))
