"""The JSON Schema of a pydantic class, with what the class knows and its own schema leaves out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from fastcoerce._pydantic._guide import is_users

_Schema = dict[str, Any]

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE}


def schema_of(source: Any) -> _Schema:
    """The schema of a model or a `TypeAdapter`, or the one that an SDK's object holds."""
    if isinstance(source, BaseModel):
        return source.model_dump(mode="json", by_alias=True, exclude_none=True)
    generate = source.json_schema if hasattr(source, "validate_python") else source.model_json_schema
    # A class may override the method, with a generator of its own or without the argument.
    is_pydantics = generate.__module__.startswith("pydantic.")
    return {
        **(generate(schema_generator=_Generator) if is_pydantics else generate()),
        "x-unicode-patterns": True,
    }


def schema_of_rows(adapter: TypeAdapter[Any]) -> _Schema:
    """The schema of its instances as JSON, to type columns by."""
    return adapter.json_schema(mode="serialization", schema_generator=_RowGenerator)


class _Generator(GenerateJsonSchema):
    _reads_names = False

    def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> _Schema:
        return {}

    def default_schema(self, schema: Any) -> _Schema:
        written, factory = super().default_schema(schema), schema.get("default_factory")
        # Any other factory may give another value each time.
        return (
            {"default": {} if factory is dict else []} | written if factory in (list, set, dict) else written
        )

    def str_schema(self, schema: Any) -> _Schema:
        written, pattern = super().str_schema(schema), schema.get("pattern")
        if isinstance(pattern, re.Pattern):
            flags = "".join(letter for letter, flag in _FLAGS.items() if pattern.flags & flag)
            written["pattern"] = f"(?{flags}){pattern.pattern}" if flags else pattern.pattern
        return written

    def decimal_schema(self, schema: Any) -> _Schema:
        places = schema.get("decimal_places")
        return (
            super().decimal_schema(schema)
            | {"format": "decimal"}
            | ({} if places is None else {"x-decimal-places": places})
        )

    def tagged_union_schema(self, schema: Any) -> _Schema:
        written = super().tagged_union_schema(schema)
        # A function picks the branch, so a value may well fit several.
        if callable(schema["discriminator"]) and "oneOf" in written:
            written["anyOf"] = written.pop("oneOf")
        return written

    def model_schema(self, schema: Any) -> _Schema:
        return self._configured(super().model_schema, schema)

    def dataclass_schema(self, schema: Any) -> _Schema:
        return self._configured(super().dataclass_schema, schema)

    def typed_dict_schema(self, schema: Any) -> _Schema:
        write = super().typed_dict_schema
        return self._configured(lambda schema: self._with_aliases(write(schema), schema["fields"]), schema)

    def model_fields_schema(self, schema: Any) -> _Schema:
        return self._with_aliases(super().model_fields_schema(schema), schema["fields"])

    def dataclass_args_schema(self, schema: Any) -> _Schema:
        fields = {field["name"]: field for field in schema["fields"]}
        return self._with_aliases(super().dataclass_args_schema(schema), fields)

    def _configured(self, write: Callable[[Any], _Schema], schema: Any) -> _Schema:
        config, outer = schema.get("config", {}), self._reads_names
        self._reads_names = bool(config.get("validate_by_name") or config.get("populate_by_name"))
        try:
            return write(schema)
        finally:
            self._reads_names = outer

    def _with_aliases(self, written: _Schema, fields: Mapping[str, Any]) -> _Schema:
        keys = {key for field in fields.values() for key in _first_keys(field.get("validation_alias"))}
        others = sorted(
            keys.union(fields if self._reads_names else ()) - written.get("properties", {}).keys()
        )
        return written | {"x-aliases": others} if others else written


class _RowGenerator(_Generator):
    def emit_warning(self, kind: Any, detail: str) -> None:
        """Nobody reads this schema."""

    def str_schema(self, schema: Any) -> _Schema:
        return {"type": "string"}

    def datetime_schema(self, schema: Any) -> _Schema:
        is_local = schema.get("tz_constraint") == "naive"
        return super().datetime_schema(schema) | ({"format": "date-time-local"} if is_local else {})

    def ser_schema(self, schema: Any) -> _Schema | None:
        # A serializer that does not say what it returns may return anything.
        is_untyped = "function" in schema and "return_schema" not in schema and is_users(schema["function"])
        return {} if is_untyped else super().ser_schema(schema)


def _first_keys(alias: Any) -> Iterator[str]:
    """The key that each of an alias's paths starts from. An alias is a key, a path, or a list of paths."""
    if isinstance(alias, str):
        yield alias
    elif alias:
        yield from (path[0] for path in (alias if isinstance(alias[0], list) else [alias]))
