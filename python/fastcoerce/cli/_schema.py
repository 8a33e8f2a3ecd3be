"""The `--schema` and `--lenient` options."""

from __future__ import annotations

from argparse import Namespace
from typing import Literal

from fastcoerce._core import Coercer, parse_json_or_original
from fastcoerce._errors import SchemaError
from fastcoerce._records import LenientOption
from fastcoerce.cli._console import CommandError
from fastcoerce.cli._files import label, read_json


def lenient_names(given: list[LenientOption | Literal["none"]]) -> set[LenientOption]:
    return {name for name in given if name != "none"}


def load_coercer(options: Namespace) -> Coercer:
    schema = parse_json_or_original(read_json(options.schema, options.max_size), max_size=options.max_size)
    try:
        return Coercer(schema, lenient=lenient_names(options.lenient), max_size=options.max_size)
    except SchemaError as error:
        raise CommandError(f"{label(options.schema)}: {error}") from None
