"""Describes a class to `core/src/schema/plain`, which reads its values without pydantic.

A plan is *exact* if every part and setting of the class is on the lists here. Otherwise it only tells that a
value has nothing that we would guard or mend, and pydantic decides. A part joins a list only with its case
in `tests/support/plain_classes.py`.
"""

from __future__ import annotations

import inspect
import itertools
import json
import sys
import types
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from pydantic import VERSION, BaseModel, TypeAdapter
from pydantic_core import SchemaSerializer, SchemaValidator, TzInfo

from fastcoerce._pydantic._guide import field_paths, fields_by_name

_Core = Mapping[str, Any]
_Part = dict[str, Any]

TESTED_VERSIONS = (2, 7), (2, 14)

_BOUNDS, _LENGTHS = "gt ge lt le", "min_length max_length"
# The keys that each type of schema may have, beside those that any may. One that is false does not count.
_KEYS = {
    kind: {*keys.split(), "type", "ref", "metadata", "strict", "serialization"}
    for kind, keys in {
        "any": "",
        "none": "",
        "bool": "",
        "int": _BOUNDS,
        "float": f"{_BOUNDS} allow_inf_nan",
        "decimal": f"{_BOUNDS} allow_inf_nan max_digits decimal_places",
        "str": f"{_LENGTHS} pattern",
        "date": "",
        "datetime": "tz_constraint microseconds_precision",
        "literal": "expected",
        "enum": "cls members sub_type missing",
        "nullable": "schema",
        "default": "schema default default_factory",
        "list": f"{_LENGTHS} items_schema fail_fast",
        "tuple": f"{_LENGTHS} items_schema variadic_item_index fail_fast",
        "dict": f"{_LENGTHS} keys_schema values_schema fail_fast",
        "union": "choices",
        "tagged-union": "choices discriminator from_attributes",
        "definitions": "schema definitions",
        "definition-ref": "schema_ref",
        "model": "cls generic_origin schema config frozen",
        "model-fields": "fields model_name computed_fields",
        "dataclass": "cls generic_origin schema fields config frozen slots",
        "dataclass-args": "fields dataclass_name computed_fields",
        "typed-dict": "fields cls config total extra_behavior computed_fields",
        **dict.fromkeys(
            ["model-field", "dataclass-field", "typed-dict-field"],
            "schema name kw_only init required frozen validation_alias serialization_alias "
            "serialization_exclude serialization_exclude_if",
        ),
    }.items()
}
_SETTINGS = {
    *["title", "strict", "extra_fields_behavior", "from_attributes", "revalidate_instances", "loc_by_alias"],
    *["populate_by_name", "validate_by_name", "validate_by_alias", "serialize_by_alias", "cache_strings"],
    *["hide_input_in_errors", "validation_error_cause", "allow_inf_nan"],
}
_OF_ROWS = ("serialization", "computed_fields", "serialization_exclude", "serialization_exclude_if")
# What is not on the list, as the part that takes the same JSON.
_LIKE = {
    **dict.fromkeys(["uuid", "url", "multi-host-url", "bytes"], "str"),
    **dict.fromkeys(["set", "frozenset"], "list"),
    **dict.fromkeys(["time", "timedelta"], "clock"),
}
_JSON_TYPES = {
    **dict.fromkeys(["str", "date", "datetime"], "string"),
    **dict.fromkeys(["list", "tuple"], "array"),
    "dict": "object",
    "tagged": "object",
    "record": "record",
    "bool": "boolean",
    "int": "integer",
    "float": "float",
}
_CONTAINERS = ("list", "tuple", "dict", "tagged", "record")
_MODEL_SLOTS = ("__pydantic_fields_set__", "__pydantic_extra__", "__pydantic_private__")


class RecordPlan(NamedTuple):
    cls: type | None
    """`None` for a `TypedDict`."""
    names: list[str]
    defaults: list[tuple[Any, bool]]
    """Each field's, and whether it is a class to call."""
    model_slots: list[Any] | None
    field_slots: list[Any] | None
    """The descriptors of a dataclass that has no `__dict__`."""


class Plan(NamedTuple):
    description: str
    constants: list[Any]
    records: list[RecordPlan]
    decimal: Any = Decimal
    zone: Any = TzInfo


def plan_of(adapter: TypeAdapter[Any], schema: _Core, config: _Core) -> Plan | None:
    """`schema` is the adapter's own, or a part of it under `config`."""
    if not TESTED_VERSIONS[0] <= tuple(map(int, VERSION.split(".")[:2])) <= TESTED_VERSIONS[1]:
        return None
    writer = _Writer(schema.get("definitions", []))
    # A plugin wraps the validator, to see each call.
    writer.is_exact = type(adapter.validator) is SchemaValidator and not getattr(adapter, "_config", None)
    if writer.is_exact:
        # In pydantic 2.7, only the validator knows an adapter's own settings.
        arguments: Any = adapter.validator.__reduce__()[1]
        writer.checked(arguments[1] or {})
    root = writer.add(schema, writer.checked(config))
    writer.settle_unions()
    whole = {"parts": writer.parts, "root": root, "is_exact": writer.is_exact}
    try:
        description = json.dumps(
            whole | {"has_rows": writer.is_exact and writer.has_rows}, ensure_ascii=False
        )
        description.encode()
    except ValueError:
        return None
    return Plan(description, writer.constants, writer.records)


class _Writer:
    def __init__(self, definitions: Sequence[_Core]) -> None:
        self.parts: list[_Part] = []
        self.constants: list[Any] = []
        self.records: list[RecordPlan] = []
        self.is_exact = self.has_rows = True
        self._definitions = {own["ref"]: own for own in definitions}
        self._known: dict[str, int] = {}
        # The parts that a validator reads first, and may make of anything.
        self._read_first: set[int] = set()

    def checked(self, config: _Core) -> _Core:
        settings = {key for key, value in config.items() if value is not None and value is not False}
        self.is_exact &= settings <= _SETTINGS and config.get("extra_fields_behavior") != "allow"
        return config

    def _check(self, core: _Core) -> None:
        keys = {
            key for key, value in core.items() if value is not None and value is not False and value != []
        }
        self.is_exact &= core["type"] in _KEYS and keys - {"default"} <= _KEYS[core["type"]]
        self.has_rows &= keys.isdisjoint(_OF_ROWS)

    def add(self, core: _Core | None, config: _Core) -> int:
        core = core or {"type": "any"}
        self._check(core)
        if core.get("ref") in self._known:
            return self._known[core["ref"]]
        if core["type"] == "definition-ref":
            return self.add(self._definitions.get(core["schema_ref"], {"type": "unknown"}), config)
        if core["type"] in ("definitions", "default", "function-after") and "ref" not in core:
            return self.add(core["schema"], config)
        number = len(self.parts)
        self.parts.append({"type": "unknown"})
        if "ref" in core:
            self._known[core["ref"]] = number
        if (
            core["type"] in ("function-before", "function-wrap")
            or core.get("custom_init")
            or core.get("missing")
        ):
            self._read_first.add(number)
        self.parts[number] = self._part(core, self.checked(core.get("config", config)), number)
        self.is_exact &= self.parts[number]["type"] != "unknown"
        return number

    def _part(self, core: _Core, config: _Core, number: int) -> _Part:
        lengths = {key: core[key] for key in _LENGTHS.split() if core.get(key) is not None}
        match kind := _LIKE.get(core["type"], core["type"]):
            case "any" | "bool" | "date" | "clock":
                return {"type": kind}
            case "int" | "float" | "decimal":
                return self._number(core)
            case "str":
                pattern = core.get("pattern")
                self.is_exact &= isinstance(pattern, str | None)
                is_bare = (
                    core["type"] == "str" and core.keys() <= {"type", "metadata"} and not _limits_text(config)
                )
                return {
                    "type": kind,
                    "pattern": pattern if self.is_exact else None,
                    "is_bare": is_bare,
                } | lengths
            case "datetime":
                zone = core.get("tz_constraint")
                self.is_exact &= zone in (None, "aware", "naive")
                return {"type": kind, "is_aware": zone and zone == "aware"}
            case "literal" | "enum" | "none":
                return self._literal(core)
            case "nullable":
                return {"type": kind, "part": self.add(core["schema"], config)}
            case "function-before" | "function-wrap" | "function-after":
                return {"type": "union", "parts": [self.add(core["schema"], config)], "is_wrapper": True}
            case "list":
                return {"type": kind, "part": self.add(core.get("items_schema"), config)} | lengths
            case "tuple":
                items = [self.add(item, config) for item in core["items_schema"]]
                if core.get("variadic_item_index") == 0 and len(items) == 1:
                    return {"type": "list", "part": items[0], "is_tuple": True} | lengths
                if core.get("variadic_item_index") is None and not lengths:
                    return {"type": kind, "parts": items}
            case "dict" if (core.get("keys_schema") or {"type": "any"}) in ({"type": "any"}, {"type": "str"}):
                return {"type": kind, "part": self.add(core.get("values_schema"), config)} | lengths
            case "union" if core.get("mode", "smart") == "smart":
                choices = (own[0] if isinstance(own, tuple) else own for own in core["choices"])
                return {"type": kind, "parts": [self.add(choice, config) for choice in choices]}
            case "tagged-union":
                return self._tagged(core, config)
            case "model" if core.get("root_model"):
                return {"type": "union", "parts": [self.add(core["schema"], config)], "is_wrapper": True}
            case "model" | "dataclass" | "typed-dict":
                return self._record(core, config, number)
        return {"type": "unknown"}

    def _number(self, core: _Core) -> _Part:
        kind = core["type"]
        bounds = {key: core[key] for key in _BOUNDS.split() if core.get(key) is not None}
        exact = {"int": (int,), "float": (int, float), "decimal": (int, Decimal)}[kind]
        is_usual = all(
            type(bound) in exact and bound == bound and abs(bound) < 2**53 for bound in bounds.values()
        )
        if not is_usual or {"gt", "ge"} <= bounds.keys() or {"lt", "le"} <= bounds.keys():
            self.is_exact, bounds = False, {}
        if kind == "int":
            steps = {"gt": ("ge", 1), "ge": ("ge", 0), "lt": ("le", -1), "le": ("le", 0)}
            bounds = {steps[key][0]: bound + steps[key][1] for key, bound in bounds.items()}
        elif kind == "decimal":
            digits, places = core.get("max_digits"), core.get("decimal_places")
            bounds = {key: str(bound) for key, bound in bounds.items()}
            bounds |= {"max_digits": digits, "decimal_places": places}
            bounds |= {} if digits is None or places is None else {"whole_digits": max(digits - places, 0)}
        return {"type": kind} | bounds

    def _literal(self, core: _Core) -> _Part:
        """Pydantic itself says what each value becomes."""
        part: _Part = {"type": "literal", "words": [], "others": [], "kind": core["type"]}
        bare: Any = {key: value for key, value in core.items() if key not in ("ref", "missing")}
        validate = SchemaValidator(bare).validate_json
        for member in core.get("expected") or core.get("members") or [None]:
            value = getattr(member, "value", member)
            try:
                constant = validate(json.dumps(value)) if type(value) in (str, int, bool, type(None)) else ...
            except ValueError:
                constant = ...
            if constant is member or (type(constant) is type(member) and constant == member):
                key, spelling = ("words", value) if isinstance(value, str) else ("others", json.dumps(value))
                part[key].append([spelling, len(self.constants)])
                self.constants.append(constant)
            else:
                part["kind"] = "open"
        return part

    def _tagged(self, core: _Core, config: _Core) -> _Part:
        tag = core["discriminator"]
        paths = [[tag]] if isinstance(tag, str) else tag if isinstance(tag, list) else []
        if not paths or not all(isinstance(path, list) and len(path) == 1 for path in paths):
            return {"type": "unknown"}
        choices = {word: own for word, own in core["choices"].items() if isinstance(word, str)}
        branches = [[str.__str__(word), self.add(own, config)] for word, own in choices.items()]
        self.is_exact &= len(choices) == len(core["choices"])
        return {"type": "tagged", "keys": [key for (key,) in paths], "branches": branches}

    def _record(self, core: _Core, config: _Core, number: int) -> _Part:
        inner = core.get("schema", core)
        while inner["type"].startswith("function-") and "schema" in inner:
            self._read_first.add(number)
            self.is_exact, inner = False, inner["schema"]
        if "fields" not in inner or (
            inner is not core and inner["type"] not in ("model-fields", "dataclass-args")
        ):
            return {"type": "unknown"}
        self._check(inner)
        is_dataclass, is_dict = core["type"] == "dataclass", core["type"] == "typed-dict"
        fields = fields_by_name(inner["fields"]) if is_dataclass else inner["fields"]
        self.is_exact &= len(fields) == len(inner["fields"]) and inner.get("extra_behavior") != "allow"
        part: _Part = {"type": "record", "fields": [], "keys": [], "is_dict": is_dict}
        defaults = []
        for at, (name, field) in enumerate(fields.items()):
            self._check(field)
            paths = field_paths(name, field.get("validation_alias"), config)
            if any(len(path) > 1 for path in paths):
                return {"type": "unknown"}
            part["keys"] += [[key, at] for (key,) in paths]
            own = field["schema"]
            while own["type"].startswith("function-") and "schema" in own:
                own = own["schema"]
            has_default = own["type"] == "default" and own.keys() & {"default", "default_factory"}
            defaults.append(self._default(own) if has_default else (None, False))
            part["fields"].append(
                {
                    "key": paths[0][0],
                    "row_key": field.get("serialization_alias") or name,
                    "part": self.add(field["schema"], config),
                    "is_required": not has_default and field.get("required", core.get("total", True)),
                    "default": self._dumped(own, *defaults[-1]) if has_default else None,
                }
            )
        if len(dict(part["keys"])) < len(part["keys"]):
            return {"type": "unknown"}
        self.has_rows &= len({field["row_key"] for field in part["fields"]}) == len(fields)
        names = [sys.intern(str.__str__(name)) for name in fields]
        cls = None if is_dict else core["cls"]
        model_slots = None if is_dict or is_dataclass else self._slots(cls, _MODEL_SLOTS)
        field_slots = self._slots(cls, names) if core.get("slots") else None
        self.is_exact &= is_dict or bool(field_slots) or (cls is not None and cls.__dictoffset__ != 0)
        self.records.append(RecordPlan(cls, names, defaults, model_slots, field_slots))
        return part | {"number": len(self.records) - 1}

    def _slots(self, cls: Any, names: Sequence[str]) -> list[Any]:
        slots = [inspect.getattr_static(cls, name, None) for name in names]
        self.is_exact &= all(isinstance(slot, types.MemberDescriptorType) for slot in slots)
        return slots

    def _default(self, core: _Core) -> tuple[Any, bool]:
        """Pydantic copies a default that has no hash. Any factory but these may have effects."""
        default, factory = core.get("default"), core.get("default_factory")
        if factory is None and type(default) in (list, dict, set) and not default:
            factory = type(default)
        if factory is not None:
            self.is_exact &= factory in (list, dict, set, tuple)
            return factory, True
        try:
            hash(default)
        except TypeError:
            self.is_exact = False
        return default, False

    def _dumped(self, core: _Core, default: Any, is_factory: bool) -> str:
        """The default as a row has it."""
        if default is None or not (self.is_exact and self.has_rows):
            return "null"
        schema: Any = {"type": "definitions", "schema": core, "definitions": list(self._definitions.values())}
        try:
            dump = SchemaSerializer(schema).to_json
            return dump(default() if is_factory else default, by_alias=True, warnings=False).decode()
        except Exception:  # Then pydantic fails in its own words, on the row.
            self.has_rows = False
            return "null"

    def settle_unions(self) -> None:
        """Leaves only those whose branch does not depend on how pydantic ranks them."""
        may_nest = any(map(self._chooses_containers, self.parts))
        for number, part in enumerate(self.parts):
            if part["type"] == "union" and not part.get("is_wrapper"):
                if not all(itertools.starmap(self._are_apart, itertools.combinations(part["parts"], 2))):
                    self.parts[number], self.is_exact = {"type": "unknown"}, False
                kinds = {self.parts[branch]["type"] for branch in part["parts"]}
                if {"int", "float"} <= kinds:
                    self.has_rows &= _dumps_integers_whole()
                # Inside another union, pydantic may write a number by the first branch that is near enough.
                self.has_rows &= not (may_nest and len(kinds & {"bool", "int", "float"}) > 1)
                # An integer goes to the branch for integers, wherever that is.
                part["parts"].sort(key=lambda branch: self.parts[branch]["type"] == "float")

    def _chooses_containers(self, part: _Part) -> bool:
        if part["type"] != "union" or part.get("is_wrapper"):
            return bool(part["type"] == "tagged")
        return any(self._unwrapped(branch)["type"] in _CONTAINERS for branch in part["parts"])

    def _unwrapped(self, number: int) -> _Part:
        while number not in self._read_first and self.parts[number].get("is_wrapper"):
            (number,) = self.parts[number]["parts"]
        return {"type": "unknown"} if number in self._read_first else self.parts[number]

    def _words(self, number: int) -> set[str] | None:
        part = self._unwrapped(number)
        is_words = part.get("kind") == "literal" and not part["others"]
        return {word for word, _ in part["words"]} if is_words else None

    def _are_apart(self, *numbers: int) -> bool:
        one, other = map(self._unwrapped, numbers)
        kinds = {
            "string" if self._words(number) else _JSON_TYPES.get(self._unwrapped(number)["type"])
            for number in numbers
        }
        if kinds == {"record"}:
            return self._rules_out(one, other) and self._rules_out(other, one)
        # A branch that a value of its own type does not fit may leave it to another, by pydantic's rules.
        is_narrow = kinds == {"integer", "float"} and len(one if one["type"] == "int" else other) > 1
        if "string" in kinds and not (
            self.is_exact or any(self.parts[own].get("is_bare") for own in numbers)
        ):
            return False
        return len(kinds) == 2 and None not in kinds and kinds != {"record", "object"} and not is_narrow

    def _rules_out(self, record: _Part, other: _Part) -> bool:
        """Whether `other` refuses every value that fits `record` and has no undeclared key."""
        fields = {key: record["fields"][at] for key, at in record["keys"]}
        for at, field in enumerate(other["fields"]):
            rivals = [fields[key] for key, own in other["keys"] if own == at and key in fields]
            words, theirs = self._words(field["part"]), [self._words(rival["part"]) for rival in rivals]
            is_other_word = all(words and own and words.isdisjoint(own) for own in theirs)
            if is_other_word and (field["is_required"] or (len(rivals) == 1 and rivals[0]["is_required"])):
                return not (record["is_dict"] or other["is_dict"])
        return False


def _dumps_integers_whole() -> bool:
    """In a union, pydantic 2.7 writes an integer as a float."""
    return TypeAdapter(float | int).dump_json(1) == b"1"


def _limits_text(config: _Core) -> bool:
    return any(key.startswith("str_") for key in config)


def is_same(ours: Any, theirs: Any) -> bool:
    """Whether two instances have the same types and state throughout."""
    if type(ours) is not type(theirs):
        return False
    if isinstance(ours, dict):
        return is_same(list(ours.items()), list(theirs.items()))
    if isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(ours, BaseModel):
        return is_same(ours.__getstate__(), theirs.__getstate__())
    return ours is theirs or (ours == theirs if isinstance(ours, set) else repr(ours) == repr(theirs))
