"""A guide to the keys and types that a class reads, as a JSON Schema without constraints.

It is made from pydantic's core schema, which is what validates. A class's JSON Schema can be made to say
anything. `core/src/schema/class` relies on a reference or a union having no keywords beside it.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

_Schema = dict[str, Any]
_Core = Mapping[str, Any]

_TEXT = {"type": "string"}
_TEMPORAL = _TEXT | {"x-temporal": True}
_SCALARS: dict[str, _Schema] = {
    "any": {},
    "none": {"type": "null"},
    "bool": {"type": "boolean"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "decimal": {"type": ["number", "string"], "format": "decimal"},
    **{kind: {"type": ["number", "string"]} for kind in ("complex", "fraction")},
    **dict.fromkeys(["date", "datetime", "time", "timedelta"], _TEMPORAL),
    **dict.fromkeys(["str", "bytes", "uuid", "url", "multi-host-url", "json"], _TEXT),
    "missing-sentinel": {"enum": []},
}
_READ_FIRST = {"x-read-first": True}


def is_users(function: Any) -> bool:
    """Pydantic has functions of its own, for URLs and the like."""
    function = getattr(function, "func", function)
    return not str(getattr(function, "__module__", "")).startswith("pydantic.")


class Guide:
    def __init__(self, core_schema: _Core, config: _Core | None = None) -> None:
        self.fields: dict[type, dict[str, str | None]] = {}
        """For each model and dataclass, the attribute that each key fills. `None` if a path goes on."""
        self.synonyms: dict[str, set[str]] = defaultdict(set)
        """The other keys and names that some field with this key or name has."""
        self._references: dict[str, str] = {}
        self._definitions: _Schema = {}
        self._owner: _Core = {"config": config or {}}
        self.schema = self._write(core_schema) | {"$defs": self._definitions}

    def _write(self, core: _Core) -> _Schema:
        written = self._write_own(core)
        if "ref" not in core:
            return written
        reference = self._reference(core["ref"])
        self._definitions[self._references[core["ref"]]] = written
        return reference

    def _reference(self, name: str) -> _Schema:
        return {"$ref": "#/$defs/" + self._references.setdefault(name, f"definition{len(self._references)}")}

    def _write_own(self, core: _Core) -> _Schema:
        def part(key: str) -> _Schema:
            return self._write(core[key]) if core.get(key) else {}

        match kind := core["type"]:
            case _ if kind in _SCALARS:
                return _SCALARS[kind]
            case "definition-ref":
                return self._reference(core["schema_ref"])
            case "definitions":
                for definition in core["definitions"]:
                    self._write(definition)
                return part("schema")
            case "default" | "custom-error" | "function-after":
                return part("schema")
            case "function-before" | "function-wrap":
                return part("schema") | (_READ_FIRST if is_users(core["function"]["function"]) else {})
            case "function-plain":
                # Only its serializer still knows the field's type.
                is_decimal = core.get("serialization", {}).get("schema", {}).get("type") == "decimal"
                return (_SCALARS["decimal"] if is_decimal else {}) | _READ_FIRST
            case "json-or-python":
                return part("json_schema")
            case "lax-or-strict":
                is_opaque = core["lax_schema"]["type"] == "function-plain"
                return part("strict_schema" if is_opaque else "lax_schema")
            case "chain":
                return self._write(core["steps"][0])
            case "nullable":
                return {"anyOf": [part("schema"), _SCALARS["none"]]}
            case "union" | "tagged-union":
                choices = core["choices"].values() if kind == "tagged-union" else core["choices"]
                branches = (choice[0] if isinstance(choice, tuple) else choice for choice in choices)
                return {"anyOf": [self._write(branch) for branch in branches if isinstance(branch, Mapping)]}
            case "literal":
                return _listed(core["expected"])
            case "enum":
                own = _READ_FIRST if core.get("missing") else {}
                return _listed(core["members"]) | own | {"title": core["cls"].__name__}
            case "list" | "set" | "frozenset" | "deque" | "generator":
                return {"type": "array", "items": part("items_schema")}
            case "tuple":
                items, rest = list(map(self._write, core["items_schema"])), core.get("variadic_item_index")
                if rest is None:
                    return _array(items, {})
                return _array(items[:rest], items[rest] if rest == len(items) - 1 else {})
            case "dict" | "frozendict" | "ordered-dict" | "counter":
                keys = part("keys_schema")
                written = {"type": "object", "additionalProperties": part("values_schema")}
                return written | ({"x-keys": keys} if keys and keys != _TEXT else {})
            case "model" | "dataclass":
                with self._inside(core):
                    return part("schema") | _title(core) | (_READ_FIRST if core.get("custom_init") else {})
            case "typed-dict":
                with self._inside(core):
                    return self._object(core, core["fields"]) | _title(core)
            case "model-fields":
                return self._object(core, core["fields"])
            case "dataclass-args":
                return self._object(core, fields_by_name(core["fields"]))
            case "named-tuple":
                return self._positional_or_named(core, core["fields"])
            case "call" if isinstance(core["function"], type):
                return self._positional_or_named(core, core["arguments_schema"].get("arguments_schema", []))
            case "call":
                raise TypeError(
                    f"expected a type, not a function: to check {core['function']!r} would call it"
                )
        return {}

    @contextlib.contextmanager
    def _inside(self, owner: _Core) -> Iterator[None]:
        outer, self._owner = self._owner, owner
        yield
        self._owner = outer

    def _positional_or_named(self, core: _Core, fields: Sequence[_Core]) -> _Schema:
        with self._inside({}):
            named = self._object(core, fields_by_name(fields))
        return {"anyOf": [_array([self._write(field["schema"]) for field in fields], {}), named]}

    def _object(self, core: _Core, fields: Mapping[str, _Core]) -> _Schema:
        config = {**self._owner.get("config", {}), **core}
        written: _Schema = {"type": "object", "properties": {}, "required": []}
        attributes: dict[str, str | None] = {}
        for name, field in fields.items():
            paths, schema = (
                field_paths(name, field.get("validation_alias"), config),
                self._write(field["schema"]),
            )
            for first, *rest in paths:
                _put(written, first, rest, schema | {"x-field": name} if len(paths) > 1 else schema)
                attributes[first] = None if rest else name
                self.synonyms[first].add(name)
                self.synonyms[name].add(first)
            if len(paths) == 1 and field.get("required", core.get("total", True)) and not _has_default(field):
                written["required"].append(paths[0][0])
        if config.get("extra_behavior", config.get("extra_fields_behavior")) == "allow":
            extras = core.get("extras_schema")
            written["additionalProperties"] = self._write(extras) if extras else {}
        if self._owner.get("type") in ("model", "dataclass"):
            self.fields[self._owner["cls"]] = attributes
        return written


def _listed(values: Sequence[Any]) -> _Schema:
    try:
        return {"enum": to_jsonable_python(values, inf_nan_mode="null")}
    except ValueError:
        return {}


def _array(first: list[_Schema], rest: _Schema) -> _Schema:
    return {"type": "array", "items": rest} | ({"prefixItems": first} if first else {})


def _title(core: _Core) -> _Schema:
    title = core.get("config", {}).get("title") or getattr(core.get("cls"), "__name__", None)
    return {"title": title} if title else {}


def fields_by_name(fields: Sequence[_Core]) -> dict[str, _Core]:
    return {field["name"]: field for field in fields if field.get("init") is not False}


def _has_default(field: _Core) -> bool:
    schema = field["schema"]
    while schema["type"].startswith("function-") and "schema" in schema:
        schema = schema["schema"]
    return bool(schema["type"] == "default")


def field_paths(name: str, alias: Any, config: _Core) -> list[list[Any]]:
    """The ways to a field's value. An alias is a key, a path, or a list of paths."""
    if not alias or config.get("validate_by_alias") is False:
        return [[name]]
    paths = [[alias]] if isinstance(alias, str) else alias if isinstance(alias[0], list) else [alias]
    reads_name = config.get("validate_by_name") or config.get("populate_by_name")
    return [*paths, [name]] if reads_name and [name] not in paths else paths


def _put(holder: _Schema, key: str, rest: list[Any], schema: _Schema) -> None:
    """Declares the path that starts with `key`. Where it cannot be described, anything goes."""
    properties = holder["properties"]
    if not rest or not isinstance(rest[0], str):
        properties[key] = {} if rest or key in properties else schema
    elif properties.setdefault(key, {"type": "object", "properties": {}, "x-path": True}).get("x-path"):
        _put(properties[key], rest[0], rest[1:], schema)
    else:
        properties[key] = {}
