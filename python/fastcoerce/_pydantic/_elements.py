"""The core schema of one element of a list inside a type."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from fastcoerce._pydantic._guide import field_paths, fields_by_name

_Core = Mapping[str, Any]

# These hand the value to their inner schema as it was written.
_TRANSPARENT = ("default", "nullable", "function-after", "custom-error", "model", "dataclass", "definitions")


def element_schema(root: _Core, path: Sequence[str]) -> tuple[Any, Any] | None:
    """It and its config. `None` if a union or a validator on the way decides what the element is."""
    definitions = {own["ref"]: own for own in root.get("definitions", ())}
    core: Any = root
    config: _Core = {}
    steps = list(path)
    while core and not core.get("custom_init"):
        kind, config = core["type"], core.get("config", config)
        if kind == "definition-ref":
            core = definitions.get(core["schema_ref"])
        elif kind in _TRANSPARENT:
            core = core["schema"]
        elif kind == "list" or (kind == "tuple" and core.get("variadic_item_index") == 0):
            items = core.get("items_schema") or {"type": "any"}
            core = items[0] if kind == "tuple" else items
            if not steps:
                return {
                    "type": "definitions",
                    "schema": core,
                    "definitions": list(definitions.values()),
                }, config
            del steps[0]
        elif steps and kind == "dict":
            core, steps = core.get("values_schema"), steps[1:]
        elif steps and kind in ("model-fields", "typed-dict", "dataclass-args"):
            fields = fields_by_name(core["fields"]) if kind == "dataclass-args" else core["fields"]
            key = [steps.pop(0)]
            own = (
                f for name, f in fields.items() if key in field_paths(name, f.get("validation_alias"), config)
            )
            core = next(own, {}).get("schema")
        else:
            break
    return None
