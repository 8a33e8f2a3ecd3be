"""Declared values, such as a pipeline's inputs: reading a declaration, and holding a value to it."""

from __future__ import annotations

import copy
import datetime
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from fastcoerce._core import Coercer, diagnose_json
from fastcoerce._wording import excerpt, unknown
from fastcoerce.pipelines._catalogue import Catalogue
from fastcoerce.pipelines._diagnostics import Diagnostic
from fastcoerce.pipelines._reader import Reader
from fastcoerce.pipelines._type_syntax import OBJECT, Array, Field, Named, Object, Type, Union
from fastcoerce.pipelines._values import MISSING, field_of, is_number
from fastcoerce.pipelines._yaml import Node

KEYS = ("type", "required", "default", "range", "schema", "description")

_JSON_TYPES = {
    "void": "null",
    "bool": "boolean",
    "int": "integer",
    "float": "number",
    "Vector": "array",
    **dict.fromkeys(["object", "Entity", "Chunk"], "object"),
    "GeoPoint": ["object", "array"],
}


@dataclass(frozen=True)
class Declaration:
    line: int
    type: Type
    required: bool = False
    # The default, if there is one.
    defaults: tuple[Any, ...] = ()
    bounds: tuple[float, float] | None = None
    fields: Mapping[str, Declaration] | None = None


def read_declaration(
    reader: Reader, name: str, node: Node, extra_keys: tuple[str, ...] = ()
) -> Declaration | None:
    """Reads `{type: int, default: 10, range: [1, 100]}`, or just `int`."""
    entries = (
        {"type": node}
        if isinstance(node.value, str)
        else reader.mapping(node, repr(name), KEYS + extra_keys, ["type"])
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
    default = entries["default"].plain()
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


def conform_all(
    catalogue: Catalogue,
    values: Mapping[str, Any],
    declarations: Mapping[str, Declaration],
    prefix: str = "",
    role: str = "input",
) -> tuple[dict[str, Any], list[Diagnostic]]:
    """`values` as they are declared, with defaults filled in, and every problem."""
    result = {}
    problems = [
        Diagnostic(
            unknown("input", f"{prefix}{name}", [prefix + known for known in declarations]),
            field=f"{prefix}{name}",
        )
        for name in values
        if name not in declarations
    ]
    for name, declared in declarations.items():
        value = field_of(values, name)
        if declared.defaults and (value is MISSING or value is declared.defaults[0] is None):
            result[name] = copy.deepcopy(declared.defaults[0])
        elif value is not MISSING:
            result[name], own = conform(catalogue, prefix + name, value, declared, role)
            problems += own
        elif declared.required:
            message = f"{role} {prefix + name!r} ({declared.type}) is required"
            problems.append(
                Diagnostic(message, declared.line, field=prefix + name, expected=str(declared.type))
            )
        elif declared.fields:
            filled, missing = conform_all(catalogue, {}, declared.fields)
            if filled and not missing:
                result[name] = filled
    return result, problems


def conform(
    catalogue: Catalogue, name: str, value: Any, declared: Declaration, role: str
) -> tuple[Any, list[Diagnostic]]:
    """One value as it is declared, and every problem."""
    subject = f"{role} {name!r}"
    type = declared.type if declared.fields is None else OBJECT
    value = _from_text(catalogue, value, type)
    if problems := catalogue.problems(value, type, subject, field=name, line=declared.line):
        if _opens_container(value) and (why := diagnose_json(value)):
            problems = [replace(problems[0], message=f"{problems[0].message}; as JSON: {why}")]
        return value, problems
    if declared.fields is not None:
        value, problems = conform_all(catalogue, value, declared.fields, f"{name}.", role)
        return value, [replace(problem, line=problem.line or declared.line) for problem in problems]
    if declared.bounds and not _is_within(value, *declared.bounds):
        expected = f"{declared.type} in the range {list(declared.bounds)}"
        message = f"{subject}: expected {expected}, got {excerpt(value)}"
        return value, [
            Diagnostic(message, declared.line, field=name, expected=expected, actual=excerpt(value))
        ]
    return value, []


def _is_within(value: Any, lowest: float, highest: float) -> bool:
    if isinstance(value, list | tuple):
        return all(_is_within(item, lowest, highest) for item in value)
    return not is_number(value) or lowest <= value <= highest


def _opens_container(value: object) -> bool:
    return isinstance(value, str) and value.lstrip("\ufeff").lstrip().startswith(("[", "{"))


def _from_text(catalogue: Catalogue, value: Any, type: Type) -> Any:
    """`value`, with text converted wherever it does not fit. It may still be invalid."""
    if catalogue.mismatch(value, type) is None:
        return value
    match catalogue.underlying(type):
        case Union(members):
            readings = (_from_text(catalogue, value, member) for member in members)
            return next((it for it in readings if catalogue.mismatch(it, type) is None), value)
        case Array(item):
            items = _as_json(value, "array")
            if isinstance(items, list | tuple):
                return [_from_text(catalogue, it, item) for it in items]
            single = _from_text(catalogue, value, item)
            # A list that failed to parse is not one item.
            return value if _opens_container(single) or catalogue.mismatch(single, item) else [single]
        case Object() as shape:
            members, fields = _as_json(value, "object"), shape.by_name()
            if not isinstance(members, Mapping):
                return value
            return {
                key: _from_text(catalogue, it, fields[key].type) if key in fields else it
                for key, it in members.items()
            }
        case Named("datetime"):
            return _as_datetime(value)
        case Named(name) if name in _JSON_TYPES:
            return _as_json(value, _JSON_TYPES[name])
    return value


def _as_json(value: object, json_type: object) -> Any:
    if not isinstance(value, str | float):
        return value
    # As an item, since the blank text of a whole argument list would be an empty object.
    return Coercer({"items": {"type": json_type}}).explain([value]).value[0]


def _as_datetime(value: object) -> object:
    # YAML reads a bare date as one.
    text = value.isoformat() if isinstance(value, datetime.date) else value
    try:
        return (
            datetime.datetime.fromisoformat(text.strip().replace("Z", "+00:00"))
            if isinstance(text, str)
            else value
        )
    except ValueError:
        return value
