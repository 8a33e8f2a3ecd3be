"""The `--schema` and `--lenient` options."""

from __future__ import annotations

import contextlib
import os
import sys
from argparse import Namespace
from typing import Any, Literal

from fastcoerce._core import Coercer, parse_json_or_original
from fastcoerce._errors import SchemaError
from fastcoerce._records import LenientOption
from fastcoerce.cli._console import BAD_USAGE, CommandError
from fastcoerce.cli._files import label, read_json


def lenient_names(given: list[LenientOption | Literal["none"]]) -> set[LenientOption]:
    return {name for name in given if name != "none"}


def load_coercer(options: Namespace) -> Coercer:
    try:
        return Coercer(_read(options), lenient=lenient_names(options.lenient), max_size=options.max_size)
    except SchemaError as error:
        raise CommandError(f"{label(options.schema)}: {error}") from None


def load_schema_or_class(options: Namespace) -> object:
    """A file's JSON Schema, or the class that `module:Class` or `path/to/module.py:Class` names."""
    module, _, name = options.schema.rpartition(":")
    if (
        os.path.exists(options.schema)
        or not (module and name.replace(".", "").isidentifier())
        or name.endswith(".json")
    ):
        return _read(options)
    import pkgutil

    folder, module = os.path.split(module.removesuffix(".py"))
    sys.path.insert(0, os.path.abspath(folder))
    try:
        # What the module prints is no row.
        with contextlib.redirect_stdout(sys.stderr):
            return pkgutil.resolve_name(f"{module}:{name}")
    except (Exception, SystemExit) as error:
        raise CommandError(
            f"cannot load {options.schema}: {type(error).__name__}: {error}", BAD_USAGE
        ) from None


def module_files(schema: object) -> list[str]:
    """The file that defines a class."""
    file = getattr(sys.modules.get(getattr(schema, "__module__", "")), "__file__", None)
    return [file] if file else []


def _read(options: Namespace) -> Any:
    return parse_json_or_original(read_json(options.schema, options.max_size), max_size=options.max_size)
